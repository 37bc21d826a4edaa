package panel

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/patchbay-mcp/patchbay/internal/schema"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const offersShown = 8

// A line is the screen on which to try a tool, a resource or a prompt. Above it is the last result,
// or else the manual of the tool that it names.
type line struct {
	*model
	typed    editor
	recalled int // how far back in the history

	offers     []schema.Completion
	offersFor  string // the text before the cursor that they complete
	cursor     cursor
	completing latest

	title   string
	page    page
	manual  string // the tool that the page is about
	filling latest
}

func (m *model) openLine(start string) tea.Cmd {
	l := &line{model: m}
	l.typed.set(start)
	m.screen = l
	return l.edited()
}

// try opens the line on an item. A tool never runs before the person has pressed Enter there.
func (m *model) try(it item) tea.Cmd {
	if !it.ready {
		return m.openLine(text.Printable(quoted(it.word)) + " ")
	}
	l := &line{model: m}
	l.typed.set(text.Printable(quoted(it.word)))
	m.screen = l
	return l.run()
}

func (l *line) input() *editor { return &l.typed }

func (l *line) press(key tea.KeyPressMsg) tea.Cmd {
	switch name := key.String(); name {
	case "esc":
		return l.back()
	case "tab":
		return l.withOffers(l.acceptOffer)
	case "enter":
		return l.enter()
	case "pgup", "pgdown":
		l.page.scroll(name)
	case "up", "down", "ctrl+p", "ctrl+n":
		if by, _ := distance(name, 0, 0); len(l.offers) > 0 {
			l.cursor.move(name, len(l.offers))
		} else {
			l.recall(-by)
		}
	default:
		if l.typed.press(key) {
			return l.edited()
		}
	}
	return nil
}

func (l *line) recall(back int) {
	l.completing.begin()
	if l.recalled = max(min(l.recalled+back, len(l.history)), 0); l.recalled > 0 {
		l.typed.set(l.history[len(l.history)-l.recalled])
	} else if back < 0 {
		l.typed.set("")
	}
}

// enter finishes a name that is only begun, and otherwise runs the line as it stands.
func (l *line) enter() tea.Cmd {
	typed := l.typed.String()
	p := split(typed)
	if len(p.words) != 1 || p.last == len(typed) || len(l.typed.after) > 0 {
		return l.run()
	}
	return l.withOffers(func() tea.Cmd {
		if len(l.offers) == 0 || l.cursor.index == 0 && slices.ContainsFunc(l.offers, func(offer schema.Completion) bool { return offer.Word == p.words[0] }) {
			return l.run()
		}
		return l.acceptOffer()
	})
}

// withOffers waits for the offers if the keys have come faster than they.
func (l *line) withOffers(then func() tea.Cmd) tea.Cmd {
	if l.offers == nil || l.offersFor != string(l.typed.before) {
		return l.complete(then)
	}
	return then()
}

func (l *line) acceptOffer() tea.Cmd {
	if len(l.offers) == 0 {
		return nil
	}
	before, offer := string(l.typed.before), l.offers[l.cursor.index]
	if before = before[:split(before).last] + quoted(offer.Word); !offer.Partial {
		before += " "
	}
	l.typed.before = []rune(before)
	return l.edited()
}

func (l *line) edited() tea.Cmd {
	if l.recalled = 0; l.typed.String() == "" {
		l.completing.begin()
		l.offers = nil
		return nil
	}
	return tea.Batch(l.complete(nil), l.showManual())
}

func (l *line) complete(then func() tea.Cmd) tea.Cmd {
	before, known, current := string(l.typed.before), l.snapshot, l.completing.begin()
	return async(func() []schema.Completion { return l.completions(known, before) }, func(offers []schema.Completion) tea.Cmd {
		if !current() || l.screen != l {
			return nil
		}
		if l.offers, l.offersFor, l.cursor = offers, before, (cursor{}); then != nil {
			return then()
		}
		return nil
	})
}

func (l *line) showManual() tea.Cmd {
	words := split(l.typed.String()).words
	if len(words) == 0 || words[0] == l.manual || !l.snapshot.hasTool(words[0]) {
		return nil
	}
	name, current := words[0], l.filling.begin()
	l.manual = name
	return async(func() string {
		return styled(text.Cut(capture(func(console Console) { l.Actions.Run(l.asking(), console, "tools", name) }), maxWrite))
	}, func(printed string) tea.Cmd {
		if current() {
			l.title, l.page = "", page{content: printed}
		}
		return nil
	})
}

func (s *snapshot) hasTool(name string) bool {
	for i := range s.tools {
		if tool := &s.tools[i]; strings.HasSuffix(name, tool.Name) && name == tool.Server+"."+tool.Name {
			return true
		}
	}
	return false
}

func (l *line) run() tea.Cmd {
	typed := l.typed.String()
	p := split(typed)
	if p.unclosed {
		l.notice = text.Red.Paint("A quote is not closed.")
	}
	if len(p.words) == 0 || p.unclosed {
		return nil
	}
	if len(l.history) == 0 || l.history[len(l.history)-1] != typed {
		l.history = append(l.history, typed)
	}
	l.completing.begin()
	l.filling.begin()
	l.offers, l.offersFor, l.recalled = nil, "", 0
	return l.start(typed, func(j *job) bool {
		if path, mentions := strings.CutPrefix(p.words[0], "@"); mentions && len(p.words) == 1 && slices.Contains(l.files(), path) {
			return l.Actions.Preview(j.ctx, j.console(), path)
		}
		return l.Actions.Run(j.ctx, j.console(), commandFor(p.words[0]), p.words...)
	}, func(j *job, succeeded bool) {
		if l.title, l.page, l.manual = typed, j.page, p.words[0]; succeeded {
			l.typed.set("")
		}
		l.screen = l
	})
}

func commandFor(first string) string {
	switch {
	case strings.HasPrefix(first, "@"):
		return "read"
	case strings.HasPrefix(first, "/"):
		return "prompt"
	}
	return "call"
}

const lineIntro = `
Try a tool, a resource or a prompt. Tab completes each word.

  server.tool key=text key:=JSON key@file
  @server:uri, or @ and a few letters of a resource or a file
  /server.prompt name=value`

func (l *line) view(width, height int) frame {
	var offers []string
	keys := []string{"enter run", "tab complete", "↑↓ recall", "esc back"}
	if len(l.offers) > 0 {
		offers, keys[2] = l.offerList(width, min(offersShown, height/2)), "↑↓ choose"
	}
	body := make([]string, 0, height)
	room := height - len(offers)
	if l.title != "" {
		room -= 2
	}
	lines := l.page.view(width-margins, room)
	if l.title != "" {
		body = append(body, spread(text.Bold.Paint(brief(l.title)), l.page.place(), width-margins), "")
	} else if l.page.content == "" {
		lines = wrap(text.Dim.Paint(lineIntro), width-margins)
	}
	if l.page.end() > 0 {
		keys = slices.Insert(keys, 3, "pgdown scroll")
	}
	body = append(append(indent(body), indent(lines)...), make([]string, height)...)
	return frame{body: append(body[:height-len(offers)], offers...), prompt: text.Cyan.Paint("try"), keys: keys}
}

func (l *line) offerList(width, height int) []string {
	from, to := l.cursor.window(len(l.offers), height)
	var items []item
	for _, offer := range l.offers[from:to] {
		items = append(items, item{name: offer.Word, about: offer.Description})
	}
	lines := []string{"  " + text.Dim.Paint(strings.Repeat("┄", width-margins))}
	for i, offer := range columns(items, width) {
		lines = append(lines, row(offer, width, from+i == l.cursor.index, true))
	}
	return lines
}
