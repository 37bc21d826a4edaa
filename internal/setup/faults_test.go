package setup

import (
	"os"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/safefile"
)

func TestADamagedStoreIsNeverOverwritten(t *testing.T) {
	const store, damaged = "state/consent.json", `{"version": 1, "data": {"appro`
	w := newWorld(t, files{mcpFile: object(servers("a"))})
	s, digests := w.load(), w.digests("a")
	w.write(files{store: damaged})
	for _, err := range []error{
		s.Approve(t.Context(), digests), s.Reset(t.Context()),
		Trust(t.Context(), w.path("state"), w.path(w.dir), false), RevokeTrust(t.Context(), w.path("state"), w.path(w.dir)),
	} {
		if err == nil || !strings.Contains(err.Error(), "consent.json is damaged") {
			t.Errorf("got %v", err)
		}
	}
	if content, _ := os.ReadFile(w.path(store)); string(content) != damaged {
		t.Errorf("the store holds %s", content)
	}
}

// A folder in the lock's place keeps even root from writing the store.
func TestAStoreThatCannotBeWritten(t *testing.T) {
	w := newWorld(t, files{
		"state/consent.json.lock/keep": "", mcpFile: object(servers("named", "a", "b")), userSettings: approves("named"),
		localSettings: `{"disabledMcpjsonServers": ["b"]}`,
	})
	if err := w.load().Approve(t.Context(), w.digests("a", "b")); err == nil || !strings.Contains(err.Error(), "consent.json") {
		t.Errorf("got %v", err)
	}
	w.expect("named project, a project pending, b project rejected")
	w.expectProblem("cannot be pinned", "PATCHBAY_HOME")
	w.must(w.load().Reject(t.Context(), "a"))
	w.expect("named project, a project rejected, b project rejected")
}

func TestAFileOverTheLimitIsRefusedUnread(t *testing.T) {
	w := newWorld(t, files{mcpFile: "", userFile: object(project(servers("l")))})
	w.must(os.Truncate(w.path(mcpFile), safefile.MaxSize+1))
	w.expect("l local")
	w.expectProblem(".mcp.json", "limit of 256 MiB")
}
