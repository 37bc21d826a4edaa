package patchbay

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/upstream"
)

// Prompts lists prompts. It starts servers as [Host.Tools] does.
func (h *Host) Prompts(ctx context.Context, filter Filter) (PromptList, error) {
	g, err := h.gather(ctx, filter, mcp.Prompts)
	list := PromptList{Prompts: []Prompt{}, Unavailable: g.unavailable}
	for _, m := range g.chosen {
		list.Prompts = append(list.Prompts, m.prompts(m.known(mcp.Prompts))...)
	}
	return list, err
}

func (m *member) prompts(items []mcp.Item) []Prompt {
	prompts := make([]Prompt, len(items))
	for i, suffix := range m.suffixes(itemNames(items)) {
		fields := rawjson.Open(items[i].JSON)
		prompts[i] = Prompt{
			Server: m.Name, Name: items[i].Name, ID: m.prefix + separator + suffix, Definition: items[i].JSON,
			Description: rawjson.String(fields.Get("description")),
		}
		for argument := range rawjson.Elements(fields.Get("arguments")) {
			prompts[i].Arguments = append(prompts[i].Arguments, PromptArgument{
				Name:        rawjson.String(rawjson.Get(argument, "name")),
				Description: rawjson.String(rawjson.Get(argument, "description")),
				Required:    rawjson.True(rawjson.Get(argument, "required")),
			})
		}
	}
	return prompts
}

func findPrompt(m *member, list *upstream.List, name string) (*Prompt, error) {
	prompts := m.prompts(list.Items)
	i := slices.IndexFunc(prompts, func(p Prompt) bool { return p.Name == name || p.ID == m.prefix+separator+name })
	if i < 0 {
		return nil, nil
	}
	return &prompts[i], nil
}

// Prompt fills in a prompt, named in the ways that a tool is, and returns the server's result exactly.
func (h *Host) Prompt(ctx context.Context, name string, arguments map[string]string) (json.RawMessage, error) {
	r, err := h.current()
	if err != nil {
		return nil, err
	}
	m, prompt, err := lookUp(ctx, h, r, mcp.Prompts, name, findPrompt)
	if err != nil {
		return nil, err
	}
	return h.send(ctx, m, mcp.Request{Method: mcp.GetPrompt, Params: rawjson.Object{
		{Key: "name", Value: rawjson.Quote(prompt.Name)}, {Key: "arguments", Value: rawjson.Encode(arguments)},
	}})
}

// Complete asks a server for values of a prompt's or a template's argument. It takes the params of a
// completion/complete request, and returns the result exactly.
func (h *Host) Complete(ctx context.Context, server string, params json.RawMessage) (json.RawMessage, error) {
	m, err := h.running(server)
	if err != nil {
		return nil, err
	}
	if params, err = mcp.CheckArguments(params); err != nil {
		return nil, err
	}
	return h.send(ctx, m, mcp.Request{Method: mcp.Complete, Params: rawjson.Open(params).With("_meta", nil)})
}
