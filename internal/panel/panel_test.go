package panel

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/schema"
	"github.com/patchbay-mcp/patchbay/internal/service"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// The panel's work with real servers, on a real terminal, is tested in package cli.

// A crowd is a host with ten tools on each of its servers, whose texts are awkward to lay out.
type crowd struct {
	service.Host
	servers []patchbay.Server
	tools   []patchbay.Tool
}

const awkward = "Creates 課題 in the\ttracker 👩‍👩‍👧.\x1b[2J\n\nIt goes on at some length, so that it has to be wrapped or cut to fit."

func newCrowd(servers int) *crowd {
	c := &crowd{}
	statuses := []patchbay.Status{patchbay.StatusConnected, patchbay.StatusConnected, patchbay.StatusFailed, patchbay.StatusPending}
	for i := range servers {
		name := fmt.Sprintf("server%d%s", i, strings.Repeat("長", i%3*12))
		c.servers = append(c.servers, patchbay.Server{
			Name: name, Scope: []string{"user", "project"}[i/2%2], Type: "stdio", Target: awkward, Status: statuses[i%4], Detail: awkward,
		})
		for j := range 10 {
			tool := fmt.Sprintf("create_item_%d", j)
			c.tools = append(c.tools, patchbay.Tool{
				Server: name, Name: tool, ID: fmt.Sprint("s", i, "__", tool), Description: awkward,
				InputSchema: []byte(`{"type":"object","properties":{"title":{"type":"string"},"labels":{"type":"array"}}}`),
			})
		}
	}
	return c
}

func (c *crowd) Servers(context.Context) (patchbay.Listing, error) {
	return patchbay.Listing{Servers: c.servers, Problems: []patchbay.Problem{{}}}, nil
}

func (c *crowd) Tools(context.Context, patchbay.Filter) (patchbay.ToolList, error) {
	return patchbay.ToolList{Tools: c.tools}, nil
}

func (c *crowd) Search(context.Context, patchbay.Query) (patchbay.ToolList, error) {
	return patchbay.ToolList{Tools: c.tools[:min(len(c.tools), 3)]}, nil
}

func (*crowd) Resources(context.Context, patchbay.Filter) (patchbay.ResourceList, error) {
	return patchbay.ResourceList{Resources: []patchbay.Resource{{Server: "server0", URI: "note://a b", Name: awkward}}}, nil
}

func (*crowd) Prompts(context.Context, patchbay.Filter) (patchbay.PromptList, error) {
	return patchbay.PromptList{Prompts: []patchbay.Prompt{{Server: "server0", Name: "greet", Description: awkward}}}, nil
}

// chatter answers every action with a long text.
type chatter struct{}

func (chatter) Run(_ context.Context, console Console, _ string, _ ...string) bool {
	_, err := fmt.Fprint(console, strings.Repeat(text.Red.Paint(awkward), 9))
	return err == nil
}

func (c chatter) Approve(ctx context.Context, console Console, _ string) bool {
	return c.Run(ctx, console, "")
}

func (c chatter) Preview(ctx context.Context, console Console, _ string) bool {
	return c.Run(ctx, console, "")
}

func (c chatter) Diagnose(ctx context.Context, console Console, _ patchbay.Listing, _ string) bool {
	return c.Run(ctx, console, "")
}

func (chatter) Complete(_ context.Context, _ string, _ []string, word string) []schema.Completion {
	return slices.Repeat([]schema.Completion{{Word: word + "x", Description: awkward}}, 20)
}

func loaded(tb testing.TB, servers int) *snapshot {
	s, err := takeSnapshot(tb.Context(), newCrowd(servers), nil)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func open(tb testing.TB, s *snapshot, width, height int) *model {
	m := newModel(tb.Context(), Options{Host: newCrowd(len(s.servers)), Actions: chatter{}, Dir: "/no/such/" + strings.Repeat("folder/", 9)})
	m.width, m.height, m.snapshot = width, height, s
	m.send = func(msg tea.Msg) { m.Update(msg) }
	return m
}

// finish does a command's work in place.
func finish(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	switch msg := cmd().(type) {
	case tea.BatchMsg:
		for _, cmd := range msg {
			finish(cmd)
		}
	case step:
		finish(msg())
	}
}

func typed(r rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: r, Text: string(r)} }

func TestEveryScreenFitsItsWindow(t *testing.T) {
	var keys []tea.KeyPressMsg
	for _, r := range "/:@?!acdlr12345gG長" {
		keys = append(keys, typed(r))
	}
	for _, code := range []rune{tea.KeyEnter, tea.KeyEnter, tea.KeyEscape, tea.KeyEscape, tea.KeyTab, tea.KeyUp, tea.KeyDown, tea.KeyLeft, tea.KeyRight, tea.KeyPgDown, tea.KeyBackspace} {
		keys = append(keys, tea.KeyPressMsg{Code: code})
	}
	snapshots := []*snapshot{loaded(t, 30), loaded(t, 1), loaded(t, 0)}
	rapid.Check(t, func(r *rapid.T) {
		m := open(t, snapshots[0], rapid.IntRange(minWidth, 130).Draw(r, "width"), rapid.IntRange(minHeight, 40).Draw(r, "height"))
		for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 20, 40).Draw(r, "keys") {
			if key.Text == "G" {
				m.adopt(rapid.SampledFrom(snapshots).Draw(r, "snapshot"), nil)
			}
			_, cmd := m.Update(key)
			finish(cmd)
			content := m.View().Content
			lines := strings.Split(content, "\n")
			if len(lines) != m.height || styled(content) != content || strings.Contains(content, "\t") ||
				slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) != m.width }) {
				r.Fatalf("after %s:\n%s", key, content)
			}
		}
	})
}

func TestTheKeysFitTheSmallestUsualWindow(t *testing.T) {
	m := open(t, loaded(t, 1), 80, 24)
	m.Update(typed('?'))
	if page := ansi.Strip(m.View().Content); slices.ContainsFunc(strings.Split(ansi.Strip(help), "\n"), func(line string) bool { return !strings.Contains(page, line) }) {
		t.Errorf("the help is wrapped or cut:\n%s", page)
	}
}

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		`a.b  x='1 2' y="3 \" 4"`: {"a.b", "x=1 2", `y=3 " 4`},
		`t p=C:\dir\file q=a\ b`:  {"t", `p=C:\dir\file`, "q=a b"},
		`t j:='{"a": "\n"}' ''`:   {"t", `j:={"a": "\n"}`, ""},
		`t x=$HOME;*`:             {"t", "x=$HOME;*"},
	} {
		if got := split(line); !slices.Equal(got.words, want) || got.unclosed {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}

func TestQuotedWordsComeBackWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringOfN(rapid.RuneFrom([]rune("a'\"\\ \t@=é")), 1, 8, -1).Draw(t, "word")
		if got := split("t " + quoted(word)); !slices.Equal(got.words, []string{"t", word}) || got.last != 2 || got.unclosed {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestWrappedLinesKeepTheirColourAndMargin(t *testing.T) {
	got := wrap("  "+text.Red.Paint("one two")+" three\nfour", 7)
	want := []string{"  \x1b[31mone" + text.Reset, "  \x1b[31mtwo" + text.Reset + text.Reset, "  three", "four"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEditor(t *testing.T) {
	var e editor
	e.insert("one two\x1b[2J\r\nthree\n")
	control := func(r rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: r, Mod: tea.ModCtrl} }
	for _, key := range []tea.KeyPressMsg{control('w'), typed('é'), {Code: tea.KeyHome}, {Code: tea.KeyDelete}, typed('O'), {Code: tea.KeyRight}} {
		e.press(key)
	}
	if line, column := e.view("> ", 14); e.String() != "One two\né" || line != "> One two↵é   " || column != 4 {
		t.Errorf("got %q, shown as %q at %d", e.String(), line, column)
	}
}

func TestProjectFilesComeNearestFirst(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a/deep.go", "z.md", ".git/config", "a/node_modules/x.js", ".mcp.json"} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	if got := projectFiles(dir); !slices.Equal(got, []string{".mcp.json", "z.md", "a/deep.go"}) {
		t.Errorf("got %q", got)
	}
}

// BenchmarkKeystroke times a key and the frame that follows, with 300 servers and 3,000 tools.
func BenchmarkKeystroke(b *testing.B) {
	backspace := tea.KeyPressMsg{Code: tea.KeyBackspace}
	for _, c := range []struct {
		name, opening string
		keys          [2]tea.KeyPressMsg
	}{
		{"servers", "", [2]tea.KeyPressMsg{typed('j'), typed('k')}},
		{"search", "/create", [2]tea.KeyPressMsg{typed('_'), backspace}},
		{"try", ":server", [2]tea.KeyPressMsg{typed('2'), backspace}},
	} {
		b.Run(c.name, func(b *testing.B) {
			m := open(b, loaded(b, 300), 80, 24)
			for _, r := range c.opening {
				_, cmd := m.Update(typed(r))
				finish(cmd)
			}
			for i := 0; b.Loop(); i++ {
				m.Update(c.keys[i%2])
				m.View()
			}
		})
	}
}
