package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Client is a Host in the daemon. If the daemon goes away, the next request starts another.
type Client struct {
	options patchbay.Options
	address address

	lastToken atomic.Int64
	parties   sync.Map // by token

	life context.Context
	end  context.CancelFunc

	mu   sync.Mutex
	line *line
}

// A party is where the callbacks of one request go.
type party struct {
	patchbay.Caller
	ctx   context.Context
	ready func()
	event func(patchbay.Event)
}

// Dial opens a host in the daemon, which it starts first if it may. The error is ErrUnavailable or the host's own.
func Dial(ctx context.Context, options patchbay.Options, mayStart bool) (*Client, error) {
	at, err := locate(options.CacheDir)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	c := &Client{options: options, address: at}
	c.life, c.end = context.WithCancel(context.Background())
	if _, err := c.connect(ctx, mayStart); err != nil {
		c.end()
		return nil, err
	}
	return c, nil
}

// Close hangs up. The daemon cancels what is still under way, and keeps the servers.
func (c *Client) Close() error {
	c.end()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.line != nil {
		c.line.close()
	}
	return nil
}

func (c *Client) connect(ctx context.Context, mayStart bool) (*line, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return nil, fault.New(fault.Failure, "the host is closed")
	}
	if c.line != nil && c.line.Err() == nil {
		return c.line, nil
	}
	ctx, stop := context.WithTimeoutCause(ctx, patience+time.Second, errStuck)
	defer stop()
	err := c.open(ctx, mayStart)
	if errors.Is(err, ErrUnavailable) && mayStart && ctx.Err() == nil { // It may have been on its way out.
		err = c.open(ctx, mayStart)
	}
	return c.line, err
}

func (c *Client) open(ctx context.Context, mayStart bool) error {
	socket, err := dial(c.address.socket)
	if err != nil && mayStart {
		socket, err = c.address.start(ctx, c.options.CacheDir)
	}
	if err != nil {
		return fault.New(fault.Unreachable, "%w: %w", ErrUnavailable, err)
	}
	l := newLine(socket, c.handle)
	go func() {
		l.read()
		l.close()
	}()
	if _, err = l.CallQuietly(ctx, &jsonrpc.Message{Method: "open", Params: encodeOptions(c.options)}); err == nil {
		c.line = l
		return nil
	}
	l.close()
	if packed, answered := errors.AsType[*jsonrpc.Error](err); answered {
		return unpackError(packed)
	}
	return fault.New(fault.Unreachable, "%w: %w", ErrUnavailable, err)
}

func (c *Client) handle(ctx context.Context, m *jsonrpc.Message) (rawjson.Value, error) {
	about, err := decode[callback](m.Params)
	if err != nil {
		return nil, err
	}
	found, ok := c.parties.Load(about.Token)
	if !ok {
		return nil, errors.New("the request is over")
	}
	p := found.(*party)
	if m.IsRequest() { // A question carries the values of the caller's context, and ends when either side gives up.
		asking, stop := context.WithCancel(p.ctx)
		defer stop()
		defer context.AfterFunc(ctx, stop)()
		ctx = asking
	}
	switch m.Method {
	case "progress":
		p.Progress(about.Progress)
	case "log":
		p.Log(about.Payload)
	case "notice":
		p.Notice(about.Text)
	case "ready":
		p.ready()
	case "event":
		p.event(about.Event)
	case "elicit":
		return p.Elicit(ctx, about.Text, about.Payload)
	case "confirm":
		return rawjson.Encode(p.Confirm(ctx, about.Text)), nil
	}
	return nil, nil
}

var errLost = errors.New("the daemon ended")

// do makes one request. Only a call is not repeated if the daemon ends meanwhile.
func (c *Client) do(ctx context.Context, method string, r request) (rawjson.Value, error) {
	result, err := c.send(ctx, method, r, &party{})
	if errors.Is(err, errLost) && (method != "call" || errors.Is(err, jsonrpc.ErrUndelivered)) {
		result, err = c.send(ctx, method, r, &party{})
	}
	if errors.Is(err, errLost) && method == "call" {
		err = fault.New(fault.Unreachable, "%s: the call's outcome is unknown, and it was not sent again: %w", r.Name, errLost)
	}
	return result, err
}

func (c *Client) send(ctx context.Context, method string, r request, p *party) (rawjson.Value, error) {
	l, err := c.connect(ctx, true)
	if err != nil {
		return nil, err
	}
	if p.ctx, p.Caller = ctx, c.options.Caller; patchbay.CallerFrom(ctx) != nil {
		p.Caller = *patchbay.CallerFrom(ctx)
	}
	r.Token = c.lastToken.Add(1)
	r.Offers = offers{p.Progress != nil, p.Log != nil, p.Elicit != nil, p.Confirm != nil, p.Notice != nil, p.Legacy}
	c.parties.Store(r.Token, p)
	defer c.parties.Delete(r.Token)

	result, err := l.Call(ctx, &jsonrpc.Message{Method: method, Params: encode(r)})
	if packed, answered := errors.AsType[*jsonrpc.Error](err); answered {
		return nil, unpackError(packed)
	} else if err != nil && ctx.Err() == nil {
		return nil, fault.New(fault.Unreachable, "%w: %w", errLost, err)
	}
	return result, err
}

// hold keeps a request open until ctx ends, making it again of each new daemon. It returns once the first
// has taken it on. resumed is called when a later one has, and ended when it is over for good.
func (c *Client) hold(ctx context.Context, method string, r request, event func(patchbay.Event), resumed, ended func()) error {
	ctx, stop := context.WithCancel(ctx)
	unlink := context.AfterFunc(c.life, stop)
	first := make(chan error, 1)
	var taken atomic.Bool
	ready := func() {
		if taken.Swap(true) {
			resumed()
		} else {
			first <- nil
		}
	}
	go func() {
		defer ended()
		defer unlink()
		defer stop()
		for {
			_, err := c.send(ctx, method, r, &party{ready: ready, event: event})
			if !taken.Swap(true) {
				first <- err
				return
			}
			// Waiting for a daemon, and not starting one, lets "daemon stop" stop it.
			for mcp.Pause(ctx, time.Second) == nil {
				if _, err := c.connect(ctx, false); err == nil {
					break
				}
			}
			if ctx.Err() != nil {
				return
			}
		}
	}()
	return <-first
}
