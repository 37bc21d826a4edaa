package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A fakeHost has lists that a test writes, and answers every call with result or err.
type fakeHost struct {
	patchbay.Listing
	patchbay.ToolList
	resources []patchbay.Resource

	result rawjson.Value
	err    error

	calls   []string
	started bool
}

func newFakeHost() *fakeHost {
	h := &fakeHost{result: textResult("done")}
	h.addServer("db", "Query before you drop.")
	h.addTool("db", "query", "Run SQL", `{"type":"object","properties":{"sql":{"type":"string"},"rows":{"type":"integer"}},"required":["sql"]}`).ReadOnly = true
	h.addTool("db", "drop", "Drop a table", `{"type":"object","properties":{}}`)
	h.resources = []patchbay.Resource{{Server: "db", URI: "pg://schema"}, {Server: "db", URI: "pg://tables/{name}", Template: true}}
	return h
}

// catalog makes a host whose tools are spread over its servers, all with long texts.
func catalog(servers, tools int) *fakeHost {
	h := &fakeHost{}
	words := strings.Repeat(`Run a "thing" 語. `, 300)
	for i := range servers {
		h.addServer(fmt.Sprintf("server-%d", i), words)
	}
	for i := range tools {
		h.addTool(fmt.Sprintf("server-%d", i%servers), fmt.Sprintf("tool_%d", i), words,
			`{"type":"object","properties":{"a":{"type":"string","description":"`+strings.Repeat("x", i%7*900)+`"}}}`)
	}
	return h
}

func (h *fakeHost) addServer(name, instructions string) {
	h.Listing.Servers = append(h.Listing.Servers, patchbay.Server{Name: name, Status: patchbay.StatusIdle, Instructions: instructions})
}

func (h *fakeHost) addLoggedOut(name string) {
	h.Listing.Servers = append(h.Listing.Servers, patchbay.Server{Name: name, Status: patchbay.StatusNeedsAuth})
	h.Unavailable = append(h.Unavailable, patchbay.Unavailable{Server: name, Status: patchbay.StatusNeedsAuth, Hint: "patchbay login " + name})
}

func (h *fakeHost) addTool(server, name, description, inputSchema string) *patchbay.Tool {
	h.ToolList.Tools = append(h.ToolList.Tools, patchbay.Tool{
		Server: server, Name: name, ID: server + "__" + name, Description: description, InputSchema: []byte(inputSchema),
	})
	return &h.ToolList.Tools[len(h.ToolList.Tools)-1]
}

func (h *fakeHost) Servers(context.Context) (patchbay.Listing, error) { return h.Listing, nil }

func (h *fakeHost) where(keep func(patchbay.Tool) bool) patchbay.ToolList {
	list := h.ToolList
	list.Tools = slices.DeleteFunc(slices.Clone(list.Tools), func(tool patchbay.Tool) bool { return !keep(tool) })
	return list
}

func (h *fakeHost) Tools(_ context.Context, filter patchbay.Filter) (patchbay.ToolList, error) {
	h.started = h.started || !filter.Cached
	return h.where(func(tool patchbay.Tool) bool { return filter.Server == "" || filter.Server == tool.Server }), nil
}

func (h *fakeHost) Tool(_ context.Context, name string) (patchbay.Tool, error) {
	for _, tool := range h.ToolList.Tools {
		if tool.ID == name {
			return tool, nil
		}
	}
	return patchbay.Tool{}, fault.New(fault.Usage, "no tool is named %q", name)
}

func (h *fakeHost) Search(_ context.Context, query patchbay.Query) (patchbay.ToolList, error) {
	if names, ok := strings.CutPrefix(query.Text, "select:"); ok {
		list := h.where(func(tool patchbay.Tool) bool { return slices.Contains(strings.Split(names, ","), tool.ID) })
		list.Unknown = slices.DeleteFunc(strings.Split(names, ","), func(name string) bool {
			return slices.ContainsFunc(list.Tools, func(tool patchbay.Tool) bool { return tool.ID == name })
		})
		return list, nil
	}
	list := h.where(func(tool patchbay.Tool) bool { return strings.Contains(tool.Description, query.Text) })
	list.Tools = list.Tools[:min(len(list.Tools), query.Limit)]
	return list, nil
}

func (h *fakeHost) Call(_ context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	h.calls = append(h.calls, name+" "+string(arguments))
	return h.result, h.err
}

func (h *fakeHost) Resources(context.Context, patchbay.Filter) (patchbay.ResourceList, error) {
	return patchbay.ResourceList{Resources: h.resources, Unavailable: h.Unavailable}, nil
}

func (h *fakeHost) Read(_ context.Context, _, uri string) (json.RawMessage, error) {
	content := "content of " + uri
	if uri == "pg://dump" {
		content = strings.Repeat("row\n", 50_000)
	}
	return rawjson.Encode(map[string]any{"contents": []any{map[string]string{"uri": uri, "text": content}}}), h.err
}

// say makes a call and returns its text, which starts with "error: " if the result is marked as one.
func say(t *testing.T, toolbox *Toolbox, name, arguments string) string {
	t.Helper()
	result, err := toolbox.Call(t.Context(), name, []byte(arguments))
	if err != nil || !rawjson.Valid(result) {
		t.Fatalf("%s %s: %s, %v", name, arguments, result, err)
	}
	reply, _ := output.NewStore("").Render(result)
	if rawjson.True(rawjson.Get(result, "isError")) {
		return "error: " + reply
	}
	return reply
}

// expect checks that got holds each of the texts, and none of those that start with "!".
func expect(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, want := range texts {
		if text, absent := strings.CutPrefix(want, "!"); strings.Contains(got, text) == absent {
			t.Errorf("want %.100q in:\n%.1500s", want, got)
		}
	}
}
