package jsonedit

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A style is how the members of an object are laid out.
type style struct {
	ownLines bool   // each member begins a line
	spaced   bool   // on a shared line, a space follows each colon and comma
	newline  string // "\n" or "\r\n"
	outer    string // the indentation of the line on which the object opens
	indent   string // the indentation of its members
	step     string // what one more level adds
}

// style reads the innermost object's style from its last member or, if it has none, from the objects around it.
func (d *document) style() style {
	s := style{ownLines: true, spaced: true, newline: newlineOf(d.text), step: "  "}
	for _, o := range d.trail {
		s.outer = indentAt(d.text, o.start)
		s.indent = s.outer + s.step
		if len(o.members) == 0 {
			break
		}
		last := o.members[len(o.members)-1]
		s.spaced = last.valueStart > last.keyEnd+len(":")
		if s.ownLines = beginsLine(d.text, last.start); s.ownLines {
			s.indent = indentAt(d.text, last.start)
			if step, deeper := strings.CutPrefix(s.indent, s.outer); deeper && step != "" {
				s.step = step
			}
		}
	}
	return s
}

func newlineOf(text []byte) string {
	if i := bytes.IndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func indentAt(text []byte, at int) string {
	start := bytes.LastIndexByte(text[:at], '\n') + 1
	return string(text[start:skip(text, start, blanks)])
}

func beginsLine(text []byte, at int) bool { return text[skipBack(text, at, blanks)-1] == '\n' }

func (s style) format(value []byte) string {
	options := []jsontext.Options{
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true),
		jsontext.SpaceAfterColon(s.spaced),
	}
	if s.ownLines {
		options = append(options, jsontext.WithIndentPrefix(s.indent), jsontext.WithIndent(s.step))
	} else {
		options = append(options, jsontext.SpaceAfterComma(s.spaced))
	}
	formatted, _ := jsontext.AppendFormat(nil, value, options...) // put has checked the value.
	return strings.ReplaceAll(string(formatted), "\n", s.newline)
}

func (s style) space() string {
	if s.spaced {
		return " "
	}
	return ""
}

// members writes each member with the white space that goes before it, and commas between them.
func (s style) members(members rawjson.Object, first bool) string {
	written := make([]string, len(members))
	for i, m := range members {
		lead := ""
		if s.ownLines {
			lead = s.newline + s.indent
		} else if !first || i > 0 {
			lead = s.space()
		}
		written[i] = lead + string(rawjson.Quote(m.Key)) + ":" + s.space() + s.format(m.Value)
	}
	return strings.Join(written, ",")
}

func (d *document) replacement(value []byte) []splice {
	m := d.object().match()
	return []splice{{m.valueStart, m.end, d.style().format(value)}}
}

// insertion adds members after the last one and after any comment on that one's line.
func (d *document) insertion(members rawjson.Object) []splice {
	o, s := d.object(), d.style()
	if skip(d.text, o.start+1, whitespace) == o.end {
		return d.firstInsertion(s, members)
	}
	var splices []splice
	at, trailing := o.start+1, ""
	if len(o.members) > 0 {
		at = o.members[len(o.members)-1].end
		if comma, ok := d.commaAfter(at); ok {
			at, trailing = comma+1, ","
		} else {
			splices = append(splices, splice{at, at, ","})
		}
	}
	if at = skipTrivia(d.text, at, blanks); isBreak(d.text[at]) {
		s.ownLines = true
	} else {
		at = skipBack(d.text, at, blanks)
		s.ownLines = s.ownLines && len(o.members) > 0
	}
	return append(splices, splice{at, at, s.members(members, false) + trailing})
}

// firstInsertion fills an object that holds only white space. One that already spanned lines gets a blank
// line after the member, which is how removal knows not to close it up to {}.
func (d *document) firstInsertion(s style, members rawjson.Object) []splice {
	o := d.object()
	at := skip(d.text, o.start+1, blanks)
	switch {
	case at < o.end:
		s.ownLines = true
		return []splice{{at, at, s.members(members, true) + s.newline}}
	case s.ownLines:
		return []splice{{at, at, s.members(members, true) + s.newline + s.outer}}
	}
	return []splice{{o.start + 1, o.start + 1, s.members(members, true)}}
}

func (d *document) commaAfter(at int) (int, bool) {
	at = skipTrivia(d.text, at, whitespace)
	return at, d.text[at] == ','
}

// removal takes out a member with one comma and its share of the white space. Comments around it stay.
func (d *document) removal(i int) []splice {
	o, text := d.object(), d.text
	m, previous := o.members[i], o.start+1
	if i > 0 {
		previous = o.members[i-1].end
	}
	var before, after []splice
	cut := splice{start: m.start, end: m.end}
	if comma, ok := d.commaAfter(m.end); ok && skip(text, m.end, blanks) == comma {
		cut.end = comma + 1
	} else if ok {
		after = []splice{{comma, comma + 1, ""}}
	} else if i > 0 {
		comma, _ = d.commaAfter(previous)
		before = []splice{{comma, comma + 1, ""}}
	}

	next := skip(text, cut.end, blanks)
	if isBreak(text[next]) || next == o.end {
		cut.start = skipBack(text, m.start, blanks)
		// A line comment has to keep its line break, or it would swallow the brace.
		if lineEnd := breakBefore(text, cut.start); isBreak(text[next]) || !endsInLineComment(text[previous:lineEnd]) {
			cut.start = lineEnd
		}
	} else {
		cut.end = next
	}
	alone := skip(text, o.start+1, whitespace) == m.start && skip(text, cut.end, whitespace) == o.end
	if alone && beginsLine(text, m.start) && isBreak(text[next]) { // This undoes firstInsertion.
		if cut.end = breakAfter(text, next); !isBreak(text[cut.end]) {
			cut.end = o.end
		}
	}
	return append(append(before, cut), after...)
}

// breakBefore returns the start of the line break that ends at an offset, or that offset if none does.
func breakBefore(text []byte, at int) int {
	if line, ok := bytes.CutSuffix(text[:at], []byte("\n")); ok {
		return len(bytes.TrimSuffix(line, []byte("\r")))
	}
	return at
}

// breakAfter returns the end of the line break that starts at an offset.
func breakAfter(text []byte, at int) int {
	if bytes.HasPrefix(text[at:], []byte("\r\n")) {
		return at + 2
	}
	return at + 1
}
