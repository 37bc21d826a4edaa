package gateway

import (
	"context"
	"errors"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/agent"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/service"
)

// single is a bridge to one server: its own names, definitions and results, under the user's tool rules.
type single struct {
	host   service.Host
	server string
}

// describe claims everything for a server that cannot be asked, so that the client need not
// connect again once the user has logged in or approved it.
func (s single) describe(ctx context.Context) mcp.Info {
	_, err := s.host.Tools(ctx, patchbay.Filter{Server: s.server})
	if err != nil {
		return mcp.Info{Capabilities: rawjson.Value(allCapabilities), Instructions: agent.Explain(err)}
	}
	listing, _ := s.host.Servers(ctx) // The next request reports a failure.
	for _, server := range listing.Servers {
		if server.Name == s.server {
			return mcp.Info{Capabilities: relayed(server.Capabilities), Instructions: server.Instructions}
		}
	}
	return mcp.Info{Capabilities: rawjson.Value(allCapabilities)}
}

// relayed returns those of a server's capabilities that pass through. Its lists can change with the configuration.
func relayed(declared rawjson.Value) rawjson.Value {
	offered := rawjson.Open([]byte(allCapabilities))
	for name := range rawjson.Members([]byte(allCapabilities)) {
		if name != "tools" && rawjson.Get(declared, name) == nil {
			offered = offered.With(name, nil)
		}
	}
	if resources := offered.Get("resources"); resources != nil {
		offered = offered.With("resources", rawjson.Open(resources).With("subscribe", rawjson.Get(declared, "resources", "subscribe")).Bytes())
	}
	return offered.Bytes()
}

func (s single) list(ctx context.Context, kind mcp.Kind, cached bool) (items []rawjson.Value, err error) {
	filter := patchbay.Filter{Server: s.server, Cached: cached}
	switch kind {
	case mcp.Tools:
		list, err := s.host.Tools(ctx, filter)
		for _, tool := range list.Tools {
			items = append(items, tool.Definition)
		}
		return items, err
	case mcp.Prompts:
		list, err := s.host.Prompts(ctx, filter)
		for _, prompt := range list.Prompts {
			items = append(items, prompt.Definition)
		}
		return items, err
	}
	list, err := s.host.Resources(ctx, filter)
	for _, r := range list.Resources {
		if r.Template == (kind == mcp.Templates) {
			items = append(items, r.Definition)
		}
	}
	return items, err
}

func (s single) tool(ctx context.Context, name string) (patchbay.Tool, error) {
	tool, err := s.host.Tool(ctx, s.server+"."+name)
	if err == nil && tool.Server != s.server { // With a server named a.b, a's b.c could be that one's c.
		return patchbay.Tool{}, fault.New(fault.Usage, "no tool is named %q", name)
	}
	return tool, err
}

func (s single) schemaOf(ctx context.Context, name string) rawjson.Value {
	tool, _ := s.tool(ctx, name) // The call reports it.
	return tool.InputSchema
}

func (s single) call(ctx context.Context, name string, arguments rawjson.Value) (result rawjson.Value, err error) {
	if rawjson.Kind(arguments) == 'n' {
		arguments = nil
	}
	tool, err := s.tool(ctx, name)
	if err == nil {
		result, err = s.host.Call(ctx, tool.ID, arguments)
	}
	if err != nil && refusalIn(err) == nil && !errors.Is(err, fault.Usage) {
		return agent.ErrorResult(err), nil // So that the model reads what to ask the user for.
	}
	return result, err
}

func (single) nameOf(prompt patchbay.Prompt) string { return prompt.Name }

func (s single) locate(_ context.Context, uri string) (resource, error) {
	return resource{s.server, uri}, nil
}
