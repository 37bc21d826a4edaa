package panel

import (
	"context"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// A screen fills the space between the title and the list of keys.
type screen interface {
	press(key tea.KeyPressMsg) tea.Cmd
	// input returns the line that takes pasted text, or nil.
	input() *editor
	// edited follows a change to that line.
	edited() tea.Cmd
	view(width, height int) frame
}

type frame struct {
	body   []string
	prompt string // before the input, if there is one
	keys   []string
	split  int // the column of a vertical rule in the body, or 0
}

type model struct {
	Options
	ctx  context.Context
	send func(tea.Msg)

	width, height int
	notice        string // takes the place of the keys until the next one is pressed

	loader
	snapshot *snapshot
	files    func() []string
	history  []string // of the line to try

	browser *browser
	screen  screen
}

func newModel(ctx context.Context, options Options) *model {
	m := &model{Options: options, ctx: ctx, snapshot: &snapshot{}, loader: loader{trouble: map[string]string{}}}
	m.files = sync.OnceValue(func() []string { return projectFiles(options.Dir) })
	m.browser = &browser{model: m}
	m.screen = m.browser
	return m
}

// A step is a message that runs on Bubble Tea's goroutine.
type step func() tea.Cmd

// async does work in the background, and hands its outcome to then on Bubble Tea's goroutine.
func async[T any](work func() T, then func(T) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		outcome := work()
		return step(func() tea.Cmd { return then(outcome) })
	}
}

// latest drops the outcome of work that newer work has overtaken.
type latest struct{ round int }

func (l *latest) begin() (current func() bool) {
	l.round++
	round := l.round
	return func() bool { return l.round == round }
}

func (m *model) Init() tea.Cmd { return tea.Batch(m.watch, m.browser.tick()) }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case step:
		return m, msg()
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.PasteMsg:
		if input := m.screen.input(); input != nil {
			input.insert(msg.Content)
			return m, m.screen.edited()
		}
	case tea.KeyPressMsg:
		m.notice = ""
		switch msg.String() {
		case "ctrl+c":
			return m, tea.Quit
		case "ctrl+z":
			return m, tea.Suspend
		}
		return m, m.screen.press(msg)
	}
	return m, nil
}

func (m *model) back() tea.Cmd {
	m.screen = m.browser
	return nil
}

const (
	minWidth, minHeight = 66, 14
	chrome              = 4 // the title, the keys and a rule for each
)

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	if m.width < minWidth || m.height < minHeight {
		view.Content = ansi.Wrap("The panel needs a larger window.", m.width, "")
		return view
	}
	input, height := m.screen.input(), m.height-chrome
	if input != nil {
		height--
	}
	f := m.screen.view(m.width, height)
	lines := append(make([]string, 0, m.height), m.title(), rule(m.width, f.split, "┬"))
	for i := range height {
		lines = append(lines, fit(at(f.body, i), m.width))
	}
	lines = append(lines, rule(m.width, f.split, "┴"))
	if input != nil {
		line, column := input.view("  "+f.prompt+" ", m.width)
		view.Cursor = tea.NewCursor(column, len(lines))
		lines = append(lines, line)
	}
	footer := keyList(f.keys, m.width-margins)
	if m.notice != "" {
		footer = strings.ReplaceAll(m.notice, "\t", " ") + text.Reset
	}
	view.Content = strings.Join(append(lines, fit("  "+footer, m.width)), "\n")
	return view
}

func (m *model) title() string {
	summary := m.snapshot.summary
	room := m.width - ansi.StringWidth(summary) - len("  patchbay  ") - 3
	dir := m.shorten(m.Dir)
	if over := ansi.StringWidth(dir) - room; over > 0 {
		dir = ansi.TruncateLeft(dir, over+1, "…")
	}
	return spread("  "+text.Bold.Paint("patchbay")+"  "+text.Dim.Paint(dir), summary+" ", m.width)
}
