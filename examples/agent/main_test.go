package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/mcptest"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_SERVER") != "" {
		mcptest.Main()
		return
	}
	m.Run()
}

// A turn is what the stand-in for the API expects in a request, and the block with which it replies.
type turn struct {
	expects []string
	reply   string
}

func use(name, input string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":"use_%s","name":%[1]q,"input":%s}`, name, input)
}

func TestConversation(t *testing.T) {
	const mention, arguments = `"text":"Hello there."`, `{"i":9007199254740993}`
	search := use("search_tools", `{"query":"select:notes__args"}`)
	last := turn{[]string{`"text":"{\"i\":9007199254740993}"`}, `{"type":"text","text":"Done."}`}
	t.Run("native", func(t *testing.T) {
		converse(t, "ENABLE_TOOL_SEARCH=true", []turn{
			{[]string{mention, `"name":"notes__args"`, `"defer_loading":true`, "search_tools"}, search},
			{[]string{`"tool_use_id":"use_search_tools","content":[{"type":"tool_reference","tool_name":"notes__args"}]`}, use("notes__args", arguments)},
			last,
		})
	})
	t.Run("behind a proxy", func(t *testing.T) {
		converse(t, "", []turn{
			{[]string{mention, `"name":"call_tool"`}, search},
			{[]string{`## notes__args`}, use("call_tool", `{"name":"notes__args","arguments":`+arguments+`}`)},
			last,
		})
	})
}

func converse(t *testing.T, setting string, turns []turn) {
	script := make(chan turn, len(turns))
	for _, next := range turns {
		script <- next
	}
	close(script)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next := <-script
		body, _ := io.ReadAll(r.Body)
		for _, want := range next.expects {
			if !strings.Contains(string(body), want) {
				t.Errorf("no %s in %s", want, body)
			}
		}
		if setting == "" && strings.Contains(string(body), "defer_loading") {
			t.Error("a proxy was sent the native form")
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id":"m","type":"message","role":"assistant","content":[%s]}`, next.reply)
	}))
	defer api.Close()

	dir := t.TempDir()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	options := patchbay.Options{
		Dir: dir, Home: dir, ManagedDir: dir, StateDir: dir, CacheDir: dir,
		Env:        []string{"BE_SERVER=1", "ANTHROPIC_BASE_URL=" + api.URL, setting},
		MCPConfigs: []string{fmt.Sprintf(`{"mcpServers": {"notes": {"command": %q}}}`, self)},
	}
	client := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(api.URL), option.WithAPIKey("none"))
	var out strings.Builder
	err = run(t.Context(), client, "claude-sonnet-5-5", options, "Use @notes:note://welcome", &out)
	if err != nil || out.String() != "Done.\n" || len(script) > 0 {
		t.Errorf("printed %q with %d turns left, %v", out.String(), len(script), err)
	}
}
