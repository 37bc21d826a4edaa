package agent_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/agent"
	"github.com/patchbay-mcp/patchbay/internal/mcptest"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_SERVER") != "" {
		mcptest.Main()
		return
	}
	m.Run()
}

// openHost opens a real host, whose one server, "notes", is played by the test binary.
func openHost(ctx context.Context, settings string) (host *patchbay.Host, cleanUp func()) {
	dir, err := os.MkdirTemp("", "agent")
	check(err)
	self, err := os.Executable()
	check(err)
	host, err = patchbay.Open(ctx, patchbay.Options{
		Dir: dir, Home: dir, ManagedDir: dir, StateDir: dir, CacheDir: dir, Settings: settings,
		Env:        []string{"BE_SERVER=1", "GORACE=atexit_sleep_ms=0"},
		MCPConfigs: []string{fmt.Sprintf(`{"mcpServers": {"notes": {"command": %q}}}`, self)},
	})
	check(err)
	return host, func() { check(errors.Join(host.Close(), os.RemoveAll(dir))) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func TestToolRulesHoldOnEveryRoad(t *testing.T) {
	host, cleanUp := openHost(t.Context(), `{"permissions": {"ask": ["mcp__notes__echo"], "deny": ["mcp__notes__counter"]}}`)
	defer cleanUp()
	toolbox := agent.New(host, agent.Options{Env: []string{"ENABLE_TOOL_SEARCH=false"}})
	offer, err := toolbox.Offer(t.Context())
	listed := func(name string) bool {
		return slices.ContainsFunc(offer.Tools, func(tool agent.Tool) bool { return tool.Name == name })
	}
	if err != nil || !listed("notes__echo") || listed("notes__counter") {
		t.Fatalf("echo listed: %v, counter listed: %v, %v", listed("notes__echo"), listed("notes__counter"), err)
	}
	yes := patchbay.WithCaller(t.Context(), patchbay.Caller{Confirm: func(context.Context, string) bool { return true }})
	const echo = `{"name": "notes__echo", "arguments": {"text": "ran"}}`
	for _, c := range []struct {
		name, arguments string
		runsAfterYes    bool
	}{
		{"notes__echo", `{"text": "ran"}`, true}, {"call_tool", echo, true}, {"call_read_only_tool", echo, true},
		{"notes__guarded", `{}`, true}, {"notes__counter", `{}`, false}, {"call_tool", `{"name": "notes.counter"}`, false},
	} {
		for ctx, want := range map[context.Context]bool{t.Context(): false, yes: c.runsAfterYes} {
			result, err := toolbox.Call(ctx, c.name, []byte(c.arguments))
			if ran := !strings.Contains(string(result), `"isError":true`); ran != want || err != nil {
				t.Errorf("%s %s: got %s, %v", c.name, c.arguments, result, err)
			}
		}
	}
}
