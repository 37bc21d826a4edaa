package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const fiveTools = "search_tools call_tool call_read_only_tool read_resource read_result"

func offerOf(t *testing.T, host Host, options Options) Offer {
	t.Helper()
	offer, err := New(host, options).Offer(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return offer
}

func namesOf(tools []Tool) string {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func TestOfferIsSmallWhateverTheCatalog(t *testing.T) {
	for _, size := range [][3]int{{0, 0, 0}, {1, 10_000, 0}, {2, 9, 1}, {12, 200, 3}, {40, 527, 0}, {68, 527, 20}, {2_000, 10_000, 500}} {
		host := catalog(size[0], size[1])
		for i := range size[2] {
			host.addLoggedOut(fmt.Sprintf("remote-%d", i))
		}
		offer := offerOf(t, host, Options{})
		var definitions []rawjson.Value
		for _, tool := range offer.Tools {
			definitions = append(definitions, tool.Definition)
		}
		sent := rawjson.Encode(map[string]any{"tools": definitions, "instructions": offer.Instructions})
		if length(offer.Instructions) > 2_000 || length(string(sent)) > 4_500 {
			t.Errorf("%v: %d characters of instructions, %d in all", size, length(offer.Instructions), length(string(sent)))
		}
		for i := range min(size[0], 68) {
			expect(t, offer.Instructions, fmt.Sprintf("server-%d", i))
		}
		for i := range min(size[2], 20) {
			expect(t, offer.Instructions, fmt.Sprintf("remote-%d (needs-auth)", i))
		}
	}
}

func TestInstructions(t *testing.T) {
	host := newFakeHost()
	host.addServer("wordy", "Hidden\U000E0041\u200b \x1b[31mwords.\n"+strings.Repeat("More. ", 999))
	host.addServer("unseen", "")
	host.Unavailable = append(host.Unavailable, patchbay.Unavailable{Server: "unseen", Status: patchbay.StatusIdle})
	host.addLoggedOut("linear")
	offer, err := New(host, Options{}).CachedOffer(t.Context())
	if err != nil || host.started || len(offer.Unavailable) != 1 {
		t.Errorf("started %v, unavailable %v, %v", host.started, offer.Unavailable, err)
	}
	expect(t, offer.Instructions, "- db: Query before you drop. (2 tools: query, drop)\n", "- wordy: Hidden words. "+strings.Repeat("More. ", 200),
		"- unseen\n", "ask the user", "- linear (needs-auth); fix: patchbay login linear")
}

func TestFiveToolsAreMarked(t *testing.T) {
	for _, tool := range offerOf(t, newFakeHost(), Options{}).Tools {
		expect(t, string(tool.Definition), `"anthropic/alwaysLoad":true`, `"anthropic/maxResultSizeChars":500000`)
		if readOnly := rawjson.True(rawjson.Get(tool.Definition, "annotations", "readOnlyHint")); readOnly == (tool.Name == callTool) {
			t.Errorf("%s: read-only is %v", tool.Name, readOnly)
		}
	}
}

func TestEnableToolSearch(t *testing.T) {
	const deferred, direct = fiveTools + " db__drop", "read_resource read_result db__query db__drop"
	host := newFakeHost()
	host.ToolList.Tools[1].AlwaysLoad = true
	tokens := tokensOf(host.ToolList.Tools[0])
	for _, c := range []struct {
		setting string
		window  int
		want    string
	}{
		{"", 0, deferred}, {"true", 0, deferred}, {"perhaps", 0, deferred}, {"auto:x", 0, deferred}, {"false", 1, direct}, {" FALSE", 0, direct},
		{"auto", 0, direct}, {"auto", tokens * 10, deferred}, {"auto", tokens*10 + 1, direct},
		{"auto:50", tokens * 2, deferred}, {"auto:50", tokens*2 + 1, direct}, {"auto:0", 0, deferred}, {"auto:100", 1, direct},
	} {
		offer := offerOf(t, host, Options{Env: []string{"ENABLE_TOOL_SEARCH=" + c.setting}, ContextWindow: c.window})
		if got := namesOf(offer.Tools); got != c.want {
			t.Errorf("%q of %d: got %s", c.setting, c.window, got)
		}
	}
}

func TestListedToolsAreRepairedAndNoneIsDropped(t *testing.T) {
	host := &fakeHost{}
	const union = `{"anyOf":[{"properties":{"id":{"maximum":9007199254740993}},"required":["id"]},{"properties":{"url":true},"required":["url"]}]}`
	host.addTool("s", "union", strings.Repeat("é", 5_000), union).Definition =
		[]byte(`{"name":"union","title":"U","outputSchema":{},"annotations":{"destructiveHint":true},"_meta":{"own":1}}`)
	host.addTool("s", "bare", "", "")
	toolbox := New(host, Options{Env: []string{"ENABLE_TOOL_SEARCH=false"}})
	offer, _ := toolbox.Offer(t.Context())
	if got := namesOf(offer.Tools[2:]); got != "s__union s__bare" || length(offer.Tools[2].Description) != 2_048 {
		t.Fatalf("got %s, described in %d characters", got, length(offer.Tools[2].Description))
	}
	expect(t, string(offer.Tools[2].Definition), `{"name":"s__union","title":"U"`, `"destructiveHint":true`, `"own":1`, `"type":"object"`,
		"9007199254740993", "one of these groups", "!anyOf", "!outputSchema", "!alwaysLoad")
	expect(t, string(offer.Tools[3].Definition), `"inputSchema":{"type":"object"`)
	expect(t, say(t, toolbox, searchTools, `{"query":"select:s__union"}`), union, strings.Repeat("é", 5_000))
}

func TestCost(t *testing.T) {
	host := newFakeHost()
	host.ToolList.Tools[1].AlwaysLoad = true
	host.addTool("big", "one", strings.Repeat("x", 2_000), `{}`)
	offer := offerOf(t, host, Options{ContextWindow: 1_000})
	cost := offer.Cost()
	drop := text.Tokens(`{"name":"db__drop","description":"Drop a table","input_schema":{"type":"object","properties":{}}}`)
	big, db := cost.Servers[0], cost.Servers[1]
	if cost.Window != 1_000 || cost.UpFront != cost.Own+drop || db.UpFront != drop || db.Tools != 2 ||
		big.Deferred != 514 || cost.Deferred != big.Deferred+db.Deferred || cost.Tools[0].Name != "one" {
		t.Errorf("got %+v", cost)
	}
}

func BenchmarkOffer(b *testing.B) {
	toolbox := New(catalog(20, 1_000), Options{})
	for b.Loop() {
		_, _ = toolbox.Offer(b.Context())
	}
}
