package setup

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/consent"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

func approves(name string) string { return `{"enabledMcpjsonServers": ["` + name + `"]}` }

func TestClaudeCodesApprovals(t *testing.T) {
	each := files{
		mcpFile:      object(servers("u", "s", "l", "m", "none")),
		userSettings: approves("u"), sharedSettings: approves("s"), localSettings: approves("l"), managedSettings: approves("m"),
	}
	const asUntrusted = "u project, s project pending, l project pending, m project, none project pending"
	one, no := files{mcpFile: object(servers("a")), userFile: object(project(trusted))}, `{"enableAllProjectMcpServers": false}`
	run(t, []scenario{
		{name: "trusted", files: each.with(files{userFile: object(project(trusted))}), want: "u project, s project, l project, m project, none project pending"},
		{name: "a clone cannot approve itself", files: each, want: asUntrusted},
		{name: "nor under a trusted parent", files: each.with(files{userFile: `{"projects": {"@/src": {` + trusted + `}}}`}), want: asUntrusted},
		{name: "the home directory's local settings", dir: "home", files: files{
			"home/.mcp.json": object(servers("a")), "home/.claude/settings.local.json": approves("a"),
		}, want: "a project"},
		{name: "names match exactly", files: one.with(files{userSettings: `{"enabledMcpjsonServers": ["A", "*"]}`}), want: "a project pending"},
		{name: "the strongest decides on all", files: one.with(files{userSettings: approveAll, localSettings: no}), want: "a project pending"},
		{name: "even untrusted", files: one.with(files{userFile: "", userSettings: approveAll, managedSettings: no}), want: "a project pending"},
		{name: "--settings", files: one, selection: config.Selection{Settings: approveAll}, want: "a project"},
		{name: "the old place", files: files{
			mcpFile: object(servers("a", "b")), userFile: object(project(trusted, `"enabledMcpjsonServers": ["a", "b"]`, `"disabledMcpjsonServers": ["b"]`)),
		}, want: "a project, b project rejected"},
		{name: "a rejection beside a stale name and an odd setting", files: one.with(files{
			managedSettings: approveAll, sharedSettings: `{"model": 5, "disabledMcpjsonServers": ["gone", "a"]}`,
		}), selection: config.Selection{ApproveProjectServers: true}, want: "a project rejected"},
		{name: "the working directory's settings only restrict", dir: "src/p/sub", files: one.with(files{
			gitDir: "", mcpFile: object(servers("a", "b")), "src/p/sub/.claude/settings.json": `{"enabledMcpjsonServers": ["a"], "disabledMcpjsonServers": ["b"]}`,
		}), want: "a project pending, b project rejected"},
	})
}

func TestApprovalByNameIsPinned(t *testing.T) {
	changed := files{mcpFile: `{"mcpServers": {"a": {"command": "other"}}}`}
	w := newWorld(t, files{mcpFile: object(servers("a")), userFile: object(project(trusted)), userSettings: approves("a"), localSettings: approves("a")})
	w.expect("a project")
	w.write(changed)
	w.expect("a project pending") // Both approvals were pinned at once.

	w.dir = "src/clone"
	w.write(files{"src/clone/.mcp.json": changed[mcpFile]})
	w.expect("a project pending")
	w.write(files{"src/clone/.mcp.json": object(servers("a"))})
	w.expect("a project")
}

func (w *world) digests(names ...string) map[string]string {
	digests := map[string]string{}
	for _, name := range names {
		c, err := w.load().ProjectEntry(name)
		w.must(err)
		digests[name] = consent.Digest(c.Raw)
	}
	return digests
}

func (w *world) approve(names ...string) error {
	return w.load().Approve(w.Context(), w.digests(names...))
}

func TestApprovalCoversOneDefinition(t *testing.T) {
	entry := func(fields string) files { return files{mcpFile: `{"mcpServers": {"a": {` + fields + `}}}`} }
	w := newWorld(t, entry(`"command": "a", "env": {"ID": 9007199254740993, "B": "b"}`))
	w.must(w.approve("a"))
	w.write(entry("\n" + `"env":{"B":"\u0062","ID":9007199254740993},"command":"a"`))
	w.expect("a project")
	for _, edit := range []string{
		`"command": "a", "env": {"ID": 9007199254740992, "B": "b"}`,
		`"command": "a", "env": {"ID": 9007199254740993, "B": "b"}, "cwd": ".."`,
		`"command": "a", "env": {"ID": 9007199254740993, "B": "b"}, "command": "b"`,
	} {
		w.write(entry(edit))
		w.expect("a project pending")
	}
	if err := w.load().Approve(t.Context(), map[string]string{"a": consent.Digest([]byte(`{"command": "a"}`))}); !errors.Is(err, fault.NotAllowed) {
		t.Errorf("approving what was not shown: %v", err)
	}
}

func TestApproveLiftsOnlyTheUsersOwnRejection(t *testing.T) {
	w := newWorld(t, files{
		mcpFile: object(servers("a", "b", "c")), userFile: object(project(`"disabledMcpjsonServers": ["a"]`)),
		sharedSettings: `{"disabledMcpjsonServers": ["b"]}`, localSettings: `{"disabledMcpjsonServers": ["a", "b"]}`,
		managedSettings: `{"deniedMcpServers": [{"serverName": "c"}]}`,
	})
	if err := w.approve("a", "b"); err == nil {
		t.Error("approved a server that a shared file rejects")
	}
	w.expect("a project rejected, b project rejected, c project blocked")
	w.must(w.approve("a"))
	for _, name := range []string{"b", "c"} {
		if err := w.approve(name); !errors.Is(err, fault.NotAllowed) || !strings.Contains(err.Error(), "settings.json") {
			t.Errorf("%s: %v", name, err)
		}
	}
	w.expect("a project, b project rejected, c project blocked")
}

func TestRejectDoesNotFollowARepositorysLink(t *testing.T) {
	w := newWorld(t, files{mcpFile: object(servers("a")), "elsewhere/keep": ""})
	if err := os.Symlink(w.path("elsewhere"), w.path("src/p/.claude")); err != nil {
		t.Skip(err)
	}
	if err := w.load().Reject(t.Context(), "a"); err == nil {
		t.Error("wrote outside the project")
	}
}

func TestResetKeepsOtherProjectsAndSharedPins(t *testing.T) {
	w := newWorld(t, files{
		mcpFile: object(servers("a", "s")), userFile: object(project(trusted)), sharedSettings: approves("s"), "src/q/.mcp.json": object(servers("a")),
	})
	for _, w.dir = range []string{"src/q", "src/p"} {
		w.must(w.approve("a"))
	}
	w.write(files{mcpFile: `{"mcpServers": {"a": {"command": "a"}, "s": {"command": "changed"}}}`})
	w.must(w.load().Reset(t.Context()))
	w.expect("a project pending, s project pending")
	w.dir = "src/q"
	w.expect("a project")
}

func TestTrust(t *testing.T) {
	user := `"mcpServers": {"s": {"command": "s"}, "h": {"type": "http", "url": "https://h.test"}}`
	parent := object(user, `"projects": {"@/src": {`+trusted+`}}`)
	run(t, []scenario{
		{name: "none", files: files{userFile: object(user, project(servers("l")))}, want: "s user untrusted, h user, l local"},
		{name: "a parent", files: files{userFile: parent}, want: "s user, h user"},
		{name: "stops at a repository", files: files{userFile: parent, gitDir: ""}, want: "s user untrusted, h user"},
		{name: "home", dir: "home", files: files{userFile: object(user)}, want: "s user, h user"},
		{name: "not below home", dir: "home/sub", files: files{userFile: object(user)}, want: "s user untrusted, h user"},
	})

	w := newWorld(t, files{userFile: object(servers("s")), gitDir: "", "src/p/sub/keep": "", mcpFile: object(servers("p")), sharedSettings: approveAll})
	const before, after = "s user untrusted, p project pending", "s user, p project"
	for _, step := range []struct {
		dir       string
		recursive bool
		want      string
	}{{"src", false, before}, {"src", true, after}, {"src/p/sub", false, after}} {
		w.must(Trust(t.Context(), w.path("state"), w.path(step.dir), step.recursive))
		w.expect(step.want)
		w.must(RevokeTrust(t.Context(), w.path("state"), w.path(step.dir)))
		w.expect(before)
	}
}
