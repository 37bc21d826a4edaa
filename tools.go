package patchbay

import (
	"context"

	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/search"
)

// Tools lists the tools that may be called. It starts only servers that it has not seen in the last day,
// and names those that are missing. One that hangs holds up the others for 5 seconds at most.
func (h *Host) Tools(ctx context.Context, filter Filter) (ToolList, error) {
	g, err := h.gather(ctx, filter, mcp.Tools)
	if err != nil {
		return ToolList{}, err
	}
	if filter.Server != "" {
		table := g.chosen[0].knownTools()
		return ToolList{Tools: table.tools, Unavailable: g.unavailable, Omitted: table.omitted}, nil
	}
	all := h.catalogOf(g.roster)
	return ToolList{Tools: all.tools, Unavailable: g.unavailable, Omitted: all.omitted}, nil
}

// Tool finds one tool, named by its ID or as server.tool, server__tool or mcp__server__tool.
// A near miss is suggested in the error's hint, and never taken for the tool.
func (h *Host) Tool(ctx context.Context, name string) (Tool, error) {
	_, entry, err := h.lookUpTool(ctx, name)
	if err != nil {
		return Tool{}, err
	}
	return *entry.Tool, nil
}

func (h *Host) lookUpTool(ctx context.Context, name string) (*member, *toolEntry, error) {
	r, err := h.current()
	if err != nil {
		return nil, nil, err
	}
	if err := r.deniedUnseen(name); err != nil {
		return nil, nil, err
	}
	return lookUp(ctx, h, r, mcp.Tools, name, findTool)
}

// deniedUnseen refuses a name that the rules deny however it is read, so that no server is started
// only to be refused. Once a server's tools are known, their real names decide.
func (r *roster) deniedUnseen(name string) (denial error) {
	for m, rest := range r.readings(name) {
		if m.upstream == nil || m.hasList(mcp.Tools) {
			return nil
		}
		rule, reason := m.ToolRule(rest)
		if rule != resolve.Deny {
			return nil
		}
		denial = m.denial(rest, reason)
	}
	return denial
}

// Search ranks the tools of [Host.Tools] against a query, best first, offline and with no model.
// If nothing is relevant the list is empty.
func (h *Host) Search(ctx context.Context, query Query) (ToolList, error) {
	g, err := h.gather(ctx, Filter{Server: query.Server}, mcp.Tools)
	if err != nil {
		return ToolList{}, err
	}
	if query.Server != "" {
		query.Server = g.chosen[0].Name
	}
	if query.Limit <= 0 {
		query.Limit = 5
	}
	all := h.catalogOf(g.roster)
	found := ToolList{Tools: []Tool{}, Unavailable: g.unavailable, Unknown: all.index().Unknown(search.Query(query))}
	for _, i := range all.index().Search(search.Query(query)) {
		found.Tools = append(found.Tools, all.tools[i])
	}
	return found, nil
}
