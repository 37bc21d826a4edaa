// Package gateway offers a host's servers to any MCP client as one server.
package gateway

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/agent"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/mcpserver"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/service"
)

// Options configures a gateway.
type Options struct {
	agent.Options        // Warn also receives the host's remarks
	Only          string // if set, the one server to relay as it is
}

// A view is how the servers appear to a client: merged into one, or a single one unchanged.
type view interface {
	describe(ctx context.Context) mcp.Info
	// list returns what a client is shown. If cached is set it starts nothing and waits for nothing.
	list(ctx context.Context, kind mcp.Kind, cached bool) ([]rawjson.Value, error)
	// schemaOf returns the schema that a tool is listed with, or nil.
	schemaOf(ctx context.Context, tool string) rawjson.Value
	call(ctx context.Context, tool string, arguments rawjson.Value) (rawjson.Value, error)
	nameOf(prompt patchbay.Prompt) string
	// locate returns the server that has a resource or a template, and its URI there.
	locate(ctx context.Context, uri string) (resource, error)
}

type resource struct{ server, uri string }

type gateway struct {
	Options
	view
	host service.Host
	life context.Context

	greeted sync.Once
	elicits atomic.Bool // some client takes questions

	mu     sync.Mutex
	served [mcp.Kinds]uint64 // a digest of each list as it was last sent

	subscriptions sync.Map // with each *subscription as a key
}

// New returns the gateway as a server. Its work in the background ends with ctx.
func New(ctx context.Context, host service.Host, options Options) *mcpserver.Server {
	g := &gateway{Options: options, host: host, life: ctx}
	if g.view = (single{host, options.Only}); options.Only == "" {
		g.view = &merged{host: host, toolbox: agent.New(host, options.Options)}
	}
	return &mcpserver.Server{
		Name: "patchbay", Describe: g.greet, Handle: g.handle, Watch: g.watch, Subscribe: g.subscribe,
		Mirrors: func(ctx context.Context, tool string) []mcp.Mirror {
			mirrors, _ := mcp.Mirrors(g.schemaOf(ctx, tool)) // A client leaves out a tool whose annotations are invalid.
			return mirrors
		},
	}
}

func (g *gateway) greet(ctx context.Context, r *mcpserver.Request) mcp.Info {
	g.meet(r)
	return g.describe(patchbay.WithCaller(ctx, g.caller(r)))
}

// meet starts to learn the servers that were never seen. That waits for the first client,
// because a server has to be told as it starts whether its questions can be answered.
func (g *gateway) meet(r *mcpserver.Request) {
	if r.Caller.Elicit != nil {
		g.elicits.Store(true)
	}
	g.greeted.Do(func() { go g.learn() })
}

// learn has the host list what it does not know yet. Its events tell the clients.
func (g *gateway) learn() {
	var caller patchbay.Caller
	if g.elicits.Load() {
		caller.Elicit = func(context.Context, string, rawjson.Value) (rawjson.Value, error) { return mcp.Dismissed, nil }
	}
	_, _ = g.host.Tools(patchbay.WithCaller(g.life, caller), patchbay.Filter{Server: g.Only}) // A failure shows in the server's status.
}

func (g *gateway) handle(ctx context.Context, r *mcpserver.Request) (result rawjson.Value, err error) {
	g.meet(r)
	ctx = patchbay.WithCaller(ctx, g.caller(r))
	switch r.Method {
	case mcp.CallTool:
		result, err = g.call(ctx, r.Text("name"), r.Params.Get("arguments"))
	case mcp.Read:
		result, err = g.read(ctx, r.Text("uri"))
	case mcp.GetPrompt:
		result, err = g.fillPrompt(ctx, r)
	case mcp.Complete:
		result, err = g.complete(ctx, r.Params)
	default:
		kind, lists := mcp.Listed(r.Method)
		if !lists {
			return nil, mcpserver.ErrNoMethod
		}
		result, err = g.page(ctx, kind, r)
	}
	return result, onTheWire(err)
}

// refusalIn returns a server's own error, unless that is about the connection to it, which the client does not share.
func refusalIn(err error) *jsonrpc.Error {
	refusal, _ := errors.AsType[*jsonrpc.Error](err)
	if refusal == nil || refusal.Code == mcp.CodeHeaderMismatch || refusal.Code == mcp.CodeUnsupportedVersion {
		return nil
	}
	return refusal
}

// onTheWire passes on a server's own error as it is, and gives ours a code and their hint.
func onTheWire(err error) error {
	if err == nil {
		return nil
	}
	if refusal := refusalIn(err); refusal != nil {
		return refusal
	}
	failure := fault.From(err)
	refusal := &jsonrpc.Error{Code: jsonrpc.CodeInternal, Message: agent.Explain(failure)}
	if failure.Kind == fault.Usage {
		refusal.Code = jsonrpc.CodeInvalidParams
	}
	return refusal
}
