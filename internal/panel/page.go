package panel

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

// A page is styled text that wraps and scrolls.
type page struct {
	content string
	tail    bool // the view stays at the end as the text grows

	lines         []string // content as wrapped to width, or nil
	width, height int
	top           int
}

func (p *page) set(content string) {
	if content != p.content {
		p.content, p.lines = content, nil
	}
}

func (p *page) layOut(width, height int) {
	if p.lines == nil || width != p.width {
		p.lines = wrap(p.content, width)
	}
	p.width, p.height = width, height
}

func (p *page) end() int { return max(len(p.lines)-p.height, 0) }

func (p *page) view(width, height int) []string {
	if p.layOut(width, height); p.tail {
		p.top = p.end()
	}
	p.top = min(p.top, p.end())
	return p.lines[p.top:min(p.top+height, len(p.lines))]
}

func (p *page) scroll(key string) {
	if by, ok := distance(key, p.height, len(p.lines)); ok {
		p.top = max(min(p.top+by, p.end()), 0)
		p.tail = p.top == p.end()
	}
}

var paintCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })

// styled keeps the colours of a command's output, and drops all else that a terminal would act on.
// Commands have already stripped servers' text, so the colours are their own.
func styled(printed string) string {
	var out strings.Builder
	from := 0
	for _, code := range paintCode().FindAllStringIndex(printed, -1) {
		out.WriteString(text.Printable(printed[from:code[0]]) + printed[code[0]:code[1]])
		from = code[1]
	}
	return out.String() + text.Printable(printed[from:])
}

// wrap breaks text into lines that each stand alone, with their own indentation and colour.
func wrap(content string, width int) []string {
	lines, open := []string{}, ""
	for line := range strings.Lines(strings.ReplaceAll(content, "\t", "    ")) {
		rest := strings.TrimLeft(strings.TrimSuffix(line, "\n"), " ")
		margin := strings.Repeat(" ", min(len(line)-len(strings.TrimLeft(line, " ")), width/2))
		if len(margin+rest) > width {
			rest = ansi.Wrap(rest, width-len(margin), "")
		}
		for piece := range strings.SplitSeq(rest, "\n") {
			piece = open + piece
			if last := strings.LastIndex(piece, "\x1b["); last >= 0 {
				if open = paintCode().FindString(piece[last:]); open == text.Reset {
					open = ""
				}
				piece += text.Reset
			}
			lines = append(lines, margin+piece)
		}
	}
	return lines
}

// margins is the room that indent takes on the left, and the one column that stays free on the right.
const margins = 3

func indent(lines []string) []string {
	indented := make([]string, len(lines))
	for i, line := range lines {
		indented[i] = "  " + line
	}
	return indented
}

// place says which part of a long page is in view.
func (p *page) place() string {
	if p.end() == 0 {
		return ""
	}
	return text.Dim.Paint(fmt.Sprintf("  %d–%d/%d", p.top+1, p.top+p.height, len(p.lines)))
}
