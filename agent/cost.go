package agent

import (
	"cmp"
	"slices"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Cost is how much of a model's context an offer takes, in tokens estimated as a quarter of the characters.
type Cost struct {
	Window   int          `json:"window"`
	Own      int          `json:"own"`      // the instructions and patchbay's own tools
	UpFront  int          `json:"upFront"`  // Own, and the tools that are listed directly
	Deferred int          `json:"deferred"` // the tools that cost nothing until a search finds them
	Servers  []ServerCost `json:"servers"`  // heaviest first
	Tools    []ToolCost   `json:"tools"`    // heaviest first
}

// ServerCost is the sum of one server's tools.
type ServerCost struct {
	Name     string `json:"name"`
	Tools    int    `json:"tools"`
	UpFront  int    `json:"upFront"`
	Deferred int    `json:"deferred"`
}

// ToolCost is the size of one tool's name, description and input schema.
type ToolCost struct {
	Server   string `json:"server"`
	Name     string `json:"name"`
	Tokens   int    `json:"tokens"`
	Deferred bool   `json:"deferred"`
}

// Cost works out what the offer takes of a model's context, and what it would take with nothing deferred.
func (o *Offer) Cost() Cost {
	cost := Cost{Window: o.window, Own: text.Tokens(o.Instructions)}
	for _, tool := range ownTools(o.Deferred) {
		cost.Own += text.Tokens(string(tool.apiForm().Bytes()))
	}
	cost.UpFront = cost.Own
	positions := map[string]int{}
	for _, tool := range o.all {
		if _, seen := positions[tool.Server]; !seen {
			positions[tool.Server] = len(cost.Servers)
			cost.Servers = append(cost.Servers, ServerCost{Name: tool.Server})
		}
		server, tokens := &cost.Servers[positions[tool.Server]], tokensOf(tool)
		server.Tools++
		if o.lists(tool) {
			server.UpFront, cost.UpFront = server.UpFront+tokens, cost.UpFront+tokens
		} else {
			server.Deferred, cost.Deferred = server.Deferred+tokens, cost.Deferred+tokens
		}
		cost.Tools = append(cost.Tools, ToolCost{Server: tool.Server, Name: tool.Name, Tokens: tokens, Deferred: !o.lists(tool)})
	}
	slices.SortStableFunc(cost.Servers, func(a, b ServerCost) int { return cmp.Compare(b.UpFront+b.Deferred, a.UpFront+a.Deferred) })
	slices.SortStableFunc(cost.Tools, func(a, b ToolCost) int { return cmp.Compare(b.Tokens, a.Tokens) })
	return cost
}

// tokensOf skips the repair of the schema, which takes long and changes the size little.
func tokensOf(tool patchbay.Tool) int {
	shown := Tool{Name: tool.ID, Description: text.Cut(tool.Description, maxDescription), InputSchema: rawjson.Compact(tool.InputSchema)}
	return text.Tokens(string(shown.apiForm().Bytes()))
}

// apiForm is all that reaches a model of a tool, with the keys of the Messages API.
func (t Tool) apiForm() rawjson.Object {
	return rawjson.Object{
		{Key: "name", Value: rawjson.Quote(t.Name)},
		{Key: "description", Value: rawjson.Quote(t.Description)},
		{Key: "input_schema", Value: t.InputSchema},
	}
}
