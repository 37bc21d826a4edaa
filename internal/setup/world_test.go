package setup

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
)

// The files of a world, from its top. In their content and in env, @ stands for that top.
const (
	userFile        = "home/.claude.json"
	userSettings    = "home/.claude/settings.json"
	mcpFile         = "src/p/.mcp.json"
	sharedSettings  = "src/p/.claude/settings.json"
	localSettings   = "src/p/.claude/settings.local.json"
	managedSettings = "managed/managed-settings.json"
	managedFile     = "managed/managed-mcp.json"
	gitDir          = "src/p/.git/HEAD"
)

type files map[string]string

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// servers returns an mcpServers member with a stdio entry for each name, whose command is that name.
func servers(names ...string) string {
	var entries []string
	for _, name := range names {
		entries = append(entries, `"`+name+`": {"command": "`+name+`"}`)
	}
	return `"mcpServers": {` + strings.Join(entries, ", ") + `}`
}

func object(members ...string) string { return "{" + strings.Join(members, ",\n") + "}" }

// project returns the member of the user's file that is about the world's project.
func project(members ...string) string { return `"projects": {"@/src/p": ` + object(members...) + `}` }

const trusted = `"hasTrustDialogAccepted": true`

type world struct {
	testing.TB
	top       string
	dir       string
	env       []string
	selection config.Selection
}

func newWorld(t testing.TB, content files) *world {
	w := &world{TB: t, top: config.RealPath(t.TempDir()), dir: "src/p"}
	w.write(content)
	return w
}

func (w *world) fill(text string) string {
	return strings.ReplaceAll(text, "@/", filepath.ToSlash(w.top)+"/")
}

func (w *world) path(name string) string { return filepath.Join(w.top, name) }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(content files) {
	for name, text := range content {
		w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
		w.must(os.WriteFile(w.path(name), []byte(w.fill(text)), 0o600))
	}
}

func (w *world) places() config.Places {
	w.must(os.MkdirAll(w.path(w.dir), 0o700))
	places := config.Places{Dir: w.path(w.dir), Home: w.path("home"), ManagedDir: w.path("managed"), StateDir: w.path("state")}
	for _, pair := range w.env {
		places.Env = append(places.Env, w.fill(pair))
	}
	return places
}

func (w *world) load() *Setup {
	w.Helper()
	s, err := Load(w.places(), w.selection)
	w.must(err)
	return s
}

func (w *world) launch(name string) config.Launch {
	w.Helper()
	server, err := w.load().Server(name)
	w.must(err)
	return server.Launch
}

// expect checks the whole plan, in order. Each server is its name, its scope and, unless it is allowed, its verdict.
func (w *world) expect(want string) {
	w.Helper()
	words := map[resolve.Verdict]string{
		resolve.Pending: " pending", resolve.Rejected: " rejected", resolve.Blocked: " blocked", resolve.Disabled: " disabled",
		resolve.Untrusted: " untrusted", resolve.NotConfigured: " not-configured",
	}
	var got []string
	plan := w.load().Plan
	for _, server := range plan.Servers {
		got = append(got, server.Name+" "+server.Scope+words[server.Verdict])
	}
	if strings.Join(got, ", ") != want {
		w.Errorf("got  %s\nwant %s\nproblems: %+v", strings.Join(got, ", "), want, plan.Problems)
	}
}

// expectProblem checks that one problem's message and hint have all the words.
func (w *world) expectProblem(words ...string) {
	w.Helper()
	problems := w.load().Plan.Problems
	if !slices.ContainsFunc(problems, func(p config.Problem) bool {
		said := config.Place(p.File, p.Line) + " " + p.Server + " " + p.Message + " " + p.Hint
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(said, word) })
	}) {
		w.Errorf("no problem has %q: %+v", words, problems)
	}
}

type scenario struct {
	name      string
	files     files
	dir       string
	env       []string
	selection config.Selection
	want      string
	problem   []string
}

func run(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			w := newWorld(t, s.files)
			if w.env, w.selection = s.env, s.selection; s.dir != "" {
				w.dir = s.dir
			}
			w.expect(s.want)
			if s.problem != nil {
				w.expectProblem(s.problem...)
			}
		})
	}
}
