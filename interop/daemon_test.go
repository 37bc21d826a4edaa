//go:build interop

package interop

import (
	"strings"
	"testing"
)

// The reference server keeps this switch in memory, for each session, and says which way it went.
const toggle = "all.toggle-subscriber-updates"

func TestStateCarriesFromCallToCall(t *testing.T) {
	u := newUser(t)
	u.patchbay("add", "all", "--", "mcp-server-everything", "stdio")
	wantContains(t, u.patchbay("call", toggle), "Started")
	wantContains(t, u.patchbay("call", toggle), "Stopped")
	wantContains(t, u.patchbay("call", toggle), "Started")

	other := u.exits(0, "env", "AWS_PROFILE=prod", "patchbay", "call", toggle)
	wantContains(t, other.stdout, "Started")
	wantContains(t, other.stderr, "environment")
	wantContains(t, u.patchbay("--no-daemon", "call", toggle), "Started")

	u.patchbay("restart", "all")
	wantContains(t, u.patchbay("call", toggle), "Started")
}

func TestHTTPSessionCarriesAndOutlivesARestart(t *testing.T) {
	u, port := newUser(t), freePort(t)
	server := u.serveEverything(port, "streamableHttp")
	u.patchbay("add", "--transport", "http", "all", "http://localhost:"+port+"/mcp")
	wantContains(t, u.patchbay("call", toggle), "Started")
	wantContains(t, u.patchbay("call", toggle), "Stopped")
	wantContains(t, u.patchbay("call", toggle), "Started")

	server.stop()
	u.serveEverything(port, "streamableHttp")
	wantContains(t, u.patchbay("call", toggle), "Started")
}

func TestKilledDaemonLeavesNoServer(t *testing.T) {
	u := newUser(t)
	u.patchbay("add", "all", "--", "npx", "--prefix", fixture("."), "--offline", "mcp-server-everything", "stdio")
	// Its timer now keeps the server alive when its input ends.
	wantContains(t, u.patchbay("call", toggle), "Started")

	daemons := u.processes("patchbay\x00daemon")
	if len(daemons) != 1 || len(u.processes("mcp-server-everything")) < 2 {
		t.Fatalf("the daemons are %v, and the server's tree is %v", daemons, u.processes("mcp-server-everything"))
	}
	u.exits(0, "sh", "-c", "kill -s KILL "+strings.Join(daemons, " "))
	eventually(t, "the server's tree is gone", func() bool { return len(u.processes("mcp-server-everything")) == 0 })
	wantContains(t, u.patchbay("call", toggle), "Started")
}
