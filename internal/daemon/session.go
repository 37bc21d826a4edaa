package daemon

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A session is the daemon's side of one caller's connection.
type session struct {
	*server
	line     *line
	host     atomic.Pointer[kept]
	stopping atomic.Bool
}

func (s *server) converse(socket net.Conn) {
	c := &session{server: s}
	c.line = newLine(socket, func(ctx context.Context, m *jsonrpc.Message) (rawjson.Value, error) {
		result, err := c.handle(ctx, m)
		return result, packError(err)
	})
	defer context.AfterFunc(s.life, func() { _ = socket.SetReadDeadline(time.Now()) })()
	c.line.read()
	c.line.Wait()
	if host := c.host.Load(); host != nil {
		s.hosts.release(host)
	}
	if !c.stopping.Load() {
		c.line.close()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stoppers = append(s.stoppers, socket)
}

var errEnding = errors.New("the daemon is ending")

func (c *session) handle(ctx context.Context, m *jsonrpc.Message) (rawjson.Value, error) {
	switch m.Method {
	case "open":
		return nil, c.open(ctx, m.Params)
	case "status":
		return rawjson.Encode(c.status()), nil
	case "stop":
		c.stopping.Store(true)
		c.stop()
		return nil, nil
	}
	host := c.host.Load()
	if host == nil {
		return nil, errors.New("no host is open")
	}
	r, err := decode[request](m.Params)
	if err != nil {
		return nil, err
	}
	return c.dispatch(patchbay.WithCaller(ctx, c.caller(ctx, r)), host.Host, m.Method, r)
}

func (c *session) open(ctx context.Context, params rawjson.Value) error {
	if c.life.Err() != nil { // It was accepted as the daemon decided to go. Hanging up sends the caller to the next one.
		c.line.Fail(errEnding)
		return errEnding
	}
	options, err := decode[patchbay.Options](params)
	if err != nil {
		return err
	}
	host, err := c.hosts.acquire(ctx, options)
	if err == nil {
		c.host.Store(host)
	}
	return err
}

func (c *session) dispatch(ctx context.Context, host *patchbay.Host, method string, r request) (rawjson.Value, error) {
	switch method {
	case "servers":
		return encoded(host.Servers(ctx))
	case "check":
		return encoded(host.Check(ctx, r.Names...))
	case "restart":
		return nil, host.Restart(ctx, r.Name)
	case "tools":
		return encoded(host.Tools(ctx, r.Filter))
	case "tool":
		return encoded(host.Tool(ctx, r.Name))
	case "search":
		return encoded(host.Search(ctx, r.Query))
	case "call":
		c.calls.Add(1)
		if r.ReadOnly {
			ctx = mcp.ReadOnly(ctx)
		}
		return host.Call(ctx, r.Name, r.Payload)
	case "resources":
		return encoded(host.Resources(ctx, r.Filter))
	case "read":
		return host.Read(ctx, r.Name, r.URI)
	case "prompts":
		return encoded(host.Prompts(ctx, r.Filter))
	case "prompt":
		return host.Prompt(ctx, r.Name, r.Arguments)
	case "complete":
		return host.Complete(ctx, r.Name, r.Payload)
	case "subscribe":
		if err := host.Subscribe(ctx, r.Name, r.URI); err != nil {
			return nil, err
		}
		c.tell(ctx, "ready", callback{Token: r.Token})
		<-ctx.Done()
		return nil, nil
	case "watch":
		events := host.Watch(ctx)
		c.tell(ctx, "ready", callback{Token: r.Token})
		for event := range events {
			c.tell(ctx, "event", callback{Token: r.Token, Event: event})
		}
		return nil, nil
	}
	return nil, errors.New("unknown method " + method)
}

func encoded(answer any, err error) (rawjson.Value, error) { return encode(answer), err }

// tell fails only if the caller has gone or stalled.
func (c *session) tell(ctx context.Context, method string, about callback) (told bool) {
	return c.line.Notify(ctx, &jsonrpc.Message{Method: method, Params: encode(about)}) == nil
}

// caller passes on to the other end what a Host has to tell or ask during one request.
func (c *session) caller(ctx context.Context, r request) (caller patchbay.Caller) {
	// Reports come from the server's reader, which other callers share. One who has stopped reading,
	// say by Ctrl-Z, holds it up once and briefly, and after that misses what does not fit.
	var stalled atomic.Bool
	report := func(method string, about callback) {
		wait := time.Second
		if stalled.Load() {
			wait = 0
		}
		brief, stop := context.WithTimeout(ctx, wait)
		defer stop()
		about.Token = r.Token
		stalled.Store(!c.tell(brief, method, about))
	}
	ask := func(ctx context.Context, method string, about callback) (rawjson.Value, error) {
		about.Token = r.Token
		return c.line.Call(ctx, &jsonrpc.Message{Method: method, Params: encode(about)})
	}
	caller.Legacy = r.Offers.Legacy
	if r.Offers.Progress {
		caller.Progress = func(progress patchbay.Progress) { report("progress", callback{Progress: progress}) }
	}
	if r.Offers.Log {
		caller.Log = func(params rawjson.Value) { report("log", callback{Payload: params}) }
	}
	if r.Offers.Notice {
		caller.Notice = func(remark string) { report("notice", callback{Text: remark}) }
	}
	if r.Offers.Elicit {
		caller.Elicit = func(ctx context.Context, server string, params rawjson.Value) (rawjson.Value, error) {
			return ask(ctx, "elicit", callback{Text: server, Payload: params})
		}
	}
	if r.Offers.Confirm {
		caller.Confirm = func(ctx context.Context, question string) bool {
			answer, _ := ask(ctx, "confirm", callback{Text: question})
			return rawjson.True(answer)
		}
	}
	return caller
}
