package mcptest

import (
	"context"
	"fmt"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// handleContent serves resources and prompts. A subscription is followed at once by one update,
// which for a folder is of its first entry.
func (c *session) handleContent(ctx context.Context, m *jsonrpc.Message) (rawjson.Value, error) {
	switch m.Method {
	case "resources/list":
		return rawjson.Value(`{"resources":[{"uri":"note://welcome","name":"Welcome","description":"A greeting.","mimeType":"text/plain"},` +
			`{"uri":"note://logo","name":"Logo","mimeType":"image/png"}]}`), nil
	case "resources/templates/list":
		return rawjson.Value(`{"resourceTemplates":[{"uriTemplate":"note://pages/{number}","name":"Page","description":"One page."}]}`), nil
	case mcp.Read:
		return read(rawjson.String(rawjson.Get(m.Params, "uri")))
	case "resources/subscribe":
		uri := rawjson.String(rawjson.Get(m.Params, "uri"))
		if strings.HasSuffix(uri, "/") {
			uri += "1"
		}
		c.notify(ctx, mcp.ResourceUpdated, `{"uri":%s}`, rawjson.Quote(uri))
		return rawjson.Value(`{}`), nil
	case "prompts/list":
		return rawjson.Value(`{"prompts":[{"name":"greet","description":"Greet someone.",` +
			`"arguments":[{"name":"who","description":"Whom to greet","required":true},{"name":"style"}]}]}`), nil
	case mcp.GetPrompt:
		argument := func(name string) string { return rawjson.String(rawjson.Get(m.Params, "arguments", name)) }
		words := strings.TrimSpace("Greet " + argument("who") + " " + argument("style"))
		return fmt.Appendf(nil, `{"messages":[{"role":"user","content":{"type":"text","text":%s}}]}`, rawjson.Quote(words)), nil
	case mcp.Complete:
		return rawjson.Value(`{"completion":{"values":["Ada","Alan"]}}`), nil
	}
	return nil, errNoMethod
}

func read(uri string) (rawjson.Value, error) {
	content := `"mimeType":"text/plain","text":"Hello there."`
	if page, ok := strings.CutPrefix(uri, "note://pages/"); ok {
		content = `"mimeType":"text/plain","text":` + string(rawjson.Quote("This is page "+page+"."))
	} else if uri == "note://logo" {
		content = `"mimeType":"image/png","blob":"iVBORw0KGgo="`
	} else if uri != "note://welcome" {
		return nil, &jsonrpc.Error{Code: mcp.CodeLegacyNotFound, Message: "Resource not found"}
	}
	return fmt.Appendf(nil, `{"contents":[{"uri":%s,%s}]}`, rawjson.Quote(uri), content), nil
}
