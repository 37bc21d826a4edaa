// Package agent puts the servers of a [patchbay.Host] before a model, in a few thousand characters
// however many tools they have.
//
// A [Toolbox] offers five tools: search_tools, call_tool, call_read_only_tool, read_resource and
// read_result. With any model API, send what [Toolbox.Offer] returns and hand each of the model's
// calls to [Toolbox.Call]:
//
//	toolbox := agent.New(host, agent.Options{Env: host.Env(), CacheDir: options.CacheDir})
//	offer, err := toolbox.Offer(ctx) // offer.Instructions and offer.Tools go into the request
//	result, err := toolbox.Call(ctx, name, arguments)
//
// [Toolbox.Expand] attaches the resources that a user mentions as @server:uri.
// For Anthropic's Messages API, [Toolbox.Messages] does all of this in that API's own shapes.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mention"
	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Host is what a Toolbox needs of a [patchbay.Host]. The methods are described there.
type Host interface {
	Servers(ctx context.Context) (patchbay.Listing, error)
	Tools(ctx context.Context, filter patchbay.Filter) (patchbay.ToolList, error)
	Tool(ctx context.Context, name string) (patchbay.Tool, error)
	Search(ctx context.Context, query patchbay.Query) (patchbay.ToolList, error)
	Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error)
	Resources(ctx context.Context, filter patchbay.Filter) (patchbay.ResourceList, error)
	Read(ctx context.Context, server, uri string) (json.RawMessage, error)
}

// DefaultContextWindow is the size of a model's context, in tokens, unless [Options] gives another.
const DefaultContextWindow = 200_000

// Options configures a Toolbox. The zero value is usable.
type Options struct {
	// Env is NAME=value pairs, read for ENABLE_TOOL_SEARCH, MAX_MCP_OUTPUT_TOKENS and ANTHROPIC_BASE_URL.
	Env []string

	// CacheDir is where results over the limit are saved. Without it they are held in memory.
	CacheDir string

	// ContextWindow is what ENABLE_TOOL_SEARCH=auto takes its share of, in tokens.
	ContextWindow int

	// Warn receives remarks for the user, such as that a tool's result was large.
	Warn func(remark string)
}

// Toolbox is a host as a model sees it. It is safe for concurrent use.
type Toolbox struct {
	host      Host
	env       environ.Env
	window    int
	maxTokens int
	warn      func(string)
	saved     *output.Store

	schemas sync.Map // of *parsedSchema by tool ID, for the tools that have been called
	warned  sync.Map // the tools whose large results have been remarked on
}

// New returns a toolbox for host. It starts nothing.
func New(host Host, options Options) *Toolbox {
	return &Toolbox{
		host:      host,
		env:       options.Env,
		window:    cmp.Or(max(options.ContextWindow, 0), DefaultContextWindow),
		maxTokens: output.MaxTokens(options.Env),
		warn:      options.Warn,
		saved:     output.NewStore(options.CacheDir).HoldInMemory(),
	}
}

// Call runs one of the five tools, or a server's tool by the name under which it is listed, and returns
// an MCP tool result within the output limit. A failure that the model should read, such as bad arguments
// or a server that needs login, is a result with isError set.
//
// The error is a [patchbay.ErrUsage] if there is no tool of that name, or else that of ctx.
func (t *Toolbox) Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	result, err := t.callOwn(ctx, name, arguments)
	if errors.Is(err, errNotOwn) {
		var tool patchbay.Tool
		if tool, err = t.host.Tool(ctx, name); errors.Is(err, fault.Usage) {
			return nil, err
		} else if err == nil {
			result, err = t.call(ctx, tool, arguments)
		}
	}
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return t.limit(name, ErrorResult(err), 0), nil
}

// ErrorResult returns a tool result that tells a model of err and of what can be done about it.
func ErrorResult(err error) json.RawMessage {
	return rawjson.Open(textResult(Explain(err))).With("isError", rawjson.Value("true")).Bytes()
}

// Explain returns the text of [ErrorResult].
func Explain(err error) string {
	failure := fault.From(err)
	message := failure.Message
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Data != nil { // It may hold a URL for the user.
		message += "\n" + text.Cut(string(rawjson.Compact(refusal.Data)), maxDescription)
	}
	switch {
	case failure.Kind == fault.NeedsAuth || failure.Kind == fault.NotAllowed:
		message += "\n" + askTheUser(failure.Hint)
	case failure.Hint != "":
		message += "\n" + failure.Hint
	}
	return message
}

// Expand returns a user's message as MCP content, {"content": […]}: the text, and then each resource
// that it mentions as @server:uri, within the output limit. It fails if one of them cannot be read.
func (t *Toolbox) Expand(ctx context.Context, message string) (json.RawMessage, error) {
	attachments, err := mention.Fetch(ctx, t.host, message)
	if err != nil {
		return nil, err
	}
	return mention.Attach(message, attachments, func(resource rawjson.Value) rawjson.Value {
		return t.limit(readResource, resource, 0)
	}), nil
}

// limit applies the output limit. It warns once for each tool, so that its later results need no parsing.
func (t *Toolbox) limit(tool string, result rawjson.Value, toolChars int) rawjson.Value {
	result, err := t.saved.Limit(result, output.Limit{Tokens: t.maxTokens, ToolChars: toolChars, Reader: readResult})
	if t.warn == nil {
		return result
	}
	if err != nil {
		t.warn(text.Line(tool + ": " + err.Error()))
	} else if _, warned := t.warned.Load(tool); !warned {
		if warning := output.Warning(result); warning != "" {
			t.warned.Store(tool, true)
			t.warn(text.Line(tool + ": " + warning))
		}
	}
	return result
}

func textResult(message string) rawjson.Value { return output.Result(output.TextBlock(message)) }
