package panel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/schema"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func (b *browser) view(width, height int) frame {
	s := b.selected()
	if s == nil || b.failure != nil {
		return frame{body: indent(wrap(b.emptiness(), width-margins)), keys: []string{"? help", "q quit"}}
	}
	split := min(max(width*3/8, 26), 38)
	left, right := b.serverList(split, height), b.details(s, width-split-1-margins, height)
	body := make([]string, height)
	for i := range body {
		body[i] = fit(at(left, i), split) + text.Dim.Paint("│") + at(right, i)
	}
	return frame{body: body, keys: b.keys(s), split: split}
}

func (b *browser) emptiness() string {
	switch {
	case b.failure != nil:
		failure := fault.From(b.failure)
		return "\n" + text.Red.Paint("The servers cannot be listed.") + "\n\n" + styled(failure.Message+"\n\n"+failure.Hint)
	case !b.snapshot.loaded:
		return ""
	}
	return "\nNo servers are configured here. Add one from another terminal, and it appears:\n\n" +
		text.Cyan.Paint("  patchbay add memory -- npx -y @modelcontextprotocol/server-memory") + "\n\n" + b.problemCount()
}

func (b *browser) problemCount() string {
	if len(b.snapshot.listing.Problems) == 0 {
		return ""
	}
	return text.Yellow.Paint(text.Count(len(b.snapshot.listing.Problems), "problem")) + text.Dim.Paint(": press !")
}

// keys starts with those that the server's status calls for.
func (b *browser) keys(s *server) []string {
	var keys []string
	switch {
	case b.inside && b.tab < logTab:
		return []string{"enter try", "← servers", "tab view", "/ search", "@ mention", "? help", "q quit"}
	case b.inside:
		keys = []string{"↑↓ scroll", "← servers"}
	case s.Status == patchbay.StatusPending:
		keys = []string{"a approve", "x reject"}
	case s.Status == patchbay.StatusRejected:
		keys = []string{"a approve"}
	case s.Status == patchbay.StatusUntrusted:
		keys = []string{"a trust"}
	case s.Status == patchbay.StatusDisabled:
		keys = []string{"e enable"}
	case s.Status == patchbay.StatusNeedsAuth:
		keys = []string{"l log in", "d disable"}
	case s.Status == patchbay.StatusConnected:
		keys = []string{"→ open", "d disable"}
	case s.Status.Usable() || s.Status == patchbay.StatusFailed:
		keys = []string{"r reconnect", "d disable"}
	}
	return append(keys, "tab view", "/ search", ": try", "@ mention", "? help", "q quit")
}

func (b *browser) serverList(width, height int) []string {
	problems := b.problemCount()
	if problems != "" {
		height--
	}
	type line struct {
		server  int // or gap
		heading bool
	}
	const gap = -1
	selected, servers := 0, b.snapshot.servers
	all := []line{{0, true}}
	for i, s := range servers {
		if i > 0 && s.Scope != servers[i-1].Scope {
			all = append(all, line{server: gap}, line{i, true})
		}
		if i == b.index {
			selected = len(all)
		}
		all = append(all, line{i, false})
	}
	// The line above the selected one stays in view, since it may be its heading.
	b.top, b.rows = max(min(b.top, selected-1, len(all)-height), selected-height+1, 0), height
	lines := make([]string, height, height+1)
	for i, l := range all[b.top:min(b.top+height, len(all))] {
		switch {
		case l.server == gap:
		case !l.heading:
			lines[i] = row(b.serverRow(servers[l.server], width-2), width, l.server == b.index, !b.inside)
		case l.server == 0:
			lines[i] = spread("  "+text.Bold.Paint(strings.ToUpper(servers[0].Scope)), text.Dim.Paint("tools tokens ")+b.bar(0, width-2), width)
		default:
			lines[i] = "  " + text.Bold.Paint(strings.ToUpper(servers[l.server].Scope))
		}
	}
	return append(lines, "  "+problems)
}

func (b *browser) serverRow(s *server, width int) string {
	sign, figures := look(s.Status)
	cost := s.cost.UpFront + s.cost.Deferred
	if s.Status.Usable() && (len(s.tools) > 0 || s.Status == patchbay.StatusConnected) {
		figures = fmt.Sprintf("%d %6s", len(s.tools), tokens(cost))
	}
	return spread(sign+" "+brief(s.Name), figures+" "+b.bar(cost, width), width)
}

// bar compares a cost with the heaviest server's, in a row that has the room.
func (b *browser) bar(cost, rowWidth int) string {
	const cells, roomy = 5, 34
	if rowWidth < roomy {
		return ""
	}
	heaviest := max(b.snapshot.heaviest, 1)
	return fit(text.Cyan.Paint(strings.Repeat("■", (cost*cells+heaviest-1)/heaviest)), cells+1)
}

func (b *browser) details(s *server, width, height int) []string {
	sign, words := look(s.Status)
	lines := []string{
		spread(text.Bold.Paint(brief(s.Name)), sign+" "+words, width),
		text.Dim.Paint(fit(s.Type+"  "+brief(s.Target), width)),
		"", b.tabBar(s, width), "",
	}
	height -= len(lines)
	switch lines = indent(lines); {
	case b.tab >= logTab:
		return append(lines, indent(b.page.view(width, height))...)
	case b.count(s) == 0 || !s.Status.Usable():
		return append(lines, indent(wrap(b.absence(s), width))...)
	}
	return append(lines, itemList(&b.items, b.count(s), func(i int) item { return b.item(s, i) }, b.inside, width+margins, height)...)
}

func (b *browser) tabBar(s *server, width int) string {
	labels := []string{"Tools", "Resources", "Prompts", "Log", "Doctor"}
	counted := slices.Clone(labels)
	for i, count := range []int{len(s.tools), len(s.resources), len(s.prompts)} {
		if count > 0 {
			counted[i] += " " + strconv.Itoa(count)
		}
	}
	if len(strings.Join(counted, "  ")) <= width {
		labels = counted
	}
	for i, label := range labels {
		if labels[i] = text.Dim.Paint(label); tab(i) == b.tab {
			labels[i] = (text.Bold + ";4;" + text.Cyan).Paint(label)
		}
	}
	if bar := strings.Join(labels, "  "); ansi.StringWidth(bar) <= width {
		return bar
	}
	return strings.Join(labels, " ")
}

// absence says why a list is empty.
func (b *browser) absence(s *server) string {
	switch {
	case s.Status == patchbay.StatusConnecting:
		return text.Dim.Paint("Waiting for the server…")
	case !s.Status.Usable():
		return strings.TrimSpace(text.Printable(text.Cut(s.Detail, 4000)) + "\n\n" + text.Cyan.Paint(remedy(s)))
	case b.trouble[s.Name] != "":
		return text.Red.Paint(brief(b.trouble[s.Name]))
	}
	return text.Dim.Paint("None.")
}

func remedy(s *server) string {
	switch s.Status {
	case patchbay.StatusPending, patchbay.StatusRejected:
		return "Press a to see what it would run."
	case patchbay.StatusUntrusted:
		return "Press a to decide about this folder."
	case patchbay.StatusNeedsAuth:
		return "Press l to log in."
	case patchbay.StatusDisabled:
		return "Press e to enable it."
	case patchbay.StatusFailed:
		return "Press r to try again, 4 for its log or 5 for doctor's findings."
	}
	return brief(s.Hint)
}

// itemList shows the items around a cursor, and below them more about the one that it is on.
func itemList(c *cursor, count int, itemAt func(int) item, focused bool, width, height int) []string {
	aboutLines := min(height/3, 6)
	from, to := c.window(count, height-aboutLines-1)
	var items []item
	for i := from; i < to; i++ {
		items = append(items, itemAt(i))
	}
	lines := make([]string, c.height, height)
	for i, line := range columns(items, width) {
		lines[i] = row(fit(line, width-margins), width, from+i == c.index, focused)
	}
	place := fmt.Sprintf(" %d/%d", c.index+1, count)
	lines = append(lines, "  "+text.Dim.Paint(strings.Repeat("┄", width-len(place)-margins)+place))
	about := wrap(describe(itemAt(c.index)), width-margins)
	if len(about) > aboutLines {
		about[aboutLines-1] = ansi.Truncate(about[aboutLines-1], width-margins-1, "") + text.Dim.Paint("…")
	}
	return append(lines, indent(about[:min(len(about), aboutLines)])...)
}

func describe(it item) string {
	heading := text.Bold.Paint(brief(it.word))
	if it.tool != nil {
		heading = text.Bold.Paint(brief(it.tool.Name)) + text.Cut(schema.Parse(it.tool.InputSchema).Signature(""), 600)
	}
	return heading + "\n" + text.Dim.Paint(brief(it.about))
}
