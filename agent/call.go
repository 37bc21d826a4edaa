package agent

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/schema"
)

// callNamed is call_tool and call_read_only_tool. Nearly every call comes this way, so it scans its input once.
func (t *Toolbox) callNamed(ctx context.Context, input rawjson.Value, onlyReadOnly bool) (rawjson.Value, error) {
	var name, stray string
	var arguments rawjson.Value
	err := rawjson.Scan(input, func(key []byte, value rawjson.Value) bool {
		switch string(key) {
		case "name":
			name = rawjson.String(value)
		case "arguments":
			arguments = value
		default:
			stray = string(key)
		}
		return true
	})
	const usage = `usage: {"name": "server__tool", "arguments": {…}}`
	switch {
	case err != nil || name == "":
		return nil, fault.New(fault.Usage, "the name of a tool is missing").WithHint(usage)
	case stray != "": // Running the tool without it could do something other than what was meant.
		return nil, fault.New(fault.Usage, `%q is unknown here; a tool's own arguments go inside "arguments"`, stray).WithHint(usage)
	}
	tool, err := t.host.Tool(ctx, name)
	switch {
	case errors.Is(err, fault.Usage):
		return nil, suggestSearch(fault.From(err))
	case err != nil:
		return nil, err
	case onlyReadOnly && !tool.ReadOnly:
		return nil, fault.New(fault.Usage, "%s is not marked read-only, so it was not run", tool.ID).WithHint("use %s", callTool)
	case onlyReadOnly: // That may have been a cached definition.
		ctx = mcp.ReadOnly(ctx)
	}
	return t.call(ctx, tool, arguments)
}

// suggestSearch adds to the hint for an unknown tool, which is written for someone at a shell.
func suggestSearch(unknown *fault.Error) error {
	return unknown.WithHint("%s", strings.TrimSpace(unknown.Hint+"\n"+searchTools+" gives the exact names."))
}

// call is the only road to a server's tool, whether the model named it to call_tool or directly.
func (t *Toolbox) call(ctx context.Context, tool patchbay.Tool, arguments rawjson.Value) (rawjson.Value, error) {
	parsed := t.schemaOf(tool)
	arguments = parsed.Coerce(unquoted(arguments))
	warnings, err := parsed.Check(tool.ID, arguments)
	if err != nil {
		return nil, withSchema(fault.New(fault.Usage, "%s was not run: %w", tool.ID, err), tool)
	}
	result, err := t.host.Call(ctx, tool.ID, arguments)
	if jsonrpc.HasCode(err, jsonrpc.CodeInvalidParams) {
		return nil, withSchema(err, tool)
	} else if err != nil {
		return nil, err
	}
	result = t.limit(tool.ID, result, tool.MaxResultChars)
	if len(warnings) > 0 { // A server ignores a misspelt option, and the model would not know.
		result = withRemark(result, "Note on the arguments: "+strings.Join(warnings, "; "))
	}
	return result, nil
}

// unquoted undoes a model's habit of sending all the arguments as one string of JSON.
func unquoted(arguments rawjson.Value) rawjson.Value {
	if rawjson.Kind(arguments) == '"' {
		if inner := bytes.TrimSpace([]byte(rawjson.String(arguments))); len(inner) == 0 || rawjson.Valid(inner) {
			arguments = rawjson.Compact(inner)
		}
	}
	return orEmpty(arguments)
}

// withSchema lets a model repair its call in one turn.
func withSchema(err error, tool patchbay.Tool) error {
	return fault.From(err).WithHint("%s", inputOf(tool, maxShownSchema))
}

func withRemark(result rawjson.Value, remark string) rawjson.Value {
	fields := rawjson.Open(result)
	blocks := slices.Collect(rawjson.Elements(fields.Get("content")))
	return fields.With("content", rawjson.Array(append(blocks, output.TextBlock(remark)))).Bytes()
}

type parsedSchema struct {
	raw    []byte
	parsed *schema.Schema
}

func (t *Toolbox) schemaOf(tool patchbay.Tool) *schema.Schema {
	if kept, ok := t.schemas.Load(tool.ID); ok && bytes.Equal(kept.(*parsedSchema).raw, tool.InputSchema) {
		return kept.(*parsedSchema).parsed
	}
	fresh := &parsedSchema{raw: tool.InputSchema, parsed: schema.Parse(tool.InputSchema)}
	t.schemas.Store(tool.ID, fresh)
	return fresh.parsed
}
