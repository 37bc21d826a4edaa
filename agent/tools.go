package agent

import (
	"context"
	"errors"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/schema"
)

const (
	searchTools      = "search_tools"
	callTool         = "call_tool"
	callReadOnlyTool = "call_read_only_tool"
	readResource     = "read_resource"
	readResult       = "read_result"
)

// Every word here is paid for in every request: the five and the instructions share 4,500 characters.
const (
	searchSchema = `{"type":"object","properties":{"query":{"type":"string"},"limit":{"type":"integer"},` +
		`"server":{"type":"string"}}}`
	callSchema = `{"type":"object","properties":{"name":{"type":"string","description":"server__tool"},` +
		`"arguments":{"type":"object","additionalProperties":true}},"required":["name"]}`
	resourceSchema = `{"type":"object","properties":{"uri":{"type":"string"},"query":{"type":"string"}}}`
	resultSchema   = `{"type":"object","properties":{"id":{"type":"string"},"offset":{"type":"integer"},` +
		`"limit":{"type":"integer"},"pattern":{"type":"string"}},"required":["id"]}`
)

// ownTools returns the five tools, or only the two that are still of use when every tool is listed.
func ownTools(deferred bool) []Tool {
	tools := []Tool{
		ownTool(searchTools, searchSchema, "Find tools of the user's MCP servers. query: a few words on what to do "+
			`(+word must match), or "select:a,b" for those tools in full. server alone lists its tools and instructions.`),
		ownTool(callTool, callSchema, "Call any tool that search_tools finds."),
		ownTool(callReadOnlyTool, callSchema, "Call a tool that search_tools marks read-only. Prefer it to call_tool for those."),
		ownTool(readResource, resourceSchema, "Read a resource by uri (@server:uri), or find resources and templates by query."),
		ownTool(readResult, resultSchema, "Read a result that was too large to show: limit bytes from offset, "+
			"or what matches pattern (a regular expression)."),
	}
	if !deferred {
		return tools[3:]
	}
	return tools
}

func ownTool(name, inputSchema, description string) Tool {
	tool := Tool{Name: name, Description: description, InputSchema: rawjson.Value(inputSchema)}
	definition := tool.definition(nil, true)
	if name != callTool {
		definition = definition.With("annotations", rawjson.Value(`{"readOnlyHint":true}`))
	}
	tool.Definition = definition.Bytes()
	return tool
}

var errNotOwn = errors.New("not one of the five tools")

func (t *Toolbox) callOwn(ctx context.Context, name string, arguments rawjson.Value) (rawjson.Value, error) {
	switch name {
	case callTool, callReadOnlyTool:
		return t.callNamed(ctx, arguments, name == callReadOnlyTool)
	case searchTools:
		found, err := t.search(ctx, arguments)
		if err != nil {
			return nil, err
		}
		return t.searchReply(ctx, found)
	case readResource:
		return t.readResource(ctx, arguments)
	case readResult:
		return t.readResult(ctx, arguments)
	}
	return nil, errNotOwn
}

// decode reads the arguments of one of the five tools. An unknown key is refused rather than ignored,
// since the answer would be to another question than the one asked.
func decode(name, inputSchema string, arguments rawjson.Value, into any) error {
	parsed := schema.Parse(rawjson.Open([]byte(inputSchema)).With("additionalProperties", rawjson.Value("false")).Bytes())
	arguments = parsed.Coerce(orEmpty(arguments))
	if _, err := parsed.Check(name, arguments); err != nil {
		return err
	}
	for key, value := range rawjson.Members(arguments) {
		if rawjson.Decode(rawjson.Object{{Key: key, Value: value}}.Bytes(), into) != nil {
			return fault.New(fault.Usage, "%q has the wrong type", key).WithHint("usage: %s", parsed.Signature(name))
		}
	}
	return nil
}

// A count is a whole number as models send it, which may be 5.0 or far too large.
type count float64

func (c count) int() int { return int(max(min(c, 1<<30), -1<<30)) }

func orEmpty(arguments rawjson.Value) rawjson.Value {
	if len(arguments) == 0 || rawjson.Kind(arguments) == 'n' {
		return rawjson.Value("{}")
	}
	return arguments
}
