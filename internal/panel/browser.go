package panel

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/mention"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

type tab int

const (
	toolsTab tab = iota
	resourcesTab
	promptsTab
	logTab
	doctorTab
	tabs
)

const logLines = 1000

// The browser is the first screen: servers on the left, and the selected one on the right.
type browser struct {
	*model
	index, top int // the selected server, and the first line in view
	rows       int

	tab     tab
	inside  bool // the keys move on the right
	items   cursor
	page    page // the log, or doctor's findings
	reading latest
}

func (*browser) input() *editor  { return nil }
func (*browser) edited() tea.Cmd { return nil }

func (b *browser) selected() *server {
	if b.index < len(b.snapshot.servers) {
		return b.snapshot.servers[b.index]
	}
	return nil
}

// follow keeps a server selected in a new snapshot.
func (b *browser) follow(was *server) tea.Cmd {
	index := slices.IndexFunc(b.snapshot.servers, func(s *server) bool { return was != nil && s.Name == was.Name })
	if index < 0 {
		b.index, b.inside = max(min(b.index, len(b.snapshot.servers)-1), 0), false
		return b.turn(b.tab)
	}
	b.index = index
	return b.read()
}

func (b *browser) press(key tea.KeyPressMsg) tea.Cmd {
	switch name := key.String(); name {
	case "q":
		return tea.Quit
	case "?":
		return b.showText(help)
	case "/":
		return b.openSearch()
	case ":":
		return b.openLine("")
	case "@":
		return b.openLine("@")
	case "c":
		return b.showCommand("context")
	case "!":
		return b.showProblems()
	case "tab":
		return b.turn((b.tab + 1) % tabs)
	case "shift+tab":
		return b.turn((b.tab + tabs - 1) % tabs)
	case "1", "2", "3", "4", "5":
		return b.turn(tab(name[0] - '1'))
	case "left", "esc":
		b.inside = false
		return nil
	}
	if b.selected() == nil {
		return nil
	}
	return b.pressOn(b.selected(), key.String())
}

func (b *browser) pressOn(s *server, key string) tea.Cmd {
	switch key {
	case "a":
		return b.converse("Approve "+s.Name, func(j *job) bool { return b.Actions.Approve(j.ctx, j.console(), s.Name) })
	case "l":
		return b.converse("Log in to "+s.Name, func(j *job) bool { return b.Actions.Run(j.ctx, j.console(), "login", s.Name) })
	case "x":
		return b.act("reject", s.Name)
	case "e":
		return b.act("enable", s.Name)
	case "d":
		return b.act("disable", s.Name)
	case "r":
		delete(b.trouble, s.Name)
		return b.act("restart", s.Name)
	case "o":
		return b.act("logout", s.Name)
	case "right", "enter":
		if b.inside && key == "enter" && b.items.index < b.count(s) {
			return b.try(b.item(s, b.items.index))
		}
		b.inside = b.tab >= logTab || b.count(s) > 0
		return nil
	}
	switch by, moves := distance(key, b.rows, len(b.snapshot.servers)); {
	case b.inside && b.tab >= logTab:
		b.page.scroll(key)
	case b.inside:
		b.items.move(key, b.count(s))
	case moves:
		b.index = max(min(b.index+by, len(b.snapshot.servers)-1), 0)
		return b.turn(b.tab)
	}
	return nil
}

// act runs a command on a server while the person goes on browsing.
func (b *browser) act(command, name string) tea.Cmd {
	b.notice = text.Dim.Paint(command + " " + text.Line(name) + "…")
	return async(func() string {
		return capture(func(console Console) { b.Actions.Run(b.asking(), console, command, name) })
	}, func(printed string) tea.Cmd {
		if b.notice, _, _ = strings.Cut(styled(printed), "\n"); command == "logout" {
			return b.check(name) // Only the server can say whether it now needs a login.
		}
		return nil
	})
}

// turn shows a tab of the selected server from its start.
func (b *browser) turn(to tab) tea.Cmd {
	b.tab, b.items, b.page = to, cursor{}, page{tail: to == logTab}
	s := b.selected()
	if s == nil {
		return nil
	}
	b.inside = b.inside && (to >= logTab || b.count(s) > 0)
	if (to == resourcesTab || to == promptsTab) && s.Status == patchbay.StatusConnected {
		return func() tea.Msg { b.listContent(s.Name); return nil } // Few servers say when these change.
	}
	return b.read()
}

// read fills the page of the log or of doctor's findings.
func (b *browser) read() tea.Cmd {
	s, listing, on, current := b.selected(), b.snapshot.listing, b.tab, b.reading.begin()
	if s == nil || on < logTab {
		return nil
	}
	return async(func() string {
		printed := capture(func(console Console) {
			if on == logTab {
				b.Actions.Run(b.ctx, console, "logs", s.Name)
			} else {
				b.Actions.Diagnose(b.ctx, console, listing, s.Name)
			}
		})
		lines := strings.SplitAfter(printed, "\n")
		return styled(strings.Join(lines[max(len(lines)-logLines, 0):], ""))
	}, func(printed string) tea.Cmd {
		if current() && b.tab == on {
			b.page.set(printed)
		}
		return nil
	})
}

// tick keeps an open log up to date. No event says that one has grown.
func (b *browser) tick() tea.Cmd {
	return tea.Tick(time.Second, func(time.Time) tea.Msg {
		return step(func() tea.Cmd {
			if b.tab != logTab || b.screen != b {
				return b.tick()
			}
			return tea.Batch(b.read(), b.tick())
		})
	})
}

// An item is a tool, a resource or a prompt.
type item struct {
	name, about string
	word        string // how the line to try names it
	tool        *patchbay.Tool
	ready       bool // it needs no arguments and has no effects
}

func (b *browser) count(s *server) int {
	return [tabs]int{toolsTab: len(s.tools), resourcesTab: len(s.resources), promptsTab: len(s.prompts)}[b.tab]
}

func (b *browser) item(s *server, i int) item {
	switch b.tab {
	case resourcesTab:
		resource := s.resources[i]
		return item{
			name: resource.URI, about: strings.Trim(resource.Name+": "+resource.Description, ": "),
			word: mention.Of(resource).String(), ready: !resource.Template,
		}
	case promptsTab:
		prompt := s.prompts[i]
		return item{name: prompt.Name, about: prompt.Description, word: "/" + s.Name + "." + prompt.Name, ready: len(prompt.Arguments) == 0}
	}
	return toolItem(&s.tools[i])
}

func toolItem(tool *patchbay.Tool) item {
	return item{name: tool.Name, about: tool.Description, word: tool.Server + "." + tool.Name, tool: tool}
}

// columns lays out names beside their descriptions.
func columns(items []item, width int) (lines []string) {
	longest := 0
	for _, it := range items {
		longest = max(longest, ansi.StringWidth(brief(it.name)))
	}
	for _, it := range items {
		lines = append(lines, fit(brief(it.name), min(longest, width*3/4))+"  "+text.Dim.Paint(brief(it.about)))
	}
	return lines
}
