package mcpserver

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A session is what the legacy era remembers of one client.
type session struct {
	server *Server
	conn   *jsonrpc.Conn
	life   context.Context // ends when the client can say no more

	mu         sync.Mutex
	elicit     asker // nil unless the client takes questions
	logLevel   string
	subscribed map[string]context.CancelFunc
}

// notifier returns the way to send what belongs to the request that ctx is of.
func (c *session) notifier(ctx context.Context) func(*jsonrpc.Message) {
	return func(m *jsonrpc.Message) {
		if ctx.Err() == nil {
			_ = c.conn.Notify(ctx, m) // The reader notices a client that has left.
		}
	}
}

func (c *session) answer(ctx context.Context, in *incoming) (rawjson.Value, error) {
	c.mu.Lock()
	if in.Method == mcp.Initialize {
		c.elicit = within(rawjson.Get(in.Params.Get("capabilities"), "elicitation"), c.ask)
	}
	in.Caller = in.reports(c.logLevel)
	in.Caller.Elicit, in.Caller.Legacy = c.elicit, true
	c.mu.Unlock()
	switch in.Method {
	case mcp.Initialize:
		return c.initialize(ctx, in), nil
	case "ping":
		return empty, nil
	case mcp.SetLogLevel:
		return empty, c.setLogLevel(in.Text("level"))
	case "resources/subscribe":
		return empty, c.subscribe(ctx, in.Text("uri"))
	case "resources/unsubscribe":
		c.keepSubscription(in.Text("uri"), nil)
		return empty, nil
	}
	return c.server.Handle(ctx, &in.Request)
}

func (c *session) initialize(ctx context.Context, in *incoming) rawjson.Value {
	version := in.Text("protocolVersion")
	if !mcp.IsLegacy(version) {
		version = mcp.NewestLegacy
	}
	return append(rawjson.Object{
		{Key: "protocolVersion", Value: rawjson.Quote(version)}, {Key: "serverInfo", Value: c.server.identity()},
	}, c.server.greeting(ctx, &in.Request)...).Bytes()
}

func (c *session) ask(ctx context.Context, params rawjson.Value) (rawjson.Value, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.life, stop)()
	if fields := rawjson.Open(params); rawjson.String(fields.Get("mode")) == "url" && fields.Get("elicitationId") == nil {
		params = fields.With("elicitationId", rawjson.Quote(rand.Text())).Bytes() // Only this era has, and needs, one.
	}
	return c.conn.Call(ctx, &jsonrpc.Message{Method: mcp.Elicit, Params: params})
}

func (c *session) setLogLevel(level string) error {
	if !slices.Contains(logLevels, level) {
		return errLogLevel
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.logLevel = level
	return nil
}

func (c *session) subscribe(ctx context.Context, uri string) error {
	if c.server.Subscribe == nil {
		return ErrNoMethod
	}
	subscription, end := context.WithCancel(c.life)
	defer context.AfterFunc(ctx, end)()
	c.keepSubscription(uri, end) // First, since a server may report a change as it agrees.
	err := c.server.Subscribe(subscription, uri)
	if err != nil {
		c.keepSubscription(uri, nil)
	}
	return err
}

// keepSubscription ends the one that a URI has, and puts another in its place unless end is nil.
func (c *session) keepSubscription(uri string, end context.CancelFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.subscribed[uri]; old != nil {
		old()
		delete(c.subscribed, uri)
	}
	if end != nil {
		c.subscribed[uri] = end
	}
}

// push passes changes on until there are no more.
func (c *session) push(changes <-chan Change, notify func(*jsonrpc.Message)) {
	for change := range changes {
		c.mu.Lock()
		wanted := change.Method != mcp.ResourceUpdated || c.subscribed[change.URI] != nil
		c.mu.Unlock()
		if wanted {
			notify(change.notification(nil))
		}
	}
}
