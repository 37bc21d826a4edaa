package upstream

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/config"
)

func TestTheManualListsTheNoise(t *testing.T) {
	manual, err := os.ReadFile("../../docs/daemon.md")
	if err != nil {
		t.Fatal(err)
	}
	_, block, _ := strings.Cut(string(manual), "```text")
	block, _, _ = strings.Cut(block, "```")
	if listed := strings.Fields(block); !slices.Equal(listed, noise[:]) {
		t.Errorf("it has %q, want %q", listed, noise)
	}
}

func TestACallHasNoLimitButTheUsers(t *testing.T) {
	for _, c := range []struct {
		env         []string
		entry, want time.Duration
	}{
		{[]string{"MCP_TIMEOUT=1"}, 0, 0},
		{[]string{"MCP_TOOL_TIMEOUT=600000"}, 0, 10 * time.Minute},
		{[]string{"MCP_TOOL_TIMEOUT=1"}, time.Hour, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			spec := Spec{Env: NewEnvironment(c.env), Launch: config.Launch{Timeout: c.entry}}
			ctx, stop := spec.limitCall(t.Context())
			defer stop()
			if deadline, limited := ctx.Deadline(); limited != (c.want > 0) || limited && time.Until(deadline) != c.want {
				t.Errorf("%v gave the deadline %v", c, deadline)
			}
		})
	}
}

func TestEnvironmentsThatDifferInAnyByteAreKeptApart(t *testing.T) {
	seen := map[string][]string{}
	for _, env := range [][]string{{"A=\xfe"}, {"A=\xff"}, {"A=1", "B=2"}, {"A=1B=2"}, {"A=1\x03B=2"}} {
		digest := NewEnvironment(env).digest
		if other, clash := seen[digest]; clash {
			t.Errorf("%q and %q would share a server", env, other)
		}
		seen[digest] = env
	}
}
