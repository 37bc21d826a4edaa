//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// serversIn returns the entries under mcpServers in a file.
func serversIn(t *testing.T, path string) map[string]any {
	t.Helper()
	var file struct {
		Servers map[string]any `json:"mcpServers"`
	}
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.Servers
}

func TestAddsMixedWithClaudeCodesAllSurvive(t *testing.T) {
	const theirs, ours, mostRounds = 8, 32, 1000
	u := newUser(t)
	u.exits(0, "claude", "mcp", "list") // Its first run writes its start-up bookkeeping.

	var claude, patchbay sync.WaitGroup
	var claudeDone atomic.Bool
	var added sync.Map
	add := func(program, name string) {
		if output, err := u.command(program, "mcp", "add", "-s", "user", name, "--", "tool").CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %s", name, err, output)
		}
		added.Store(name, true)
	}
	for i := range theirs {
		claude.Go(func() { add("claude", fmt.Sprint("theirs-", i)) })
	}
	for i := range ours {
		patchbay.Go(func() { add("patchbay", fmt.Sprint("ours-", i)) })
	}
	// Claude Code is slower to start, so one writer goes on until it has had its turns. That one leaves gaps,
	// as Claude Code gives up after seven tries at the lock.
	patchbay.Go(func() {
		for round, tick := 0, time.Tick(30*time.Millisecond); round < mostRounds && !claudeDone.Load(); round++ {
			add("patchbay", fmt.Sprint("meanwhile-", round))
			<-tick
		}
	})
	claude.Wait()
	claudeDone.Store(true)
	patchbay.Wait()

	kept := serversIn(t, filepath.Join(u.home, ".claude.json"))
	for name := range added.Range {
		if kept[name.(string)] == nil {
			t.Errorf("%s is lost", name)
		}
	}
	t.Logf("%d entries kept", len(kept))
}

func TestWhatOneProgramWritesTheOtherLists(t *testing.T) {
	u := newUser(t)
	scopes := []string{"local", "project", "user"}
	for _, scope := range scopes {
		u.patchbay("add", "-s", scope, "ours-"+scope, "--", "mcp-server-memory", "a", scope)
	}
	for _, scope := range scopes {
		u.exits(0, "claude", "mcp", "add", "-s", scope, "theirs-"+scope, "--", "mcp-server-memory", "b", scope)
	}
	for _, listing := range []string{u.exits(0, "claude", "mcp", "list").stdout, u.patchbay("list", "--no-check")} {
		for _, scope := range scopes {
			wantContains(t, listing, "ours-"+scope+": mcp-server-memory a "+scope, "theirs-"+scope+": mcp-server-memory b "+scope)
		}
	}
	for _, scope := range scopes {
		u.exits(0, "claude", "mcp", "remove", "ours-"+scope)
		u.patchbay("remove", "theirs-"+scope)
	}
	wantContains(t, u.exits(0, "claude", "mcp", "list").stdout, "No MCP servers")
}

func TestBothProgramsStoreTheSameEntry(t *testing.T) {
	ours, theirs := newUser(t), newUser(t)
	for _, args := range [][]string{
		{"add", "-s", "project", "a", "-e", "A=1", "B=2=3", "--env=A=${X}", "--", "my tool", "--port", "", "é<&>"},
		{"add", "-s", "project", "-t", "sse", "b", "https://h.test/sse", "-H", "A: b", "C:d:e ", "--client-id", "id", "--callback-port", "8080"},
		{"add-json", "-s", "project", "c", `{"command":"tool","timeout":5000}`},
		{"add-json", "-s", "project", "d", `{"type":"streamable-http","url":"https://h.test/mcp"}`},
	} {
		ours.patchbay(args...)
		theirs.exits(0, "claude", append([]string{"mcp"}, args...)...)
	}
	got, want := serversIn(t, filepath.Join(ours.project, ".mcp.json")), serversIn(t, filepath.Join(theirs.project, ".mcp.json"))
	if len(want) != 4 || !reflect.DeepEqual(got, want) {
		t.Errorf("patchbay stored %v\nClaude Code stored %v", got, want)
	}
}

func TestImportReadsWhatTheClientsWrite(t *testing.T) {
	u := newUser(t)
	u.write(filepath.Join(u.home, ".codex/config.toml"), "")
	u.exits(0, "codex", "mcp", "add", "from-codex", "--env", "K=v", "--", "mcp-server-memory", "a")
	u.exits(0, "codex", "mcp", "add", "remote", "--url", "http://127.0.0.1:"+freePort(t)+"/mcp", "--bearer-token-env-var", "TOKEN")
	u.exits(0, "gemini", "mcp", "add", "-s", "user", "-t", "sse", "from-gemini", "http://127.0.0.1/events", "-H", "K: $V")
	u.patchbay("import", "codex", "-s", "user")
	u.patchbay("import", "gemini", "-s", "user")
	stored, _ := json.Marshal(serversIn(t, filepath.Join(u.home, ".claude.json")))
	wantContains(t, string(stored),
		`"from-codex":{"args":["a"],"command":"mcp-server-memory","env":{"K":"v"},"type":"stdio"}`,
		`"remote":{"headers":{"Authorization":"Bearer ${TOKEN}"},"type":"http"`,
		`"from-gemini":{"headers":{"K":"${V}"},"type":"sse","url":"http://127.0.0.1/events"}`)
}
