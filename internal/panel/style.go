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

// A style is the parameter of an SGR escape sequence. None names a background, and no meaning rests on colour alone.
type style string

const (
	bold    style = "1"
	dim     style = "2"
	reverse style = "7"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	cyan    style = "36"

	reset = "\x1b[0m"
)

func paint(with style, words string) string {
	if words == "" {
		return ""
	}
	return "\x1b[" + string(with) + "m" + words + reset
}

// look returns a status's sign and its words.
func look(status patchbay.Status) (sign, words string) {
	colour, sign, words := dim, "○", strings.ReplaceAll(string(status), "-", " ")
	switch status {
	case patchbay.StatusIdle:
		words = "not running"
	case patchbay.StatusConnecting:
		colour, sign = cyan, "◌"
	case patchbay.StatusConnected:
		colour, sign = green, "●"
	case patchbay.StatusNeedsAuth:
		colour, sign, words = yellow, "!", "needs login"
	case patchbay.StatusPending, patchbay.StatusUntrusted:
		colour, sign = yellow, "?"
	case patchbay.StatusFailed, patchbay.StatusRejected, patchbay.StatusBlocked:
		colour, sign = red, "✘"
	}
	return paint(colour, sign), paint(colour, words)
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
		return paint(dim, strings.Repeat("─", width))
	}
	return paint(dim, strings.Repeat("─", split)+joint+strings.Repeat("─", width-split-1))
}

// row lays out one line of a list.
func row(line string, width int, selected, focused bool) string {
	switch line = fit(line, width-2); {
	case selected && focused:
		return paint(reverse, "› "+ansi.Strip(line))
	case selected:
		return paint(cyan, "› ") + line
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
		line += paint(bold, key) + " " + paint(dim, meaning) + "  "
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
