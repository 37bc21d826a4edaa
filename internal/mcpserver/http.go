package mcpserver

import (
	"context"
	"errors"
	"net/http"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
)

// An endpoint is streamable HTTP: stateless for the modern era, and with sessions for the legacy one.
type endpoint struct {
	server   *Server
	life     context.Context
	sessions sessions
	alive    *keepAlive
}

// Endpoint returns the handler for the server's one URL. All that it has begun ends with ctx.
// It lets everybody in: see [Guard].
func (s *Server) Endpoint(ctx context.Context) http.Handler {
	return &endpoint{server: s, life: ctx, alive: newKeepAlive(ctx), sessions: sessions{byID: map[string]*webSession{}}}
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := &reply{w: w}
	defer out.close()
	if r.Method == http.MethodPost {
		e.post(out, r)
		return
	}
	switch named := r.Header.Get(mcp.HeaderSession) != ""; {
	case r.Method == http.MethodGet && named:
		if c := e.session(out, r); c != nil {
			e.alive.add(out)
			defer e.alive.remove(out)
			c.stream(r.Context(), out)
		}
	case r.Method == http.MethodDelete && named:
		if c := e.session(out, r); c != nil {
			e.sessions.end(c)
		}
	default:
		w.Header().Set("Allow", http.MethodPost)
		out.refuse(http.StatusMethodNotAllowed, "send a POST")
	}
}

func (e *endpoint) post(out *reply, r *http.Request) {
	var messages []*jsonrpc.Message
	body, err := jsonrpc.ReadBody(r.Body, r.ContentLength)
	if err == nil {
		err = jsonrpc.ParseEach(body, func(m *jsonrpc.Message) { messages = append(messages, m) })
	}
	if errors.Is(err, jsonrpc.ErrTooLarge) {
		out.finish(http.StatusRequestEntityTooLarge, unreadable(err))
		return
	} else if err != nil {
		out.finish(http.StatusBadRequest, unreadable(err))
		return
	}

	first, version := messages[0], r.Header.Get(mcp.HeaderVersion)
	in := newIncoming(first, out.notify)
	if in.isModern() || version == mcp.Modern {
		e.postModern(out, r, in, len(messages))
		return
	}
	var c *webSession
	switch {
	case first.Method == mcp.Initialize:
		c = e.sessions.open(e.life, e.server)
		out.w.Header().Set(mcp.HeaderSession, c.id)
	case version != "" && !mcp.IsLegacy(version):
		out.refuse(http.StatusBadRequest, "unsupported protocol version "+version)
		return
	default:
		c = e.session(out, r)
	}
	if c != nil {
		e.alive.add(out)
		defer e.alive.remove(out)
		c.serve(out, in, messages)
	}
}

func (e *endpoint) session(out *reply, r *http.Request) *webSession {
	id := r.Header.Get(mcp.HeaderSession)
	c := e.sessions.find(id)
	if id == "" {
		out.refuse(http.StatusBadRequest, "the request has no "+mcp.HeaderSession+"; send initialize first")
	} else if c == nil {
		out.refuse(http.StatusNotFound, "the session has ended; send initialize again")
	}
	return c
}

func (e *endpoint) postModern(out *reply, r *http.Request, in *incoming, messages int) {
	if messages > 1 {
		out.refuse(http.StatusBadRequest, "this protocol version has no batches")
		return
	}
	if in.id == nil || in.Method == "" {
		out.accept()
		return
	}
	if err := e.checkRequest(r, in); err != nil {
		out.finish(http.StatusBadRequest, jsonrpc.Response(in.id, nil, err))
		return
	}
	e.alive.add(out)
	defer e.alive.remove(out)
	// In this era a client cancels by closing the stream, which ends the request's context.
	result, err := e.server.answerModern(r.Context(), e.life, in)
	status := http.StatusOK
	if jsonrpc.HasCode(err, jsonrpc.CodeMethodNotFound) {
		status = http.StatusNotFound
	} else if jsonrpc.HasCode(err, mcp.CodeMissingCapability) {
		status = http.StatusBadRequest
	}
	out.finish(status, jsonrpc.Response(in.id, result, err))
}

// checkRequest also holds a modern request's headers against its body, since a proxy may have acted on them.
func (e *endpoint) checkRequest(r *http.Request, in *incoming) error {
	if version := in.version(); version != "" && version != r.Header.Get(mcp.HeaderVersion) {
		return mismatch(mcp.HeaderVersion)
	}
	if err := in.checkModern(); err != nil {
		return err
	}
	request := mcp.Request{Method: in.Method, Params: in.Params}
	if in.Method == mcp.CallTool && e.server.Mirrors != nil {
		request.Mirrors = e.server.Mirrors(r.Context(), in.Text("name"))
	}
	if name := mcp.MismatchedHeader(r.Header, request); name != "" {
		return mismatch(name)
	}
	return nil
}

func mismatch(header string) error {
	return &jsonrpc.Error{Code: mcp.CodeHeaderMismatch, Message: "the header " + header + " is missing or does not match the body"}
}
