package mcp

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A Transport only moves messages.
type Transport interface {
	// Open connects, then gives what arrives to conn and fails conn if the link is lost. ctx bounds only Open.
	Open(ctx context.Context, conn *jsonrpc.Conn) error
	// Send may be called from many goroutines. If the answer has a stream of its own, Send reads it
	// and passes ctx to conn with each message.
	Send(ctx context.Context, m *jsonrpc.Message) error
	// Close returns when everything that Open started has ended.
	Close()
}

// Options says how to reach a server and what to offer it.
type Options struct {
	NewTransport func() Transport // called again if the server does not survive the probe
	HTTP         bool             // streamable HTTP, the one transport with headers
	Protocol     string           // the revision that the server is expected to speak, if there is reason to expect one
	Root         string           // the folder offered as the only root
	Elicits      bool             // whether a person may be there to answer

	// Notified receives, in order, the notifications that are not progress. It must not wait on the server.
	Notified func(method string, params rawjson.Value)
}

// Info is what a server says of itself.
type Info struct {
	Protocol     string        `json:"protocol"`
	Capabilities rawjson.Value `json:"capabilities,omitzero"`
	Instructions string        `json:"instructions,omitzero"`
}

// Client is one connection to one server. Its methods may be called from many goroutines.
type Client struct {
	Info Info

	options   Options
	transport Transport
	conn      *jsonrpc.Conn
	callers   callers
	stray     chan struct{} // signalled by an error that answers no request
	listeners listeners

	askedForLogs atomic.Bool

	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup
}

// ErrClosed is the failure of requests that were under way when the client was closed.
var ErrClosed = errors.New("the connection was closed")

func dial(ctx context.Context, options Options) (*Client, error) {
	c := &Client{options: options, transport: options.NewTransport(), stray: make(chan struct{}, 1)}
	c.conn = jsonrpc.NewConn(c.transport.Send, c.handle)
	if err := c.transport.Open(ctx, c.conn); err != nil {
		return nil, err
	}
	c.life, c.end = context.WithCancel(context.Background())
	return c, nil
}

// Abort fails the requests that are under way, and all later ones. Close must still follow.
func (c *Client) Abort(why error) { c.conn.Fail(why) }

// Close ends the connection, and with it a local server.
func (c *Client) Close() {
	c.Abort(ErrClosed)
	c.end()
	c.transport.Close()
	c.background.Wait()
}

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.conn.Done() }

// Err returns why the connection ended, or nil.
func (c *Client) Err() error { return c.conn.Err() }

// Transport returns what carries the connection.
func (c *Client) Transport() Transport { return c.transport }

func (c *Client) modern() bool { return c.Info.Protocol == Modern }

func (c *Client) handle(ctx context.Context, m *jsonrpc.Message) (rawjson.Value, error) {
	if m.IsRequest() {
		return c.answer(ctx, m.Method, m.Params)
	}
	switch m.Method {
	case "":
		signal(c.stray)
	case Progressed:
		c.callers.progress(m.Params)
	case Acknowledged:
		c.listeners.acknowledge(m.Params)
	case Logged:
		c.callers.log(ctx, m.Params)
		fallthrough
	default:
		c.options.Notified(m.Method, m.Params)
	}
	return nil, nil
}

// answer serves a server's request, whether it came by itself or inside an input_required result.
func (c *Client) answer(ctx context.Context, method string, params rawjson.Value) (rawjson.Value, error) {
	switch method {
	case "ping":
		return rawjson.Value(`{}`), nil
	case "roots/list":
		root := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(c.options.Root), "/")}
		return rawjson.Value(`{"roots":[{"uri":` + string(rawjson.Quote(root.String())) + `}]}`), nil
	case Elicit:
		return c.callers.elicit(ctx, params)
	}
	return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "this client does not offer " + method}
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
