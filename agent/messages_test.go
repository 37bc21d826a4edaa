package agent

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func conversation(t *testing.T, host Host, model, baseURL string, env ...string) *Messages {
	t.Helper()
	m, err := New(host, Options{Env: env, CacheDir: t.TempDir()}).Messages(t.Context(), model, baseURL)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// answer returns the user's content for a reply that uses tools, given as pairs of name and input.
func answer(t *testing.T, m *Messages, stopReason string, uses ...string) string {
	t.Helper()
	blocks := []string{`{"type":"text","text":"Let me see."}`}
	for i := 0; i < len(uses); i += 2 {
		blocks = append(blocks, `{"type":"tool_use","id":"u","name":"`+uses[i]+`","input":`+uses[i+1]+`}`)
	}
	content, err := m.Answer(t.Context(), []byte(`{"stop_reason":"`+stopReason+`","content":[`+strings.Join(blocks, ",")+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	return string(rawjson.Array(content))
}

func TestWhichModelsHaveToolSearch(t *testing.T) {
	for model, want := range map[string]bool{
		"claude-sonnet-4-5": true, "claude-haiku-4-5-20251001": true, "claude-opus-4-6[1m]": true, "claude-opus-5": true,
		"us.anthropic.claude-opus-4-5-20251101-v1:0": true, "claude-opus-4-5@20251101": true,
		"claude-sonnet-4-20250514": false, "claude-opus-4-1": false, "claude-3-7-sonnet-latest": false, "gpt-5": false, "": false,
	} {
		if got := conversation(t, newFakeHost(), model, "").Native; got != want {
			t.Errorf("%s: got %v", model, got)
		}
	}
}

func TestNativeFormNeedsAnAPIThatTakesIt(t *testing.T) {
	const proxy = "https://api.anthropic.com.example.net"
	for _, c := range []struct {
		baseURL, env    string
		tools, deferred int
	}{
		{"https://api.anthropic.com/", "", 7, 2},
		{proxy, "", 5, 0},
		{"", "ANTHROPIC_BASE_URL=" + proxy, 5, 0},
		{proxy, "ENABLE_TOOL_SEARCH=true", 7, 2},
		{"", "ENABLE_TOOL_SEARCH=false", 4, 0},
	} {
		m := conversation(t, newFakeHost(), "claude-sonnet-4-5", c.baseURL, c.env)
		if deferred := strings.Count(string(rawjson.Array(m.Tools)), `"defer_loading":true`); len(m.Tools) != c.tools || deferred != c.deferred {
			t.Errorf("%+v: %d tools, %d deferred", c, len(m.Tools), deferred)
		}
	}
	if m := conversation(t, catalog(1, maxDeferred+1), "claude-sonnet-4-5", ""); len(m.Tools) != 5 {
		t.Errorf("%d tools are sent, which is more than the API takes", len(m.Tools))
	}
}

func TestNativeSearchAnswersWithReferencesAlone(t *testing.T) {
	host := newFakeHost()
	host.addLoggedOut("linear")
	m := conversation(t, host, "claude-sonnet-4-5", "")
	expect(t, answer(t, m, "tool_use", searchTools, `{"query":"SQL"}`, "db__drop", `{}`),
		`[{"type":"tool_result","tool_use_id":"u","content":[{"type":"tool_reference","tool_name":"db__query"}]},`+
			`{"type":"tool_result","tool_use_id":"u","content":[{"type":"text","text":"done"}]},{"type":"text","text":"Unavailable`)
	expect(t, answer(t, m, "tool_use", searchTools, `{"query":"zebra"}`), "No tool matches", "!tool_reference")

	host.addTool("linear", "late", "More SQL", `{}`)
	expect(t, answer(t, m, "tool_use", searchTools, `{"query":"SQL"}`), "## linear__late", "!tool_reference")
}

func TestAnswer(t *testing.T) {
	host := newFakeHost()
	m := conversation(t, host, "older", "")
	if got := answer(t, m, "end_turn"); got != "[]" {
		t.Errorf("got %s", got)
	}
	expect(t, answer(t, m, "tool_use", searchTools, `{"query":"SQL"}`), "## db__query", "!tool_reference")
	expect(t, answer(t, m, "tool_use", "invented", `{}`), `"is_error":true`, "invented")
	if expect(t, answer(t, m, "max_tokens", "db__drop", `{}`), `"is_error":true`); host.calls != nil {
		t.Errorf("a call that was cut off ran: %q", host.calls)
	}
	host.result = textResult(" ")
	expect(t, answer(t, m, "tool_use", "db__drop", `{}`), `"content":[{"type":"text","text":"(no output)"}]`)
}

func TestOnlyImagesThatTheAPITakesAreSent(t *testing.T) {
	picture := func(height int) []byte {
		var file bytes.Buffer
		if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 1, height))); err != nil {
			t.Fatal(err)
		}
		return file.Bytes()
	}
	host := newFakeHost()
	m := conversation(t, host, "any", "")
	for want, data := range map[string][]byte{
		`"media_type":"image/png","type":"base64"`: picture(1), "saved to ": picture(maxImageSide + 1), "[image/jpeg saved": []byte("<svg/>"),
	} {
		host.result = output.Result(rawjson.Encode(map[string]any{"type": "image", "mimeType": "image/jpeg", "data": data}))
		expect(t, answer(t, m, "tool_use", "db__drop", `{}`), want)
	}
}
