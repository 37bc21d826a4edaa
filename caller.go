package patchbay

import (
	"context"
	"encoding/json"
)

// Caller is the way back to the person behind a request. A missing callback means no.
// Callbacks may run at the same time as each other.
type Caller struct {
	// Progress receives a server's reports on a running request. It must return quickly.
	Progress func(Progress)

	// Log receives the params of each log message that a server sends while the request runs.
	Log func(params json.RawMessage)

	// Elicit puts a server's question to the person. It takes the params of an elicitation/create
	// request and returns the result, such as {"action": "accept", "content": {…}}.
	Elicit func(ctx context.Context, server string, params json.RawMessage) (json.RawMessage, error)

	// Confirm asks whether a tool that needs a person's yes may run.
	Confirm func(ctx context.Context, question string) bool

	// Notice receives remarks, such as that a server was restarted and lost its state.
	Notice func(remark string)

	// Legacy has structured content that is no object returned as {"result": …}, for a caller that
	// passes results on in a revision of the protocol before 2026-07-28.
	Legacy bool
}

// Progress is one report on a running request. Total is zero if the server does not know it.
type Progress struct {
	Done    float64 `json:"progress"`
	Total   float64 `json:"total,omitzero"`
	Message string  `json:"message,omitzero"`
}

type callerKey struct{}

// WithCaller returns a context whose requests are answered by caller in place of [Options.Caller].
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, &caller)
}

// CallerFrom returns the caller that [WithCaller] put in ctx, or nil.
func CallerFrom(ctx context.Context) *Caller {
	caller, _ := ctx.Value(callerKey{}).(*Caller)
	return caller
}
