package setup

import (
	"errors"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
)

func allow(matchers string) string { return `{"allowedMcpServers": [` + matchers + `]}` }
func deny(matchers string) string  { return `{"deniedMcpServers": [` + matchers + `]}` }

func TestServerLists(t *testing.T) {
	const entries = `"mcpServers": {"s": {"command": "run", "args": ["${X:-x}"]}, "h": {"type": "http", "url": "https://h.test/mcp"}}`
	const s, h = `{"serverName": "s"}`, `{"serverName": "h"}`
	two := files{userFile: object(project(entries))}
	const both, neither, onlyS, onlyH = "s local, h local", "s local blocked, h local blocked", "s local, h local blocked", "s local blocked, h local"
	run(t, []scenario{
		{name: "an empty allowlist", files: two.with(files{userSettings: allow("")}), want: neither},
		{name: "one that is no list", files: two.with(files{managedSettings: `{"allowedMcpServers": "s"}`}), want: neither, problem: []string{"not a list"}},
		{name: "allowlists add up", files: two.with(files{userSettings: allow(s), managedSettings: allow(h)}), want: both},
		{name: "unless only the managed one counts", files: two.with(files{
			userSettings: allow(s), managedSettings: allow(h), "managed/managed-settings.d/1.json": `{"allowManagedMcpServersOnly": true}`,
		}), want: onlyH},
		{name: "which a later drop-in can take back", files: two.with(files{
			userSettings: allow(s), managedSettings: `{"allowManagedMcpServersOnly": true, "allowedMcpServers": [` + h + `]}`,
			"managed/managed-settings.d/1.json": `{"allowManagedMcpServersOnly": false}`,
		}), want: both},
		{name: "a clone cannot widen", files: two.with(files{userSettings: allow(s), sharedSettings: allow(h)}), want: onlyS},
		{name: "but can narrow", files: two.with(files{sharedSettings: allow(h)}), want: onlyH},
		{name: "a listed command ends admission by name", files: two.with(files{userSettings: allow(s + "," + h + `, {"serverCommand": ["run"]}`)}), want: onlyH},
		{name: "so does a listed URL", files: two.with(files{userSettings: allow(s + "," + h + `, {"serverUrl": "https://other.test"}`)}), want: onlyS},
		{name: "both sides expand", env: []string{"X=y", "HOST=h.test"}, files: two.with(files{
			userSettings: allow(`{"serverCommand": ["run", "y"]}, {"serverUrl": "https://${HOST}/*"}`),
		}), want: both},
		{name: "a denial wins, from any file", files: two.with(files{managedSettings: allow(s + "," + h), localSettings: deny(`{"serverCommand": ["run", "x"]}`)}),
			want: onlyH, problem: []string{"s", "serverCommand", "deniedMcpServers", "settings.local.json, line 1"}},
		{name: "a malformed entry is dropped and named", files: two.with(files{userSettings: deny(`{"typo": 1},` + h)}), want: onlyS, problem: []string{"malformed"}},
		{name: "a name with a stray space is warned about", files: two.with(files{userSettings: deny(`{"serverName": "s "}`)}), want: both, problem: []string{"whitespace"}},
		{name: "a denied winner has no stand-in", files: files{
			userFile: object(`"mcpServers": {"s": {"command": "other"}}`, project(trusted, servers("s"))), userSettings: deny(`{"serverCommand": ["s"]}`),
		}, want: "s local blocked"},
		{name: "--mcp-config is under policy", files: files{userSettings: deny(s)}, selection: config.Selection{MCPConfigs: []string{object(servers("s"))}}, want: "s flag blocked"},
		{name: "hidden drop-ins", files: two.with(files{
			"managed/managed-settings.d/.1.json": deny(s), "managed/managed-settings.d/1.txt": deny(s), "managed/managed-settings.d/2.json": deny(h),
		}), want: onlyS},
	})
}

func TestManagedServers(t *testing.T) {
	own := files{userFile: object(project(trusted, servers("l")))}
	provides := func(entry string) files { return files{managedSettings: `{"managedMcpServers": {"m": ` + entry + `}}`} }
	strict := func(value string) string { return `{"strictPluginOnlyCustomization": ` + value + `}` }
	const dropIn = "managed/managed-settings.d/1.json"
	const remote = `{"type": "http", "url": "https://h.test/k3y/mcp", "headers": {"X-Team": "true"}}`
	run(t, []scenario{
		{name: "sole control", files: own.with(files{managedFile: object(servers("m"))}), want: "l local blocked, m managed", problem: []string{"l", "managed-mcp.json"}},
		{name: "even if corrupt", files: own.with(files{managedFile: "{"}), want: "l local blocked"},
		{name: "or empty", files: own.with(files{managedFile: ""}), want: "l local blocked"},
		{name: "the allowlist reaches only entries with variables", files: own.with(files{
			managedSettings: allow(""), managedFile: `{"mcpServers": {"plain": {"command": "p", "env": {"A": "${A}"}}, "open": {"command": "${A:-p}"}}}`,
		}), want: "l local blocked, plain managed, open managed blocked"},
		{name: "provided beside the user's", files: own.with(provides(remote)), want: "l local, m managed"},
		{name: "not over plain http", files: provides(`{"type": "http", "url": "http://h.test"}`), problem: []string{"m", "https://"}},
		{name: "not a program", files: provides(`{"command": "m"}`), problem: []string{"m", `"http" or "sse"`}},
		{name: "not with variables", files: provides(`{"type": "sse", "url": "https://h.test/${A}"}`), problem: []string{"m", "no variables"}},
		{name: "not from the user's settings", files: files{userSettings: provides(remote)[managedSettings]}, problem: []string{"only in managed settings"}},
		{name: "a later entry replaces, even one that does not load", files: provides(remote).with(files{dropIn: provides(`{"command": "m"}`)[managedSettings]}),
			problem: []string{"m", "1.json"}},
		{name: "a later list adds", files: own.with(files{managedSettings: strict(`["mcp"]`), dropIn: strict(`["hooks"]`)}), want: "l local blocked"},
		{name: "a later value replaces", files: own.with(files{managedSettings: strict("true"), dropIn: strict("false")}), want: "l local"},
		{name: "plugins only", files: own.with(kit).with(files{managedSettings: `{"strictPluginOnlyCustomization": ["mcp"]}`}), want: "plugin:kit:k plugin, l local blocked"},
	})
	d := newWorld(t, provides(remote)).load().Definitions[0]
	if shown := d.Masked(); d.Target() != "https://h.test/***" || shown.Headers[0].Value != "***" {
		t.Errorf("a provided server is shown as %+v", shown)
	}
}

func TestPolicyJudgesAnEntryThatIsNotStoredYet(t *testing.T) {
	w := newWorld(t, files{managedSettings: allow(`{"serverUrl": "https://h.test/*"}`)})
	w.env = []string{"HOST=h.test"}
	for url, want := range map[string]error{"https://${HOST}/mcp": nil, "https://other.test/mcp": fault.NotAllowed} {
		s := w.load()
		if err := resolve.Permit(s.Sources, s.Suppose("a", config.User, config.Entry{Type: config.HTTP, URL: url})); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", url, err, want)
		}
	}
}

func TestToolRules(t *testing.T) {
	w := newWorld(t, files{
		userFile: object(project(`"mcpServers": {
			"db": {"command": "x", "disabledTools": ["drop_*", "v?"]}, "db2": {"command": "x"}, "my.srv": {"command": "x"},
			"few": {"command": "x", "allowedTools": ["get*"]}, "none": {"command": "x", "allowedTools": []}, "off": {"command": "x"}}`)),
		userSettings:   `{"permissions": {"ask": ["mcp__db", "mcp__*__send"], "allow": ["mcp__off"]}}`,
		sharedSettings: `{"permissions": {"deny": ["Bash(*)", "mcp__db__erase", "mcp__my_srv__a_b", "mcp__off__*", "mcp__db2__run(x:1)"]}}`,
	})
	plan := w.load().Plan
	for name, want := range map[string]resolve.Rule{
		"db erase": resolve.Deny, "db erase2": resolve.Ask, "db drop_a/b": resolve.Deny, "db v1": resolve.Deny,
		"db2 erase": resolve.Allow, "db2 send": resolve.Ask, "db2 run": resolve.Deny, "my.srv a.b": resolve.Deny,
		"few get_x": resolve.Allow, "few put": resolve.Deny, "none x": resolve.Deny, "off x": resolve.Deny,
	} {
		server, tool, _ := strings.Cut(name, " ")
		if got, reason := plan.Server(server).ToolRule(tool); got != want || (reason == "") != (want == resolve.Allow) {
			t.Errorf("%s: got %v (%s), want %v", name, got, reason, want)
		}
	}
}
