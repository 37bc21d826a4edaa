package cli

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func init() {
	scriptCommands["entry"] = entryIs
	scriptCommands["holds"] = folderHolds
}

// entryIs compares a stored entry of any scope, layout aside: entry FILE NAME JSON
func entryIs(ts *testscript.TestScript, _ bool, args []string) {
	doc := []byte(ts.ReadFile(args[0]))
	got := rawjson.Get(doc, "mcpServers", args[1])
	for _, project := range rawjson.Members(rawjson.Get(doc, "projects")) {
		if local := rawjson.Get(project, "mcpServers", args[1]); local != nil {
			got = local
		}
	}
	if got := string(rawjson.Compact(got)); got != args[2] {
		ts.Fatalf("the entry is %s", got)
	}
}

// folderHolds looks for a text in every file below a folder: holds DIR TEXT
func folderHolds(ts *testscript.TestScript, negated bool, args []string) {
	found := false
	ts.Check(filepath.WalkDir(args[0], func(path string, file fs.DirEntry, err error) error {
		found = found || err == nil && file.Type().IsRegular() && strings.Contains(ts.ReadFile(path), args[1])
		return err
	}))
	if found == negated {
		ts.Fatalf("found: %v", found)
	}
}

func TestParallelAddsAllSurvive(t *testing.T) {
	const adds = 40
	for _, scope := range config.WritableScopes() {
		home, project := t.TempDir(), t.TempDir()
		var group sync.WaitGroup
		for i := range adds {
			group.Go(func() {
				add := exec.Command("patchbay", "add", "-s", string(scope), fmt.Sprint("server", i), "tool")
				add.Dir = project
				add.Env = []string{
					"HOME=" + home, "USERPROFILE=" + home, "PATCHBAY_HOME=" + home, "MANAGED=" + home, "GORACE=atexit_sleep_ms=0",
				}
				if output, err := add.CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, bytes.TrimSpace(output))
				}
			})
		}
		group.Wait()
		entries, err := config.Places{Dir: project, Home: home}.Destination(scope).Entries()
		if err != nil || len(entries) != adds {
			t.Errorf("%s scope kept %d of %d: %v", scope, len(entries), adds, err)
		}
		if left, _ := os.ReadDir(project); len(left) > 1 {
			t.Errorf("%s scope left %v in the project", scope, left)
		}
	}
}
