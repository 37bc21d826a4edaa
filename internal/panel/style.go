package panel

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// look returns a status's sign and its words. No meaning rests on colour alone.
func look(status patchbay.Status) (sign, words string) {
	colour, sign, words := text.Dim, "○", strings.ReplaceAll(string(status), "-", " ")
	switch status {
	case patchbay.StatusIdle:
		words = "not running"
	case patchbay.StatusConnecting:
		colour, sign = text.Cyan, "◌"
	case patchbay.StatusConnected:
		colour, sign = text.Green, "●"
	case patchbay.StatusNeedsAuth:
		colour, sign, words = text.Yellow, "!", "needs login"
	case patchbay.StatusPending, patchbay.StatusUntrusted:
		colour, sign = text.Yellow, "?"
	case patchbay.StatusFailed, patchbay.StatusRejected, patchbay.StatusBlocked:
		colour, sign = text.Red, "✘"
	}
	return colour.Paint(sign), colour.Paint(words)
}

// fit cuts or pads a line to a width.
func fit(line string, width int) string {
	line = ansi.Truncate(line, width, "…")
	return line + strings.Repeat(" ", max(width-ansi.StringWidth(line), 0))
}

// spread puts two texts at the ends of a line. The left one gives way.
func spread(left, right string, width int) string {
	return fit(left, width-ansi.StringWidth(right)-1) + " " + right
}

func rule(width, split int, joint string) string {
	if split == 0 {
		return text.Dim.Paint(strings.Repeat("─", width))
	}
	return text.Dim.Paint(strings.Repeat("─", split) + joint + strings.Repeat("─", width-split-1))
}

// row lays out one line of a list.
func row(line string, width int, selected, focused bool) string {
	switch line = fit(line, width-2); {
	case selected && focused:
		return text.Reverse.Paint("› " + ansi.Strip(line))
	case selected:
		return text.Cyan.Paint("› ") + line
	}
	return "  " + line
}

// keyList lays out pairs such as "q quit". What does not fit is dropped, but never the last two.
func keyList(keys []string, width int) string {
	var line string
	for i, pair := range keys {
		if last := max(len(keys)-2, 0); i < last && ansi.StringWidth(line+pair+"  "+strings.Join(keys[last:], "  ")) > width {
			continue
		}
		key, meaning, _ := strings.Cut(pair, " ")
		line += text.Bold.Paint(key) + " " + text.Dim.Paint(meaning) + "  "
	}
	return strings.TrimRight(line, " ")
}

func tokens(n int) string {
	switch {
	case n < 1000:
		return strconv.Itoa(n)
	case n < 99_950:
		return fmt.Sprintf("%.1fk", float64(n)/1000)
	}
	return strconv.Itoa((n+500)/1000) + "k"
}

// brief makes one short line of a server's text, however long that is.
func brief(s string) string { return text.Line(text.Cut(s, 400)) }

func (m *model) shorten(path string) string {
	if rest, ok := strings.CutPrefix(path, m.Home); ok && (rest == "" || rest[0] == filepath.Separator) {
		path = "~" + rest
	}
	return text.Line(path)
}

func at(lines []string, i int) string {
	if i < len(lines) {
		return lines[i]
	}
	return ""
}
