// Package mcpserver is the server's side of MCP, in both eras, on stdio and streamable HTTP.
// What is served sees one kind of request, whichever era and transport its client uses.
package mcpserver

import (
	"context"
	"sync"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/version"
)

// Server answers the protocol's own requests and leaves the rest to its functions, which may be
// called from many goroutines. Those after Handle may be nil.
type Server struct {
	Name string

	// Describe gives the capabilities and instructions to a client that greets the server.
	Describe func(ctx context.Context, r *Request) mcp.Info
	// Handle answers a request about tools, resources or prompts, or returns [ErrNoMethod].
	Handle func(ctx context.Context, r *Request) (rawjson.Value, error)

	// Watch reports changes until ctx ends, and then closes the channel.
	Watch func(ctx context.Context) <-chan Change
	// Subscribe has Watch report changes to a resource until ctx ends.
	Subscribe func(ctx context.Context, uri string) error
	// Mirrors gives the arguments of a listed tool that a client has to repeat in headers.
	Mirrors func(ctx context.Context, tool string) []mcp.Mirror

	held sync.Map // of *heldRequest, by the state that resumes it

	identified sync.Once
	info       rawjson.Value
}

// Request is one question from a client.
type Request struct {
	Method string
	Params rawjson.Object
	Caller mcp.Caller // with a callback for each thing that the client takes
}

// Text returns one of the params that is a string.
func (r *Request) Text(key string) string { return rawjson.String(r.Params.Get(key)) }

// Change is a notification's method. A [mcp.ResourceUpdated] also has the URI that was subscribed to,
// and what follows that in the URI of the part that changed, if it was only a part.
type Change struct{ Method, URI, Part string }

// ErrNoMethod answers a request of a kind that is not served.
var ErrNoMethod = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "Method not found"}

// InvalidParams answers a request that cannot be carried out as it stands.
func InvalidParams(message string) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: message}
}

var empty = rawjson.Value(`{}`)

func (s *Server) identity() rawjson.Value {
	s.identified.Do(func() {
		s.info = rawjson.Object{{Key: "name", Value: rawjson.Quote(s.Name)}, {Key: "version", Value: rawjson.Quote(version.String())}}.Bytes()
	})
	return s.info
}

// greeting is what the answers to initialize and server/discover have in common.
func (s *Server) greeting(ctx context.Context, r *Request) rawjson.Object {
	info := s.Describe(ctx, r)
	greeting := rawjson.Object{{Key: "capabilities", Value: info.Capabilities}}
	if info.Instructions == "" {
		return greeting
	}
	return greeting.With("instructions", rawjson.Quote(info.Instructions))
}

// changes is Watch for any server.
func (s *Server) changes(ctx context.Context) <-chan Change {
	if s.Watch != nil {
		return s.Watch(ctx)
	}
	none := make(chan Change)
	context.AfterFunc(ctx, func() { close(none) })
	return none
}

func (c Change) notification(meta rawjson.Value) *jsonrpc.Message {
	params := rawjson.Object{{Key: "_meta", Value: meta}}
	if c.URI != "" {
		params = params.With("uri", rawjson.Quote(c.URI+c.Part))
	}
	return &jsonrpc.Message{Method: c.Method, Params: params.Bytes()}
}
