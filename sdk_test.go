package patchbay

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The official Go SDK is the independent peer, in both eras.

func init() {
	roles["sdk"] = func() { _ = sdkServer(os.Args[1]).Run(context.Background(), &sdk.StdioTransport{}) }
}

func sdkServer(version string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "sdk", Version: "1"}, &sdk.ServerOptions{
		Instructions: "From the SDK.", PageSize: 2, SupportedProtocolVersions: []string{version},
		SubscribeHandler:   func(context.Context, *sdk.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *sdk.UnsubscribeRequest) error { return nil },
	})
	say := func(words string) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: words}}}, nil
	}
	add := func(name, properties string, handler sdk.ToolHandler) {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object","properties":{` + properties + `}}`)}, handler)
	}
	echo := func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return say(string(r.Params.Arguments))
	}
	add("args", `"region":{"type":"string","x-mcp-header":"Region"}`, echo)
	add("progress", "", func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		_ = r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 0.5})
		return say("done")
	})
	add("ask", "", func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if answer, ok := r.Params.InputResponses["who"].(*sdk.ElicitResult); ok {
			return say(answer.Action + " " + r.Params.RequestState)
		}
		question := &sdk.ElicitParams{Message: "Who?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)}
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"who": question}, RequestState: "kept"}, nil
	})
	add("touch", "", func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		add("grown", "", echo)
		_ = server.ResourceUpdated(ctx, &sdk.ResourceUpdatedNotificationParams{URI: "note://a"})
		return say("touched")
	})
	server.AddResource(&sdk.Resource{URI: "note://a", Name: "a"}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{Text: "the note"}}}, nil
	})
	return server
}

func sdkEntry(t *testing.T, transport, version string) entry {
	if transport == "stdio" {
		return playing("sdk", version)
	}
	server := sdkServer(version)
	get := func(*http.Request) *sdk.Server { return server }
	var handler http.Handler = sdk.NewStreamableHTTPHandler(get, &sdk.StreamableHTTPOptions{Stateless: version == "2026-07-28"})
	if transport == "sse" {
		handler = sdk.NewSSEHandler(get, nil)
	}
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return entry{"type": transport, "url": web.URL}
}

func TestAgainstTheOfficialSDK(t *testing.T) {
	for _, peer := range []string{
		"stdio 2026-07-28", "stdio 2025-11-25", "stdio 2025-03-26", "http 2026-07-28", "http 2025-11-25", "http 2025-06-18", "sse 2024-11-05",
	} {
		t.Run(peer, func(t *testing.T) {
			transport, version, _ := strings.Cut(peer, " ")
			w := newWorld(t, map[string]entry{"s": sdkEntry(t, transport, version)})
			var progress Progress
			w.Caller.Progress = func(p Progress) { progress = p }
			w.Caller.Elicit = func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
				return json.RawMessage(`{"action":"decline"}`), nil
			}
			host := w.open()
			w.equal(ids(w.tools(host, Filter{}).Tools), []string{"s__args", "s__ask", "s__progress", "s__touch"})
			const arguments = `{"region":" São Paulo\n","n":9007199254740993}`
			w.equal(w.call(host, "s.args", arguments), arguments)
			w.equal(w.call(host, "s.progress", ""), "done")
			w.equal(progress.Done, 0.5)
			w.equal(w.call(host, "s.ask", ""), "decline kept")
			note, err := host.Read(t.Context(), "s", "note://a")
			w.must(err)
			w.equal(strings.Contains(string(note), "the note"), true)

			lists, updates := host.Watch(t.Context()), host.Watch(t.Context())
			w.must(host.Subscribe(t.Context(), "s", "note://a"))
			w.call(host, "s.touch", "")
			await(updates, Event{Kind: EventResource, Server: "s", URI: "note://a"})
			await(lists, Event{Kind: EventTools, Server: "s"})
			w.equal(len(w.tools(host, Filter{Cached: true}).Tools), 5)

			w.must(host.Close())
			cached, _ := filepath.Glob(filepath.Join(w.CacheDir, "lists", "*"))
			data, err := os.ReadFile(cached[0])
			w.must(err)
			w.equal(strings.Contains(string(data), `"protocol":"`+version+`"`), true)
		})
	}
}
