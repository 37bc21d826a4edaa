package gateway

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/agent"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/service"
)

const allCapabilities = `{"tools":{"listChanged":true},"prompts":{"listChanged":true},` +
	`"resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}}`

// How long a list waits for servers that were never seen. It then goes out as it is, and list_changed follows.
const (
	contentPatience = 500 * time.Millisecond
	// With no search_tools, a client that ignores list_changed would never get the late tools.
	undeferredPatience = 5 * time.Second
)

// merged is all servers as one, behind the five tools.
type merged struct {
	host    service.Host
	toolbox *agent.Toolbox
	offered atomic.Pointer[map[string]rawjson.Value] // the schemas of the tools last listed
}

func (m *merged) describe(ctx context.Context) mcp.Info {
	offer, err := m.toolbox.CachedOffer(ctx)
	if err != nil {
		offer.Instructions = agent.Explain(err)
	}
	return mcp.Info{Capabilities: rawjson.Value(allCapabilities), Instructions: offer.Instructions}
}

// promptly returns a current list if that comes in time, and otherwise what is known.
func promptly[List any](ctx context.Context, cached bool, list func(context.Context, patchbay.Filter) (List, error)) (List, error) {
	if !cached {
		brief, stop := context.WithTimeout(ctx, contentPatience)
		defer stop()
		if current, err := list(brief, patchbay.Filter{}); err == nil {
			return current, nil
		}
	}
	return list(ctx, patchbay.Filter{Cached: true})
}

func (m *merged) list(ctx context.Context, kind mcp.Kind, cached bool) (items []rawjson.Value, err error) {
	switch kind {
	case mcp.Tools:
		return m.tools(ctx, cached)
	case mcp.Prompts:
		list, err := promptly(ctx, cached, m.host.Prompts)
		for _, prompt := range list.Prompts {
			items = append(items, rawjson.Open(prompt.Definition).With("name", rawjson.Quote(prompt.ID)).Bytes())
		}
		return items, err
	}
	list, err := promptly(ctx, cached, m.host.Resources)
	return addressed(slices.DeleteFunc(list.Resources, func(r patchbay.Resource) bool { return r.Template != (kind == mcp.Templates) }), kind), err
}

func (m *merged) tools(ctx context.Context, cached bool) ([]rawjson.Value, error) {
	offer, err := m.toolbox.CachedOffer(ctx)
	if err == nil && !offer.Deferred && !cached {
		brief, stop := context.WithTimeout(ctx, undeferredPatience)
		defer stop()
		if offer, err = m.toolbox.Offer(brief); err != nil {
			offer, err = m.toolbox.CachedOffer(ctx)
		}
	}
	items, schemas := make([]rawjson.Value, len(offer.Tools)), make(map[string]rawjson.Value, len(offer.Tools))
	for i, tool := range offer.Tools {
		items[i], schemas[tool.Name] = tool.Definition, tool.InputSchema
	}
	m.offered.Store(&schemas)
	return items, err
}

func (m *merged) schemaOf(_ context.Context, tool string) rawjson.Value {
	if schemas := m.offered.Load(); schemas != nil {
		return (*schemas)[tool]
	}
	return nil
}

func (m *merged) call(ctx context.Context, tool string, arguments rawjson.Value) (rawjson.Value, error) {
	return m.toolbox.Call(ctx, tool, arguments)
}

func (*merged) nameOf(prompt patchbay.Prompt) string { return prompt.ID }
