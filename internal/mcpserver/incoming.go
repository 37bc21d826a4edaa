package mcpserver

import (
	"context"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// An incoming request is one as it arrived, with the way back to its client.
type incoming struct {
	Request
	id     rawjson.Value
	meta   rawjson.Object
	notify func(*jsonrpc.Message)
}

func newIncoming(m *jsonrpc.Message, notify func(*jsonrpc.Message)) *incoming {
	in := &incoming{Request: Request{Method: m.Method, Params: rawjson.Open(m.Params)}, id: m.ID, notify: notify}
	in.meta = rawjson.Open(in.Params.Get("_meta"))
	return in
}

func (in *incoming) version() string { return rawjson.String(in.meta.Get(mcp.MetaVersion)) }

// isModern goes by the request alone, since in that era there is nothing else to go by.
func (in *incoming) isModern() bool {
	version := in.version()
	return in.Method == mcp.Discover || version != "" && !mcp.IsLegacy(version)
}

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// reports returns a caller that passes on progress, if the request asked for it, and log messages from a level up.
func (in *incoming) reports(level string) (caller mcp.Caller) {
	if token := in.meta.Get(mcp.MetaProgressToken); token != nil {
		caller.Progress = func(params rawjson.Value) {
			in.notify(&jsonrpc.Message{Method: mcp.Progressed, Params: rawjson.Open(params).With(mcp.MetaProgressToken, token).Bytes()})
		}
	}
	if least := slices.Index(logLevels, level); least >= 0 {
		caller.Log = func(params rawjson.Value) {
			if slices.Index(logLevels, rawjson.String(rawjson.Get(params, "level"))) >= least {
				in.notify(&jsonrpc.Message{Method: mcp.Logged, Params: params})
			}
		}
	}
	return caller
}

type asker = func(ctx context.Context, params rawjson.Value) (rawjson.Value, error)

// within keeps ask to the modes of elicitation that a client has declared. It returns nil if there are none.
func within(declared rawjson.Value, ask asker) asker {
	if rawjson.Kind(declared) != '{' {
		return nil
	}
	return func(ctx context.Context, params rawjson.Value) (rawjson.Value, error) {
		urls := rawjson.Get(declared, "url") != nil
		forms := rawjson.Get(declared, "form") != nil || !urls // An empty declaration means forms.
		if isURL := rawjson.String(rawjson.Get(params, "mode")) == "url"; isURL && !urls || !isURL && !forms {
			return mcp.Dismissed, nil
		}
		return ask(ctx, params)
	}
}
