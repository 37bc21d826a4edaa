package setup

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

const approveAll = `{"enableAllProjectMcpServers": true}`

func TestPrecedence(t *testing.T) {
	everyScope := files{
		"state/connectors.json": object(servers("c", "u")),
		userFile:                object(servers("u", "p", "l", "f"), project(trusted, servers("l", "f"))),
		mcpFile:                 object(servers("p", "l")),
		userSettings:            approveAll,
	}
	flag := []string{object(servers("f"))}
	run(t, []scenario{
		{name: "nothing"},
		{name: "the strongest wins, in the weakest's place", files: everyScope, selection: config.Selection{MCPConfigs: flag},
			want: "c connector, u user, p project, l local, f flag"},
		{name: "strict", files: everyScope, selection: config.Selection{MCPConfigs: flag, Strict: true}, want: "f flag"},
		{name: "a source left out takes its approvals with it", files: everyScope, selection: config.Selection{SettingSources: []string{"project"}},
			want: "c connector, u connector, p project pending, l project pending"},
		{name: "but not its rejections", files: files{mcpFile: object(servers("a")), localSettings: `{"disabledMcpjsonServers": ["a"]}`},
			selection: config.Selection{SettingSources: []string{"project"}, ApproveProjectServers: true}, want: "a project rejected"},
		{name: "the embedding program's connectors", selection: config.Selection{Connectors: map[string]rawjson.Value{
			"a": []byte(`{"type": "http", "url": "https://h.test"}`), "bad": []byte(`{`),
		}}, want: "a connector", problem: []string{"Options.Connectors"}},
		{name: "pending, rejected and invalid entries shadow nothing", files: files{
			userFile:      object(servers("a", "b", "c"), project(trusted, `"mcpServers": {"c": {"url": "https://h.test"}}`)),
			mcpFile:       object(servers("a", "b")),
			localSettings: `{"disabledMcpjsonServers": ["b"]}`,
		}, want: "a user, b user, c user", problem: []string{"c", `"type": "http"`}},
		{name: "two endpoints", files: files{userFile: object(`"mcpServers": {"a": {"command": "old"}}`, project(servers("a")))},
			want: "a local", problem: []string{"a (local scope) is used", "old (user scope)", "patchbay remove -s user a"}},
		{name: "parents' files, past the repository", dir: "src/p/sub", files: files{
			gitDir: "", userSettings: approveAll, "src/.mcp.json": object(servers("above")), mcpFile: object(servers("root")),
		}, want: "above project, root project"},
		{name: "CLAUDE_CONFIG_DIR", env: []string{"CLAUDE_CONFIG_DIR=@/moved"}, files: files{
			userFile: object(servers("home")), "moved/.claude.json": object(project(servers("moved"))),
			mcpFile: object(servers("p")), "moved/settings.json": approveAll,
		}, want: "p project, moved local"},
		{name: "servers in settings define nothing", files: files{sharedSettings: object(servers("a"))},
			problem: []string{"settings.json", "mcpServers", "defines nothing"}},
		{name: "disabled, but pending comes first", files: files{
			userFile: object(project(`"disabledMcpServers": ["p", "l"]`, `"mcpServers": {"l": {"command": "l"}, "e": {"command": "e", "disabled": true}}`)),
			mcpFile:  object(servers("p")),
		}, want: "p project pending, l local disabled, e local disabled"},
		{name: "an empty url", files: files{userFile: `{"mcpServers": {"a": {"type": "http", "url": ""}}}`}, want: "a user not-configured"},
		{name: "never itself", files: files{userFile: object(project(`"mcpServers": {"a": {"command": "C:\\bin\\Patchbay.exe", "args": ["serve"]}}`))},
			want: "a local disabled"},
	})
}

func worktree(back string) files {
	return files{
		userFile:                           object(project(trusted, servers("l"))),
		localSettings:                      approveAll,
		mcpFile:                            object(servers("main")),
		"src/tree/.mcp.json":               object(servers("own")),
		"src/tree/.git":                    "gitdir: @/src/p/.git/worktrees/t\n",
		"src/p/.git/worktrees/t/commondir": "../..\n",
		"src/p/.git/worktrees/t/gitdir":    back,
	}
}

func TestProjectKey(t *testing.T) {
	linked := worktree("@/src/tree/.git\n")
	run(t, []scenario{
		{name: "outside git, a parent's servers are not inherited", dir: "src/p/sub", files: files{userFile: object(project(servers("l")))}},
		{name: "in git they are", dir: "src/p/sub", files: files{gitDir: "", userFile: object(project(servers("l")))}, want: "l local"},
		{name: "a worktree", dir: "src/tree", files: linked, want: "own project, l local"},
		{name: "entries under a worktree's own path are explained", dir: "src/tree",
			files: linked.with(files{userFile: `{"projects": {"@/src/tree": {` + servers("lost") + `}}}`}),
			want:  "own project pending", problem: []string{"src/tree", "are not used", "worktrees share"}},
		{name: "a folder that only claims to be one", dir: "src/tree", files: worktree("@/src/other/.git\n"), want: "own project pending"},
		{name: "a submodule is its own project", dir: "src/p/mod", files: files{
			gitDir: "", userFile: object(project(servers("l"))), "src/p/mod/.git": "gitdir: ../.git/modules/mod\n",
		}},
	})
	w := newWorld(t, linked)
	w.dir = "src/tree/sub"
	if got := w.launch("l").Dir; got != w.path("src/tree") {
		t.Errorf("a worktree's server starts in %s", got)
	}
}

func inUTF16(text string) string {
	out := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	var scenarios []scenario
	for _, form := range []struct {
		name, content, want string
		problem             []string
	}{
		{"BOM and CRLF", "\ufeff{\r\n" + servers("a") + "\r\n}\r\n", "a project", nil},
		{"UTF-16", inUTF16(object(servers("año"))), "año project", []string{"UTF-16"}},
		{"comments", "{\n// ours\n" + servers("a") + ",\n} // end", "a project", []string{"line 2", "comment", "Claude Code"}},
		{"a comment that a lone CR ends", "// ours\r" + object(servers("a")), "a project", []string{"comment"}},
		{"servers", `{"servers": {"a": {"command": "a"}}}`, "a project", []string{"mcpServers"}},
		{"no wrapper", `{"$schema": "x", "a": {"command": "a"}}`, "a project", []string{"mcpServers"}},
		{"one bare entry", `{"command": "a", "args": []}`, "", []string{"no name"}},
		{"a misspelt wrapper", `{"mcpservers": {"a": {"command": "a"}}}`, "", []string{"mcpservers", "mcpServers"}},
		{"an entry beside the wrapper", object(servers("a"), `"b": {"command": "b"}`), "a project", []string{"line 2", `"b"`}},
		{"a name twice", `{"mcpServers": {"a": 1, "b": {"command": "b"}, "a": {"command": "a"}}}`, "a project, b project", []string{"twice"}},
		{"a bad entry among good ones", "{\"mcpServers\": {\"a\": {\"command\": \"a\"},\n\"bad\": {}, \"workspace\": {\"command\": \"w\"}}}", "a project", []string{"line 2", "bad", "command"}},
		{"empty", "", "", nil},
		{"cut short", "{\n\"mcpServers\": {\n\"a\": {\"command\": \"a", "", []string{"line 3", "cut short"}},
		{"curly quotes", "{\n“mcpServers”: {}}", "", []string{"line 2", "curly"}},
		{"single backslashes", `{"mcpServers": {"a": {"command": "C:\dev\x"}}}`, "", []string{"backslash twice"}},
		{"Latin-1", "{\"mcpServers\": {\"a\": {\"command\": \"a\xf1o\"}}}", "", []string{"command", "UTF-8"}},
		{"null", `{"mcpServers": null}`, "", []string{"not an object"}},
		{"a list", `[]`, "", []string{"JSON object"}},
		{"too deep", "/**/" + strings.Repeat("[", 300_000), "", []string{"nested more than"}},
		{"a comment in a file of many objects", "/* two\nlines */" + object(servers("a"), `"x": [`+strings.Repeat("{},", 300_000)+`]`), "a project", []string{"comment"}},
		{"a slip after a comment", "/* two\nlines */{\n" + servers("a") + "\n\"x\": 1}", "", []string{"line 4", "missing comma"}},
		{"a Windows path that is valid JSON", `{"mcpServers": {"a": {"command": "C:\tools\node.exe"}}}`, "a project", []string{"command", "backslash twice"}},
	} {
		scenarios = append(scenarios, scenario{name: form.name, files: files{userSettings: approveAll, mcpFile: form.content}, want: form.want, problem: form.problem})
	}
	run(t, scenarios)
}

func TestWhatMayRestrictMustBeReadable(t *testing.T) {
	for want, content := range map[string]files{
		".claude.json, line 1":          {userFile: `{"mcpServers": `},
		"cp ":                           {userFile: "", "home/.claude/backups/.claude.json.backup.1": "{}"},
		"settings.local.json, line 2":   {localSettings: "{\nbroken"},
		"10.json":                       {"managed/managed-settings.d/10.json": "{"},
		"deniedMcpServers must be":      {managedSettings: `{"deniedMcpServers": {"serverName": "a"}}`},
		"disabledMcpjsonServers must":   {sharedSettings: `{"disabledMcpjsonServers": "a"}`},
		"deny is given twice":           {userSettings: `{"permissions": {"deny": ["mcp__a"], "deny": []}}`},
		"settings.json: the file canno": {userSettings + "/x": ""},
		"consent.json":                  {"state/consent.json": "{"},
	} {
		w := newWorld(t, content)
		_, err := Load(w.places(), w.selection)
		if !errors.Is(err, fault.Failure) || !strings.Contains(err.Error()+fault.From(err).Hint, want) {
			t.Errorf("got %v, want a failure with %q", err, want)
		}
	}
	w := newWorld(t, nil)
	for _, selection := range []config.Selection{{MCPConfigs: []string{"nosuch.json"}}, {MCPConfigs: []string{"{"}}, {Settings: "nosuch.json"}} {
		if _, err := Load(w.places(), selection); !errors.Is(err, fault.Usage) {
			t.Errorf("%+v: got %v, want a usage error", selection, err)
		}
	}
}

func TestStampsCoverWhatWasReadOrLookedFor(t *testing.T) {
	start := files{mcpFile: object(servers("a")), userFile: object(project(`"mcpServers": {"e": {"command": "e", "envFile": ".env"}}`))}
	for _, change := range []files{
		{mcpFile: object(servers("b"))}, // of the same size, and perhaps in the same tick of the clock
		{"src/.mcp.json": "{}"}, {localSettings: "{}"}, {gitDir: ""}, {"managed/managed-settings.d/1.json": "{}"},
		{managedFile: "{}"}, {"state/consent.json": "{}"}, {"state/connectors.json": "{}"}, {"src/p/.env": "A=1"},
	} {
		w := newWorld(t, start)
		stamps := w.load().Stamps
		if w.write(files{"src/p/unrelated": ""}); stamps.Changed() {
			t.Fatal("changed with no change")
		}
		if w.write(change); !stamps.Changed() {
			t.Errorf("%v went unnoticed", change)
		}
	}
}

func TestLoadingWritesNothing(t *testing.T) {
	w := newWorld(t, files{mcpFile: object(servers("a")), userSettings: approveAll})
	w.load()
	if _, err := os.Stat(w.path("state")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the state folder: %v", err)
	}
}

func BenchmarkLoad(b *testing.B) {
	history := `"history": [` + strings.Repeat(`{"display": "fix the \"flaky\" test in the parser, and say why it failed", "pastedContents": {}},`, 210) + `{}]`
	for _, others := range []int{0, 50, 500} {
		b.Run(fmt.Sprint(others, " projects"), func(b *testing.B) {
			projects := []string{`"@/src/p": ` + object(trusted, servers("l"))}
			for i := range others {
				projects = append(projects, fmt.Sprintf(`"/other/%d": %s`, i, object(history, servers("x"))))
			}
			w := newWorld(b, files{userFile: object(servers("u"), `"projects": `+object(projects...)), mcpFile: object(servers("p")), gitDir: ""})
			for places := w.places(); b.Loop(); {
				_, err := Load(places, w.selection)
				w.must(err)
			}
		})
	}
}
