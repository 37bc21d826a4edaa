//go:build interop

package interop

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// inBothModes runs a test with the daemon and without it, which a user should not be able to tell apart.
func inBothModes(t *testing.T, test func(t *testing.T, u *user)) {
	for name, off := range map[string]string{"daemon": "0", "in-process": "1"} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.env = append(u.env, "PATCHBAY_NO_DAEMON="+off)
			test(t, u)
		})
	}
}

func (u *user) wantStatus(server, want string) {
	u.t.Helper()
	var listing struct {
		Servers []struct{ Name, Status string }
	}
	printed := u.patchbay("list", "--json")
	if err := json.Unmarshal([]byte(printed), &listing); err != nil {
		u.t.Fatal(err)
	}
	for _, got := range listing.Servers {
		if got.Name == server && got.Status == want {
			return
		}
	}
	u.t.Errorf("want %s to be %s in %s", server, want, printed)
}

// serveEverything starts the reference server on one of its HTTP transports.
func (u *user) serveEverything(port, transport string) *background {
	return u.serve(port, "env", "PORT="+port, "mcp-server-everything", transport)
}

func TestEverythingServer(t *testing.T) {
	for _, road := range []struct{ name, served, configured, path string }{
		{name: "stdio"},
		{"http", "streamableHttp", "http", "/mcp"},
		{"sse", "sse", "sse", "/sse"},
		{"sse-taken-for-http", "sse", "http", "/sse"},
	} {
		t.Run(road.name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, u *user) {
				if road.served == "" {
					u.patchbay("add", "all", "--", "mcp-server-everything", "stdio")
				} else {
					port := freePort(t)
					u.serveEverything(port, road.served)
					u.patchbay("add", "--transport", road.configured, "all", "http://localhost:"+port+road.path)
				}
				u.wantStatus("all", "connected")
				useEverythingsTools(t, u)
				useEverythingsResourcesAndPrompts(t, u)
			})
		})
	}
}

func useEverythingsTools(t *testing.T, u *user) {
	wantContains(t, u.patchbay("tools", "all"), "echo(message", "get-sum(a")
	wantContains(t, u.patchbay("call", "all.echo", `message=héllo "世界" 🎉`), `Echo: héllo "世界" 🎉`)
	wantContains(t, u.patchbay("call", "all.get-sum", "a=2", "b=40.5"), "42.5")
	wantContains(t, u.patchbay("call", "--json", "all.get-structured-content", "location=Chicago"), `"structuredContent":{"temperature":`)
	wantContains(t, u.patchbay("call", "all.trigger-long-running-operation", "duration=0.2", "steps=2"), "completed")
	wantContains(t, u.exits(2, "patchbay", "call", "all.echo", "mesage=x").stderr, "message")

	var image []byte
	for word := range strings.FieldsSeq(u.patchbay("call", "all.get-tiny-image")) {
		if strings.HasSuffix(word, ".png") {
			image, _ = os.ReadFile(word)
		}
	}
	if !strings.HasPrefix(string(image), "\x89PNG") {
		t.Errorf("the saved image is %.20q", image)
	}
}

func useEverythingsResourcesAndPrompts(t *testing.T, u *user) {
	wantContains(t, u.patchbay("resources"), "@all:demo://resource/static/document/architecture.md")
	wantContains(t, u.patchbay("read", "@all:demo://resource/dynamic/text/7"), "Resource 7")
	wantContains(t, u.patchbay("prompt", "all.args-prompt", "city=Lisbon"), "Lisbon")
}

func TestFilesystemServer(t *testing.T) {
	inBothModes(t, func(t *testing.T, u *user) {
		u.patchbay("add", "files", "--", "mcp-server-filesystem", ".")
		wantContains(t, u.patchbay("call", "files.list_allowed_directories"), u.project)

		content := strings.Repeat("a line with \"quotes\", a \\ and ünïcödé\n", 100_000)
		copied := filepath.Join(u.project, "a copy.txt")
		u.patchbay("call", "files.write_file", "path="+copied, "content@"+u.write("original.txt", content))
		if got, err := os.ReadFile(copied); string(got) != content {
			t.Errorf("the server wrote %d bytes of %d: %v", len(got), len(content), err)
		}
		if got := u.patchbay("call", "files.read_text_file", "path="+copied); got != content {
			t.Errorf("read back %d bytes of %d", len(got), len(content))
		}

		refused := u.exits(1, "patchbay", "call", "files.read_text_file", "path="+u.write(filepath.Join(u.home, "private"), "x"))
		wantContains(t, refused.stdout+refused.stderr, "Access denied")
	})
}

func TestMemoryServer(t *testing.T) {
	inBothModes(t, func(t *testing.T, u *user) {
		graph := filepath.Join(u.home, "graph.jsonl")
		u.patchbay("add", "memory", "-e", "MEMORY_FILE_PATH=${HOME}/graph.jsonl", "--", "npx", "--prefix", fixture("."), "--offline", "mcp-server-memory")
		u.wantStatus("memory", "connected")
		wantContains(t, u.patchbay("tools", "memory"), "create_entities(entities", "entityType")
		u.patchbay("call", "memory.create_entities", `entities:=[{"name":"Ada","entityType":"person","observations":["wrote programs"]}]`)
		wantContains(t, u.patchbay("call", "memory.search_nodes", "query=programs"), `"Ada"`)
		saved, _ := os.ReadFile(graph)
		wantContains(t, string(saved), `"Ada"`)

		// npx, a shell and the server make a tree of three.
		u.patchbay("daemon", "stop")
		if left := u.processes("mcp-server-memory"); len(left) > 0 {
			t.Errorf("still running: %v", left)
		}
	})
}

func TestWebSocketServer(t *testing.T) {
	inBothModes(t, func(t *testing.T, u *user) {
		port := freePort(t)
		u.serve(port, "node", fixture("servers/websocket.js"), port)
		u.patchbay("add-json", "socket", `{"type":"ws","url":"ws://127.0.0.1:`+port+`","headers":{"Authorization":"Bearer sesame"}}`)
		u.patchbay("add-json", "anonymous", `{"type":"ws","url":"ws://127.0.0.1:`+port+`"}`)
		u.wantStatus("socket", "connected")
		u.wantStatus("anonymous", "needs-auth")

		if got := u.patchbay("call", "socket.repeat", "text=0123456789", "times=500000"); got != strings.Repeat("0123456789", 500_000) {
			t.Errorf("got %d bytes of 5,000,000", len(got))
		}
		u.exits(3, "patchbay", "call", "socket.hang_up")
		if got := u.patchbay("call", "socket.count"); got != "1" {
			t.Errorf("the call after a hang-up gave %q", got)
		}
	})
}

// processes returns the ids of those with this user's home whose command line holds word.
func (u *user) processes(word string) []string {
	var pids []string
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		line, _ := os.ReadFile(dir + "/cmdline")
		env, _ := os.ReadFile(dir + "/environ")
		if strings.Contains(string(line), word) && strings.Contains(string(env), "HOME="+u.home+"\x00") {
			pids = append(pids, filepath.Base(dir))
		}
	}
	return pids
}
