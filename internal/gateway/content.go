package gateway

import (
	"context"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcpserver"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func (g *gateway) read(ctx context.Context, uri string) (rawjson.Value, error) {
	r, err := g.locate(ctx, uri)
	if err != nil {
		return nil, err
	}
	return g.host.Read(ctx, r.server, r.uri)
}

// prompt finds a prompt by its listed name, and starts servers only if no known one has it.
func (g *gateway) prompt(ctx context.Context, name string) (patchbay.Prompt, error) {
	for _, cached := range []bool{true, false} {
		list, err := g.host.Prompts(ctx, patchbay.Filter{Server: g.Only, Cached: cached})
		if err != nil {
			return patchbay.Prompt{}, err
		}
		for _, prompt := range list.Prompts {
			if g.nameOf(prompt) == name {
				return prompt, nil
			}
		}
	}
	return patchbay.Prompt{}, fault.New(fault.Usage, "no prompt is named %q", name)
}

func (g *gateway) fillPrompt(ctx context.Context, r *mcpserver.Request) (rawjson.Value, error) {
	var arguments map[string]string
	if given := r.Params.Get("arguments"); given != nil && rawjson.Decode(given, &arguments) != nil {
		return nil, fault.New(fault.Usage, "a prompt's arguments have to be strings")
	}
	prompt, err := g.prompt(ctx, r.Text("name"))
	if err != nil {
		return nil, err
	}
	return g.host.Prompt(ctx, prompt.ID, arguments)
}

// complete asks the server that has the prompt or template, by the name that it has there.
func (g *gateway) complete(ctx context.Context, params rawjson.Object) (rawjson.Value, error) {
	var server string
	ref := rawjson.Open(params.Get("ref"))
	if rawjson.String(ref.Get("type")) == "ref/prompt" {
		prompt, err := g.prompt(ctx, rawjson.String(ref.Get("name")))
		if err != nil {
			return nil, err
		}
		server, ref = prompt.Server, ref.With("name", rawjson.Quote(prompt.Name))
	} else {
		r, err := g.locate(ctx, rawjson.String(ref.Get("uri")))
		if err != nil {
			return nil, err
		}
		server, ref = r.server, ref.With("uri", rawjson.Quote(r.uri))
	}
	result, err := g.host.Complete(ctx, server, params.With("ref", ref.Bytes()).Bytes())
	if jsonrpc.HasCode(err, jsonrpc.CodeMethodNotFound) {
		return rawjson.Value(`{"completion":{"values":[]}}`), nil // The gateway offers completion even if this server does not.
	}
	return result, err
}
