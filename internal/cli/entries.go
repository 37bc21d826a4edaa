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

// entries prints tools, resources or prompts, each with a few words about it. Call end after the last.
type entries struct {
	*bufio.Writer
	to      *stream
	columns int
}

func (s *stream) entries() entries { return entries{bufio.NewWriterSize(s, 32<<10), s, s.width()} }

// add prints one line, unless a terminal is too narrow for it: then the words go below, cut to fit.
func (e entries) add(head, about string) {
	const beside, below = "  ", "\n    "
	gap := beside
	if e.columns > 0 && ansi.StringWidth(head+beside+"# "+about) > e.columns {
		gap, about = below, text.Cut(about, max(e.columns-len(below+"# "), briefSummary/4))
	}
	if about != "" {
		head += gap + e.to.paint(dim, "# "+about)
	}
	_, _ = e.WriteString(head + "\n") // The stream keeps the error.
}

func (e entries) end() { _ = e.Flush() }
