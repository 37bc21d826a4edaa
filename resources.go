package patchbay

import (
	"context"
	"encoding/json"

	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Resources lists resources and their templates. It starts servers as [Host.Tools] does.
func (h *Host) Resources(ctx context.Context, filter Filter) (ResourceList, error) {
	g, err := h.gather(ctx, filter, mcp.Resources, mcp.Templates)
	list := ResourceList{Resources: []Resource{}, Unavailable: g.unavailable}
	for _, m := range g.chosen {
		for _, kind := range []mcp.Kind{mcp.Resources, mcp.Templates} {
			for _, item := range m.known(kind) {
				fields := rawjson.Open(item.JSON)
				list.Resources = append(list.Resources, Resource{
					Server: m.Name, URI: item.Name, Template: kind == mcp.Templates, Definition: item.JSON,
					Name:        rawjson.String(fields.Get("name")),
					Description: rawjson.String(fields.Get("description")),
					MIMEType:    rawjson.String(fields.Get("mimeType")),
				})
			}
		}
	}
	return list, err
}

// Read returns the server's result for one resource, exactly. The URI need not be a listed one.
func (h *Host) Read(ctx context.Context, server, uri string) (json.RawMessage, error) {
	m, err := h.running(server)
	if err != nil {
		return nil, err
	}
	return h.send(ctx, m, mcp.Request{Method: mcp.Read, Params: rawjson.Object{{Key: "uri", Value: rawjson.Quote(uri)}}})
}

// Subscribe has [Host.Watch] report changes to a resource until ctx ends or the server's entry changes.
// It returns once the server has agreed.
func (h *Host) Subscribe(ctx context.Context, server, uri string) error {
	m, err := h.running(server)
	if err != nil {
		return err
	}
	return m.upstream.Subscribe(ctx, uri, h.elicits(ctx))
}
