package mcpserver

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"sync"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// maxSessions bounds what is kept for clients that left without a word, as most do. The one that was
// used longest ago makes room; if its client is still there, that initializes again.
const maxSessions = 1_000

// A webSession is a legacy session over HTTP, where each request has a stream of its own.
type webSession struct {
	session
	id     string
	hangUp context.CancelFunc

	lastUsed  int64              // guarded by sessions.mu
	endStream context.CancelFunc // guarded by session.mu
}

type sessions struct {
	mu    sync.Mutex
	byID  map[string]*webSession
	clock int64
}

// An exchange is one POST. It travels in the context of all that is done for it.
type exchange struct {
	out   *reply
	first *incoming
}

type exchangeKey struct{}

func (all *sessions) open(life context.Context, server *Server) *webSession {
	c := &webSession{session: session{server: server, subscribed: map[string]context.CancelFunc{}}, id: rand.Text()}
	c.life, c.hangUp = context.WithCancel(life)
	c.conn = jsonrpc.NewConn(sendOnExchange, c.handle)
	context.AfterFunc(c.life, func() { c.conn.Fail(io.EOF) })

	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.byID) >= maxSessions {
		var oldest *webSession
		for _, other := range all.byID {
			if oldest == nil || other.lastUsed < oldest.lastUsed {
				oldest = other
			}
		}
		delete(all.byID, oldest.id)
		oldest.hangUp()
	}
	all.clock++
	all.byID[c.id], c.lastUsed = c, all.clock
	return c
}

func (all *sessions) find(id string) *webSession {
	all.mu.Lock()
	defer all.mu.Unlock()
	c := all.byID[id]
	if all.clock++; c != nil {
		c.lastUsed = all.clock
	}
	return c
}

func (all *sessions) end(c *webSession) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byID, c.id)
	c.hangUp()
}

func sendOnExchange(ctx context.Context, m *jsonrpc.Message) error {
	if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok {
		return x.out.event(m)
	}
	return jsonrpc.Undelivered(io.ErrClosedPipe)
}

func (c *webSession) handle(ctx context.Context, m *jsonrpc.Message) (rawjson.Value, error) {
	if !m.IsRequest() {
		return nil, nil
	}
	x := ctx.Value(exchangeKey{}).(*exchange)
	if in := x.first; in != nil {
		return c.answer(ctx, in)
	}
	return c.answer(ctx, newIncoming(m, x.out.notify))
}

// serve answers the messages of one POST, of which the first has been opened. In this era
// a closed stream cancels nothing.
func (c *webSession) serve(out *reply, first *incoming, messages []*jsonrpc.Message) {
	x := &exchange{out, first}
	ctx := context.WithValue(context.Background(), exchangeKey{}, x)
	asked := false
	for _, m := range messages {
		if !m.IsRequest() {
			c.conn.Receive(ctx, m)
		} else if response := c.conn.Serve(ctx, m); response != nil && len(messages) == 1 {
			out.finish(http.StatusOK, response)
			return
		} else if response != nil {
			out.notify(response)
		}
		x.first, asked = nil, asked || m.IsRequest()
	}
	if asked {
		out.comment() // A request that was cancelled gets a stream with nothing in it.
	} else {
		out.accept()
	}
}

// stream serves the GET on which changes are pushed. A new one takes the place of the last,
// since no message may go to both.
func (c *webSession) stream(ctx context.Context, out *reply) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.life, stop)()
	c.mu.Lock()
	if c.endStream != nil {
		c.endStream()
	}
	c.endStream = stop
	c.mu.Unlock()
	changes := c.server.changes(ctx)
	out.comment()
	c.push(changes, out.notify)
}
