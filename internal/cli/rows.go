package cli

import (
	"bufio"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

// How much of a description follows a name, in characters.
const (
	briefSummary  = 80
	searchSummary = 200
)

// summary returns the first paragraph of a description, on one line.
func summary(description string, limit int) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(description), "\n\n")
	return text.Cut(text.Line(paragraph), limit)
}

// rows prints tools, resources or prompts, each with a few words about it. Call end after the last.
type rows struct {
	*bufio.Writer
	to      *stream
	columns int
}

func (s *stream) rows() rows { return rows{bufio.NewWriterSize(s, 32<<10), s, s.width()} }

// add prints one line, unless a terminal is too narrow for it: then the words go below, cut to fit.
func (r rows) add(head, about string) {
	const beside, below = "  ", "\n    "
	gap := beside
	if r.columns > 0 && ansi.StringWidth(head+beside+"# "+about) > r.columns {
		gap, about = below, text.Cut(about, max(r.columns-len(below+"# "), briefSummary/4))
	}
	if about != "" {
		head += gap + r.to.paint(text.Dim, "# "+about)
	}
	_, _ = r.WriteString(head + "\n") // The stream keeps the error.
}

func (r rows) end() { _ = r.Flush() }
