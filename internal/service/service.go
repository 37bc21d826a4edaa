// Package service names what the command line, the gateway and the panel need of a host, so that
// none of them knows whether it runs in this process or behind the daemon's socket.
package service

import (
	"context"
	"encoding/json"

	"github.com/patchbay-mcp/patchbay"
)

// Host is the part of [patchbay.Host] that deals with running servers. The methods are described there.
type Host interface {
	Servers(ctx context.Context) (patchbay.Listing, error)
	Check(ctx context.Context, names ...string) (patchbay.Listing, error)
	Restart(ctx context.Context, server string) error
	Watch(ctx context.Context) <-chan patchbay.Event

	Tools(ctx context.Context, filter patchbay.Filter) (patchbay.ToolList, error)
	Tool(ctx context.Context, name string) (patchbay.Tool, error)
	Search(ctx context.Context, query patchbay.Query) (patchbay.ToolList, error)
	Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error)

	Resources(ctx context.Context, filter patchbay.Filter) (patchbay.ResourceList, error)
	Read(ctx context.Context, server, uri string) (json.RawMessage, error)
	Subscribe(ctx context.Context, server, uri string) error

	Prompts(ctx context.Context, filter patchbay.Filter) (patchbay.PromptList, error)
	Prompt(ctx context.Context, name string, arguments map[string]string) (json.RawMessage, error)
	Complete(ctx context.Context, server string, params json.RawMessage) (json.RawMessage, error)

	Close() error
}
