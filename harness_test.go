package patchbay

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/patchbay-mcp/patchbay/internal/mcptest"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// roles are what the test binary can be started as, named by $TEST_ROLE.
var roles = map[string]func(){"testserver": mcptest.Main}

func TestMain(m *testing.M) {
	if role := roles[os.Getenv("TEST_ROLE")]; role != nil {
		role()
		return
	}
	_ = flag.Set("rapid.seed", "1")
	goleak.VerifyTestMain(m)
}

type entry = map[string]any

// A world is a temporary home and project. Its servers are in a file given as --mcp-config would be.
type world struct {
	*testing.T
	Options
}

func newWorld(t *testing.T, servers map[string]entry) *world {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	in := func(name string) string { return filepath.Join(top, name) }
	w := &world{t, Options{
		Dir: in("project"), Home: in("home"), ManagedDir: in("managed"), StateDir: in("state"), CacheDir: in("cache"),
		MCPConfigs: []string{in("servers.json")}, Env: []string{"GORACE=atexit_sleep_ms=0"},
	}}
	w.must(errors.Join(os.Mkdir(w.Dir, 0o700), os.Mkdir(w.Home, 0o700)))
	w.configure(servers)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(path string, content []byte) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path+".new", content, 0o600))
	w.must(os.Rename(path+".new", path))
}

func (w *world) configure(servers map[string]entry) {
	w.Helper()
	w.write(w.MCPConfigs[0], rawjson.Encode(map[string]any{"mcpServers": servers}))
}

func (w *world) open() *Host {
	w.Helper()
	host, err := Open(w.Context(), w.Options)
	w.must(err)
	w.Cleanup(func() { w.must(host.Close()) })
	return host
}

// call returns the text of a call that must succeed.
func (w *world) call(host *Host, name, arguments string) string {
	w.Helper()
	result, err := host.Call(w.Context(), name, json.RawMessage(arguments))
	w.must(err)
	return mcptest.TextOf(result)
}

func (w *world) equal(got, want any) {
	w.Helper()
	if a, b := rawjson.Encode(got), rawjson.Encode(want); string(a) != string(b) {
		w.Fatalf("got %s, want %s", a, b)
	}
}

// fails checks an error's kind, and that its message and hint hold all the words.
func (w *world) fails(err error, kind Kind, words ...string) {
	w.Helper()
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Kind != kind {
		w.Fatalf("got %#v, want an error of kind %s", err, kind)
	}
	for _, word := range words {
		if said := failure.Message + "\nhint: " + failure.Hint; !strings.Contains(said, word) {
			w.Fatalf("%q is missing from: %s", word, said)
		}
	}
}

// journal returns what servers started with -journal=journal have recorded.
func (w *world) journal() []string {
	data, _ := os.ReadFile(filepath.Join(w.Dir, "journal"))
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func (w *world) recorded(prefix string) (n int) {
	for _, line := range w.journal() {
		if strings.HasPrefix(line, prefix) {
			n++
		}
	}
	return n
}

func playing(role string, args ...string) entry {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return entry{"command": self, "args": args, "env": entry{"TEST_ROLE": role}}
}

func testServer(args ...string) entry {
	return playing("testserver", append(args, "-journal=journal")...)
}

func with(e entry, key string, value any) entry {
	e[key] = value
	return e
}
