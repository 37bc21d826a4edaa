package panel

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

// maxWrite is how much of one print is shown. Wrapping a result of many megabytes would hold up the keys.
const maxWrite = 256 << 10

// A job is one command at work on a page: what it prints appears there, and when it reads, the person types.
type job struct {
	*model
	ctx    context.Context
	cancel context.CancelFunc
	title  string
	from   screen // to which it goes back

	page     page
	pending  string // the last line, until it ends; it is the prompt if the command reads
	answered int    // how many lines were in view at the last answer
	running  bool
	asked    chan string // gets the answer to an open question
	answer   editor

	reading sync.Mutex
	unread  bytes.Buffer // what the command has not yet read of an answer
}

// start runs work and shows it. then follows its end, unless the person has left.
func (m *model) start(title string, work func(*job) bool, then func(j *job, succeeded bool)) tea.Cmd {
	j := &job{model: m, title: title, from: m.screen, running: true}
	j.ctx, j.cancel = context.WithCancel(m.ctx)
	m.screen = j
	return async(func() bool { return work(j) }, func(succeeded bool) tea.Cmd {
		j.cancel()
		j.running, j.asked = false, nil
		if j.pending != "" {
			j.print("\n")
		}
		if m.screen == j && then != nil {
			then(j, succeeded)
		}
		return nil
	})
}

// converse is for a command whose last line says all that is left to say, if it succeeds.
func (m *model) converse(title string, work func(*job) bool) tea.Cmd {
	return m.start(title, work, func(j *job, succeeded bool) {
		if printed := strings.TrimSpace(j.page.content); succeeded {
			m.screen, m.notice = j.from, printed[strings.LastIndexByte(printed, '\n')+1:]
		}
	})
}

func (m *model) showCommand(command string) tea.Cmd {
	return m.start("patchbay "+command, func(j *job) bool { return m.Actions.Run(j.ctx, j.console(), command) }, nil)
}

func (m *model) showProblems() tea.Cmd {
	listing := m.snapshot.listing
	return m.start("Problems", func(j *job) bool { return m.Actions.Diagnose(j.ctx, j.console(), listing, "") }, nil)
}

func (m *model) showText(content string) tea.Cmd {
	m.screen = &job{model: m, cancel: func() {}, title: "Keys", from: m.screen, page: page{content: content}}
	return nil
}

// capture returns what work prints, with nobody to answer it.
func capture(work func(Console)) string {
	var printed lockedBuffer
	work(Console{Writer: &printed})
	printed.Lock()
	defer printed.Unlock()
	return printed.buffer.String()
}

type lockedBuffer struct {
	sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.buffer.Write(data)
}

func (j *job) console() Console { return Console{j, j} }

// Write runs on the command's goroutine.
func (j *job) Write(data []byte) (int, error) {
	printed := string(data[:min(len(data), maxWrite)])
	if len(data) > maxWrite {
		printed += fmt.Sprintf("\n%s\n", text.Yellow.Paint(fmt.Sprintf("… %d more bytes, which the same command prints in a shell", len(data)-maxWrite)))
	}
	printed, erases := strings.CutPrefix(printed, "\r\x1b[K") // as a progress line does
	printed = styled(printed)
	j.send(step(func() tea.Cmd {
		if erases {
			j.pending = ""
		}
		j.print(printed)
		return nil
	}))
	return len(data), nil
}

func (j *job) print(printed string) {
	printed = j.pending + printed
	whole := strings.LastIndexByte(printed, '\n') + 1
	j.page.set(j.page.content + printed[:whole])
	j.pending = printed[whole:]
}

// Read runs on the command's goroutine. A newer question ends one that the command has stopped waiting for.
func (j *job) Read(into []byte) (int, error) {
	if n := j.take("", into); n > 0 {
		return n, nil
	}
	answer := make(chan string, 1)
	j.send(step(func() tea.Cmd {
		if j.running {
			j.reply("")
			j.asked, j.answer = answer, editor{}
		}
		return nil
	}))
	select {
	case line := <-answer:
		if n := j.take(line, into); n > 0 {
			return n, nil
		}
	case <-j.ctx.Done():
	}
	return 0, io.EOF
}

func (j *job) take(more string, into []byte) int {
	j.reading.Lock()
	defer j.reading.Unlock()
	j.unread.WriteString(more)
	n, _ := j.unread.Read(into)
	return n
}

// reply ends the open question, if any, with a line or with the end of input.
func (j *job) reply(line string) {
	if j.asked != nil {
		j.asked <- line
		j.asked = nil
	}
}

// input is there only once the end of the page has been reached, so that nobody agrees to what was off the screen.
func (j *job) input() *editor {
	if j.asked == nil {
		return nil
	}
	j.layOut(j.width, j.height-chrome-1)
	if j.page.top < j.page.end() {
		return nil
	}
	return &j.answer
}

func (*job) edited() tea.Cmd { return nil }

func (j *job) press(key tea.KeyPressMsg) tea.Cmd {
	switch name, typing := key.String(), j.input() != nil; {
	case name == "esc" || !j.running && (name == "q" || name == "enter"):
		j.cancel()
		j.screen = j.from
	case typing && name == "enter":
		j.answered = len(j.page.lines)
		j.print(text.Printable(j.answer.String()) + "\n")
		j.reply(j.answer.String() + "\n")
	case typing && name == "ctrl+d":
		j.reply("")
	case typing && j.answer.press(key):
	default:
		j.page.scroll(name)
		j.page.tail, j.answered = false, 0
	}
	return nil
}

// layOut keeps room for the title and the unfinished line, and moves on to what came after the last answer.
func (j *job) layOut(width, height int) {
	j.page.layOut(width-margins, height-2-min(len(wrap(j.pending, width-margins)), height/2))
	j.page.top = max(j.page.top, min(j.answered, j.page.end()))
}

func (j *job) view(width, height int) frame {
	if j.asked != nil && len(wrap(j.pending, width-margins)) > 3 {
		j.print("\n") // A long question has to be scrolled through like any other text.
	}
	typing := j.input() != nil
	if j.asked != nil && !typing {
		height--
	}
	j.layOut(width, height)
	state, keys := "", []string{"esc back"}
	switch {
	case typing:
		keys = []string{"enter answer", "esc cancel"}
	case j.asked != nil:
		state, keys = text.Yellow.Paint("a question follows"), []string{"space read on", "esc cancel"}
	case j.running:
		state, keys = text.Cyan.Paint("working…"), []string{"esc cancel"}
	case j.page.end() > 0:
		keys = []string{"↑↓ scroll", "esc back"}
	}
	body := append([]string{spread(text.Bold.Paint(brief(j.title)), state+j.page.place(), width-margins), ""}, j.page.view(j.page.width, j.page.height)...)
	if j.asked == nil || typing {
		body = append(body, wrap(j.pending, width-margins)...)
	}
	return frame{body: indent(body), prompt: text.Cyan.Paint("›"), keys: keys}
}
