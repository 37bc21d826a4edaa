package panel

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

// An editor is one line of input. That of the bubbles library would have every command search PATH for a
// clipboard program as it starts.
type editor struct{ before, after []rune } // the cursor

func (e *editor) String() string { return string(e.before) + string(e.after) }

func (e *editor) set(line string) { *e = editor{before: []rune(line)} }

// insert keeps the newlines and tabs within a paste, which may be part of a value.
func (e *editor) insert(typed string) {
	typed = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(typed)
	e.before = append(e.before, []rune(text.Printable(strings.TrimRight(typed, "\n")))...)
}

// press reports whether the key was one for editing.
func (e *editor) press(key tea.KeyPressMsg) bool {
	switch key.String() {
	case "left", "ctrl+b":
		e.moveTo(len(e.before) - 1)
	case "right", "ctrl+f":
		e.moveTo(len(e.before) + 1)
	case "home", "ctrl+a":
		e.moveTo(0)
	case "end", "ctrl+e":
		e.moveTo(len(e.before) + len(e.after))
	case "backspace", "ctrl+h":
		e.before = e.before[:max(len(e.before)-1, 0)]
	case "delete":
		e.after = e.after[min(len(e.after), 1):]
	case "ctrl+u":
		e.before = nil
	case "ctrl+k":
		e.after = nil
	case "ctrl+w", "alt+backspace":
		kept := strings.TrimRightFunc(string(e.before), unicode.IsSpace)
		e.before = []rune(strings.TrimRightFunc(kept, func(r rune) bool { return !unicode.IsSpace(r) }))
	default:
		e.insert(key.Text)
		return key.Text != ""
	}
	return true
}

func (e *editor) moveTo(index int) {
	all := slices.Concat(e.before, e.after)
	index = max(min(index, len(all)), 0)
	e.before, e.after = slices.Clip(all[:index]), all[index:]
}

// view returns the part of the line that is around the cursor, and the cursor's column.
func (e *editor) view(prompt string, width int) (line string, column int) {
	visible := strings.NewReplacer("\n", "↵", "\t", "→")
	before := visible.Replace(string(e.before[max(len(e.before)-width, 0):]))
	if over := ansi.StringWidth(prompt+before) - (width - 4); over > 0 {
		before = ansi.TruncateLeft(before, over+1, "…")
	}
	return fit(prompt+before+visible.Replace(string(e.after[:min(len(e.after), width)])), width), ansi.StringWidth(prompt + before)
}
