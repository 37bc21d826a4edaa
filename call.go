package patchbay

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Call runs a tool, named as for [Host.Tool], and returns the server's result exactly. arguments is a JSON
// object, or nil for none. Its server is started if need be. Ending ctx cancels the call on the server.
//
// A call is sent at most once. If its server dies or times out, the error says that the outcome is unknown.
func (h *Host) Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	arguments, err := mcp.CheckArguments(arguments)
	if err != nil {
		return nil, err
	}
	m, tool, err := h.lookUpTool(ctx, name)
	if err != nil {
		return nil, err
	}
	// The rules rest on the definition that the running server gives, not on a cached one.
	list, err := m.upstream.Connect(ctx, h.elicits(ctx))
	if err != nil {
		return nil, err
	}
	known := tool.Name
	if tool, err = findTool(m, list, known); err != nil {
		return nil, err
	} else if tool == nil {
		return nil, fault.New(fault.Usage, "server %q no longer has a tool named %q", m.Name, known).
			WithHint("run: %s", text.Command("tools", m.Name))
	}
	if !tool.ReadOnly && mcp.IsReadOnly(ctx) {
		return nil, fault.New(fault.Usage, "%s is not marked read-only any more, so it was not run", tool.ID)
	}
	if tool.NeedsConfirm {
		if err := confirm(ctx, h.caller(ctx), tool, arguments); err != nil {
			return nil, err
		}
	}
	request := mcp.Request{
		Method: mcp.CallTool, Mirrors: tool.mirrors,
		Params: rawjson.Object{{Key: "name", Value: rawjson.Quote(tool.Name)}, {Key: "arguments", Value: arguments}},
	}
	result, err := h.send(ctx, m, request)
	if list.Mirrored && jsonrpc.HasCode(err, mcp.CodeHeaderMismatch) {
		// The server refused before running the tool, most likely because its schema has changed.
		if fresh, _ := m.upstream.Refresh(ctx, mcp.Tools, h.elicits(ctx)); fresh != nil && fresh != list {
			if tool, _ = findTool(m, fresh, known); tool != nil && !tool.NeedsConfirm && (tool.ReadOnly || !mcp.IsReadOnly(ctx)) {
				request.Mirrors = tool.mirrors
				return h.send(ctx, m, request)
			}
		}
	}
	return result, err
}

func confirm(ctx context.Context, caller *Caller, tool *toolEntry, arguments rawjson.Value) error {
	name := tool.Server + "." + tool.Name
	if caller.Confirm == nil {
		return fault.New(fault.NotAllowed, "%s needs a person's yes (%s), and there is nobody to ask", name, tool.askWhy).
			WithHint("ask the user to run it in a terminal: %s", text.Command("call", name))
	}
	shown := string(rawjson.Compact(arguments))
	if cut := text.Cut(shown, 4000); cut != shown {
		shown = fmt.Sprintf("%s (%d bytes in all)", cut, len(shown))
	}
	if !caller.Confirm(ctx, text.Printable(fmt.Sprintf("Run %s with %s?", text.Line(name), shown))) {
		return fault.New(fault.NotAllowed, "%s was not run: it needs a person's yes (%s)", name, tool.askWhy)
	}
	return nil
}

// send passes a request to a server, with the way back to its caller.
func (h *Host) send(ctx context.Context, m *member, request mcp.Request) (json.RawMessage, error) {
	caller := h.caller(ctx)
	request.Caller = &mcp.Caller{Log: caller.Log, Legacy: caller.Legacy}
	if caller.Progress != nil {
		request.Caller.Progress = func(params rawjson.Value) {
			var progress Progress
			if rawjson.Decode(params, &progress) == nil {
				caller.Progress(progress)
			}
		}
	}
	if caller.Elicit != nil {
		request.Caller.Elicit = func(ctx context.Context, params rawjson.Value) (rawjson.Value, error) {
			return caller.Elicit(ctx, m.Name, params)
		}
	}
	return m.upstream.Do(ctx, request, caller.Notice)
}
