package mcptest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/coder/websocket"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
)

// Web serves a Server over streamable HTTP at /mcp, over HTTP+SSE at /sse and over WebSocket at /ws.
type Web struct {
	Server
	sessions sync.Map // of *jsonrpc.Conn
}

// ForgetSessions ends every session, as a restart would.
func (w *Web) ForgetSessions() {
	for id, conn := range w.sessions.Range {
		w.sessions.Delete(id)
		conn.(*jsonrpc.Conn).Fail(io.EOF)
	}
}

func (w *Web) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	switch r.Method + " " + r.URL.Path {
	case "POST /mcp":
		w.post(out, r)
	case "GET /sse":
		w.stream(out, r)
	case "POST /messages":
		if conn, m := w.session(out, r, r.URL.Query().Get("session")); conn != nil {
			conn.Receive(context.Background(), m)
			out.WriteHeader(http.StatusAccepted)
		}
	case "GET /ws":
		w.socket(out, r)
	default:
		out.WriteHeader(http.StatusMethodNotAllowed)
	}
}

func (w *Web) open(send jsonrpc.Sender) (string, *jsonrpc.Conn) {
	id, conn := rand.Text(), w.Connect(send)
	w.sessions.Store(id, conn)
	return id, conn
}

func (w *Web) session(out http.ResponseWriter, r *http.Request, id string) (*jsonrpc.Conn, *jsonrpc.Message) {
	body, _ := io.ReadAll(r.Body)
	m, err := jsonrpc.Parse(body)
	if err == nil && id == "" && m.Method == mcp.Initialize {
		id, _ = w.open(func(ctx context.Context, m *jsonrpc.Message) error {
			return ctx.Value(eventsKey{}).(*events).send(ctx, m)
		})
		out.Header().Set(mcp.HeaderSession, id)
	}
	conn, known := w.sessions.Load(id)
	switch {
	case err != nil || id == "":
		out.WriteHeader(http.StatusBadRequest)
	case !known:
		out.WriteHeader(http.StatusNotFound)
	default:
		return conn.(*jsonrpc.Conn), m
	}
	return nil, nil
}

type eventsKey struct{}

type events struct {
	mu  sync.Mutex
	out http.ResponseWriter // nil once the request is over
}

func (e *events) write(name string, data []byte) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.out == nil {
		return io.ErrClosedPipe
	}
	e.out.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(e.out, "event: %s\r\ndata: %s\r\n\r\n", name, data)
	return http.NewResponseController(e.out).Flush()
}

func (e *events) send(_ context.Context, m *jsonrpc.Message) error {
	return e.write("message", m.Bytes())
}

func (e *events) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.out = nil
}

func (w *Web) post(out http.ResponseWriter, r *http.Request) {
	conn, m := w.session(out, r, r.Header.Get(mcp.HeaderSession))
	if conn == nil {
		return
	}
	if !m.IsRequest() {
		conn.Receive(r.Context(), m)
		out.WriteHeader(http.StatusAccepted)
		return
	}
	stream := &events{out: out}
	defer stream.close()
	// In this era a closed stream cancels nothing.
	ctx := context.WithValue(context.Background(), eventsKey{}, stream)
	_ = stream.write("ping", []byte("not a message"))
	if response := conn.Serve(ctx, m); response != nil {
		_ = stream.send(ctx, response)
	}
}

func (w *Web) stream(out http.ResponseWriter, r *http.Request) {
	stream := &events{out: out}
	defer stream.close()
	id, conn := w.open(stream.send)
	defer w.sessions.Delete(id)
	defer conn.Fail(io.EOF)
	_ = stream.write("endpoint", []byte("/messages?session="+id))
	select {
	case <-r.Context().Done():
	case <-conn.Done():
	}
}

func (w *Web) socket(out http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(out, r, &websocket.AcceptOptions{Subprotocols: []string{"mcp"}})
	if err != nil {
		return
	}
	socket.SetReadLimit(jsonrpc.MaxMessage)
	id, conn := w.open(func(_ context.Context, m *jsonrpc.Message) error {
		return socket.Write(context.Background(), websocket.MessageText, m.Bytes())
	})
	defer w.sessions.Delete(id)
	go func() {
		<-conn.Done()
		_ = socket.CloseNow()
	}()
	for conn.Err() == nil {
		if _, data, err := socket.Read(context.Background()); err != nil {
			conn.Fail(err)
		} else if m, err := jsonrpc.Parse(data); err == nil {
			conn.Receive(context.Background(), m)
		}
	}
}
