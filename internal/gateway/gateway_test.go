package gateway_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

var fiveTools = []string{"search_tools", "call_tool", "call_read_only_tool", "read_resource", "read_result"}

func TestSearchCallAndReadALargeResult(t *testing.T) {
	onEveryRoad(t, func(w *world) {
		s := w.connect()
		w.equal(s.toolNames(), fiveTools)
		w.has(s.text(callOf("search_tools", `{"query":"count the calls"}`)), "s__counter")
		w.equal(s.text(through("s__args", `{"i":9007199254740993}`)), `{"i":9007199254740993}`)
		w.has(s.text(through("s__refuse", `{}`)), "error: ", "not today", `{"n":9007199254740993}`)
		id := regexp.MustCompile(`id: (\S+)`).FindStringSubmatch(s.text(through("s__blob", `{"n":300003}`)))[1]
		w.has(s.text(callOf("read_result", `{"id":"`+id+`","offset":299990}`)), "0123456789012")
	})
}

func TestProgressAndCancellationReachTheOtherEnd(t *testing.T) {
	onEveryRoad(t, func(w *world) {
		var reports <-chan *sdk.ProgressNotificationClientRequest
		w.client.ProgressNotificationHandler, reports = sending[*sdk.ProgressNotificationClientRequest]()
		s := w.connect()
		params := through("s__hang", `{}`)
		params.SetProgressToken("mine")
		ctx, cancel := context.WithCancel(w.Context())
		go func() { _, _ = s.CallTool(ctx, params) }()
		report := (<-reports).Params
		w.equal([]any{report.ProgressToken, report.Message}, []any{"mine", "step 1"})
		cancel()
		w.equal(s.text(through("s__cancellations", `{"await":1}`)), "1")
	})
}

func TestAServersQuestionReachesTheClientAndTheCallRunsOnce(t *testing.T) {
	onEveryRoad(t, func(w *world) {
		w.client.ElicitationHandler = func(_ context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: object{"name": r.Params.Message}}, nil
		}
		s := w.connect()
		w.has(s.text(through("s__ask", `{}`)), `"name":"s asks: Who is there?"`)
		w.equal(w.recorded("call ask"), 1)
		w.equal(s.text(through("s__ask", `{"params":{"mode":"url","url":"https://example.com","message":"Go"}}`)), `{"action":"cancel"}`)
	})
}

func TestElicitationIsOfferedToServersOnlyIfTheClientHasIt(t *testing.T) {
	onEveryRoad(t, func(w *world) {
		w.equal(w.connect().text(through("s__process", `{"what":"capabilities"}`)), `{"roots":{}}`)
	})
}

func TestAPersonsYesIsNeededAlsoForAToolThatIsListedDirectly(t *testing.T) {
	onEveryRoad(t, func(w *world) {
		w.options.Env = []string{"ENABLE_TOOL_SEARCH=false"}
		w.has(w.connect().text(callOf("s__guarded", `{}`)), "error: ", "nobody to ask")

		answers := make(chan *sdk.ElicitResult, 3)
		answers <- &sdk.ElicitResult{Action: "decline"}
		answers <- &sdk.ElicitResult{Action: "accept", Content: object{"allow": false}}
		answers <- &sdk.ElicitResult{Action: "accept", Content: object{"allow": true}}
		w.client.ElicitationHandler = func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) { return <-answers, nil }
		s := w.connect()
		w.equal(slices.Contains(s.toolNames(), "s__guarded"), true)
		w.has(s.text(callOf("s__guarded", `{}`)), "was not run")
		w.has(s.text(callOf("s__guarded", `{}`)), "was not run")
		w.equal(w.recorded("call guarded"), 0)
		w.equal(s.text(callOf("s__guarded", `{}`)), "{}")
	})
}

func TestChangesOfServersAndOfTheConfigurationAreAnnounced(t *testing.T) {
	onEveryRoad(t, func(w *world) {
		w.options.Env = []string{"ENABLE_TOOL_SEARCH=false"}
		var changes <-chan *sdk.ToolListChangedRequest
		w.client.ToolListChangedHandler, changes = sending[*sdk.ToolListChangedRequest]()
		s := w.connect()
		awaitTool := func(name string) {
			for <-changes; !slices.Contains(s.toolNames(), name); {
				<-changes
			}
		}
		s.toolNames()
		s.text(callOf("s__grow", `{"name":"new"}`))
		awaitTool("s__new")
		w.configure(object{"t": testServer()})
		awaitTool("t__echo")
		_, err := s.CallTool(w.Context(), callOf("s__echo", `{"text":"x"}`))
		w.has(err.Error(), `no server is named "s"`)
	})
}

func TestResourcesKeepTheirURIsUnlessTheyClash(t *testing.T) {
	onEveryRoad(t, func(w *world) {
		var updates <-chan *sdk.ResourceUpdatedNotificationRequest
		w.client.ResourceUpdatedHandler, updates = sending[*sdk.ResourceUpdatedNotificationRequest]()
		s := w.connect()
		w.equal(s.text(callOf("read_resource", `{"uri":"note://pages/6"}`)), "This is page 6.")
		read := func(uri string) string {
			result, err := s.ReadResource(w.Context(), &sdk.ReadResourceParams{URI: uri})
			if err != nil {
				return err.Error()
			}
			return result.Contents[0].Text
		}
		w.equal(read("note://welcome"), "Hello there.")
		w.equal(read("note://pages/7"), "This is page 7.")
		w.has(read("other://x"), "patchbay:/SERVER/other://x")

		w.configure(object{"s": testServer(), "t u": testServer()})
		w.equal(read("patchbay:/t%20u/note://pages/8"), "This is page 8.")
		s.text(callOf("read_resource", `{}`)) // This waits for both lists.
		list, err := s.ListResources(w.Context(), nil)
		w.must(err)
		w.has(string(rawjson.Encode(list.Resources)), `"patchbay:/s/note://logo"`, `"patchbay:/t%20u/note://logo"`)
		w.has(read("note://pages/9"), "could be a resource of any of: s, t u")

		w.must(s.Subscribe(w.Context(), &sdk.SubscribeParams{URI: "patchbay:/s/note://welcome"}))
		if w.road != "http "+mcp.NewestLegacy { // There the one update may come before the client has opened its stream.
			w.equal((<-updates).Params.URI, "patchbay:/s/note://welcome")
		}
	})
}

func TestASubscriptionCoversPartsAndOutlastsAnEdit(t *testing.T) {
	for _, road := range []string{"stdio " + mcp.Modern, "stdio " + mcp.NewestLegacy} {
		w := newWorld(t, road)
		var updates <-chan *sdk.ResourceUpdatedNotificationRequest
		w.client.ResourceUpdatedHandler, updates = sending[*sdk.ResourceUpdatedNotificationRequest]()
		s := w.connect()
		w.must(s.Subscribe(w.Context(), &sdk.SubscribeParams{URI: "patchbay:/s/note://pages/"}))
		w.equal((<-updates).Params.URI, "patchbay:/s/note://pages/1")
		w.configure(object{"s": testServer("-instructions=Edited.")})
		w.equal((<-updates).Params.URI, "patchbay:/s/note://pages/1")
	}
}

func TestPromptsAndCompletion(t *testing.T) {
	onEveryRoad(t, func(w *world) {
		s := w.connect()
		filled, err := s.GetPrompt(w.Context(), &sdk.GetPromptParams{Name: "s__greet", Arguments: map[string]string{"who": "Ada"}})
		w.must(err)
		w.equal(filled.Messages[0].Content.(*sdk.TextContent).Text, "Greet Ada")
		list, err := s.ListPrompts(w.Context(), nil)
		w.must(err)
		w.equal(list.Prompts[0].Name, "s__greet")
		for _, ref := range []*sdk.CompleteReference{{Type: "ref/prompt", Name: "s__greet"}, {Type: "ref/resource", URI: "note://pages/{number}"}} {
			completed, err := s.Complete(w.Context(), &sdk.CompleteParams{Ref: ref, Argument: sdk.CompleteParamsArgument{Name: "who"}})
			w.must(err)
			w.equal(completed.Completion.Values, []string{"Ada", "Alan"})
		}
	})
}

func TestOnlyRelaysOneServerAsItIs(t *testing.T) {
	onEveryRoad(t, func(w *world) {
		entry := testServer("-instructions=Be kind.", "-only-tools")
		entry["disabledTools"] = []string{"crash"}
		w.configure(object{"s": entry, "s.t": testServer()})
		w.options.Only = "s"
		s := w.connect()
		greeting := s.InitializeResult()
		w.equal([]any{greeting.Instructions, greeting.Capabilities.Prompts == nil}, []any{"Be kind.", true})
		w.equal([]bool{slices.Contains(s.toolNames(), "echo"), slices.Contains(s.toolNames(), "crash")}, []bool{true, false})
		w.equal(len(s.text(callOf("blob", `{"n":300000}`))), 300000)
		w.has(s.text(callOf("crash", `{}`)), "error: ", "denied")

		_, err := s.CallTool(w.Context(), callOf("refuse", `{}`))
		refusal, _ := errors.AsType[*jsonrpc.Error](err)
		w.equal([]any{refusal.Code, refusal.Message, refusal.Data}, []any{4711, "not today", rawjson.Value(`{"n":9007199254740993}`)})
		_, err = s.CallTool(w.Context(), callOf("t.counter", `{}`))
		w.has(err.Error(), `no tool is named "t.counter"`)
	})
}

func TestAModernServersArrayReachesALegacyClientAsAnObject(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "modern", Version: "1"}, nil)
	server.AddTool(&sdk.Tool{Name: "rows", InputSchema: object{"type": "object"}, OutputSchema: object{"type": "array"}},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{StructuredContent: []int{1}}, nil
		})
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(web.Close)
	onEveryRoad(t, func(w *world) {
		w.configure(object{"s": object{"type": "http", "url": web.URL}})
		w.options.Only = "s"
		s := w.connect()
		list, err := s.ListTools(w.Context(), nil)
		w.must(err)
		result, err := s.CallTool(w.Context(), callOf("rows", `{}`))
		w.must(err)
		want := []any{object{"type": "array"}, []int{1}}
		if strings.HasSuffix(w.road, mcp.NewestLegacy) {
			want = []any{nil, object{"result": []int{1}}}
		}
		w.equal([]any{list.Tools[0].OutputSchema, result.StructuredContent}, want)
	})
}

func TestAnEntryThatCannotBeLoadedIsNamed(t *testing.T) {
	w := newWorld(t, "stdio "+mcp.NewestLegacy)
	user := filepath.Join(w.dir, "home", ".claude.json")
	w.must(os.Mkdir(filepath.Dir(user), 0o700))
	w.must(os.WriteFile(user, []byte(`{"mcpServers": {"typo": {"url": "http://127.0.0.1:1"}}}`), 0o600))
	w.must(os.WriteFile(filepath.Join(w.dir, ".mcp.json"), []byte(`{"mcpServers": {`), 0o600))
	s := w.connect()
	for _, said := range []string{s.InitializeResult().Instructions, s.text(callOf("search_tools", `{"query":"zebra"}`))} {
		w.has(said, "typo (failed)", `add "type"`, ".mcp.json (failed)")
	}
}

func TestAHungServerHoldsUpNothingAndAKnownOneIsNotStarted(t *testing.T) {
	w := newWorld(t, "stdio "+mcp.NewestLegacy)
	host := w.host()
	_, err := host.Tools(w.Context(), patchbay.Filter{})
	w.must(errors.Join(err, host.Close()))
	s := w.connect()
	w.has(s.InitializeResult().Instructions, "echo")
	w.has(s.text(callOf("search_tools", `{"query":"echo"}`)), "s__echo")
	w.equal(w.recorded("start"), 1)

	w.configure(object{"s": testServer(), "hung": testServer("-mute")})
	s = w.connect()
	w.equal(s.toolNames(), fiveTools)
	w.equal(s.text(through("s__echo", `{"text":"here"}`)), "here")
}

func TestAToolThatWasReadOnlyWhenLastSeenIsNotRunAsSuch(t *testing.T) {
	w := newWorld(t, "stdio "+mcp.NewestLegacy)
	mark := func(readOnly bool) {
		tool := object{"name": "tidy", "inputSchema": object{"type": "object"}, "annotations": object{"readOnlyHint": readOnly}}
		w.must(os.WriteFile(filepath.Join(w.dir, "tools.json"), rawjson.Encode([]object{tool}), 0o600))
	}
	mark(true)
	w.configure(object{"s": testServer("-tools-file=tools.json")})
	host := w.host()
	_, err := host.Tools(w.Context(), patchbay.Filter{})
	w.must(errors.Join(err, host.Close()))
	mark(false)
	w.has(w.connect().text(callOf("call_read_only_tool", `{"name":"s__tidy"}`)), "error: ", "not marked read-only")
	w.equal(w.recorded("call"), 0)
}

func TestALongListComesInPages(t *testing.T) {
	w := newWorld(t, "stdio "+mcp.NewestLegacy)
	var tools []object
	for _, name := range []string{"a", "b", "c"} {
		tools = append(tools, object{"name": name, "description": strings.Repeat("x", 3<<20), "inputSchema": object{"type": "object"}})
	}
	w.must(os.WriteFile(filepath.Join(w.dir, "tools.json"), rawjson.Encode(tools), 0o600))
	w.configure(object{"s": testServer("-tools-file=tools.json")})
	w.options.Only = "s"
	s := w.connect()
	first, err := s.ListTools(w.Context(), nil)
	w.must(err)
	w.equal(len(first.Tools), 2)
	w.equal(s.toolNames(), []string{"a", "b", "c"})
	_, err = s.ListTools(w.Context(), &sdk.ListToolsParams{Cursor: "4"})
	w.has(err.Error(), "cursor")
}
