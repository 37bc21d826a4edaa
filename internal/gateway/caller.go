package gateway

import (
	"context"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/mcpserver"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// The box has to be ticked: some clients accept a form with no fields without showing it to anyone.
const confirmationForm = `{"type":"object","properties":{"allow":{"type":"boolean","title":"Allow this call"}},"required":["allow"]}`

// caller makes the client behind a request the host's way to a person.
func (g *gateway) caller(r *mcpserver.Request) patchbay.Caller {
	caller := patchbay.Caller{Log: r.Caller.Log, Notice: g.Warn, Legacy: r.Caller.Legacy}
	if report := r.Caller.Progress; report != nil {
		caller.Progress = func(progress patchbay.Progress) { report(rawjson.Encode(progress)) }
	}
	ask := r.Caller.Elicit
	if ask == nil {
		return caller
	}
	caller.Elicit = func(ctx context.Context, server string, params rawjson.Value) (rawjson.Value, error) {
		if g.Only == "" { // The client can only say that patchbay is asking.
			fields := rawjson.Open(params)
			params = fields.With("message", rawjson.Quote(text.Line(server)+" asks: "+rawjson.String(fields.Get("message")))).Bytes()
		}
		return ask(ctx, params)
	}
	caller.Confirm = func(ctx context.Context, question string) bool {
		answer, err := ask(ctx, rawjson.Object{
			{Key: "message", Value: rawjson.Quote(question)}, {Key: "requestedSchema", Value: rawjson.Value(confirmationForm)},
		}.Bytes())
		return err == nil && rawjson.String(rawjson.Get(answer, "action")) == "accept" && rawjson.True(rawjson.Get(answer, "content", "allow"))
	}
	return caller
}
