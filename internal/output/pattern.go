package output

import (
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// A pattern is a regular expression that can be looked for from the middle of a text.
type pattern struct {
	alone     *regexp.Regexp
	afterChar *regexp.Regexp // any character, and then the expression as the first group
}

// compile takes a source that is no regular expression as plain text.
func compile(source string) (p pattern, err error) {
	parsed, err := syntax.Parse(source, syntax.Perl&^syntax.OneLine)
	if err != nil {
		if parsed, err = syntax.Parse(source, syntax.Literal); err != nil {
			return p, err
		}
	}
	admitCRLF(parsed)
	if p.alone, err = regexp.Compile(parsed.String()); err == nil {
		p.afterChar, err = regexp.Compile(`(?s:.)(` + parsed.String() + `)`)
	}
	return p, err
}

// admitCRLF makes $ hold before a CRLF too.
func admitCRLF(node *syntax.Regexp) {
	for _, sub := range node.Sub {
		admitCRLF(sub)
	}
	if node.Op == syntax.OpEndLine {
		end, _ := syntax.Parse(`\r?(?m:$)`, syntax.Perl) // It is valid.
		*node = *end
	}
}

// find returns the first match from at on.
func (p pattern) find(whole []byte, at int) (start, end int, found bool) {
	match := p.alone.FindIndex(whole[at:])
	if match != nil && match[0] == 0 && at > 0 { // ^ and \b took the start of the slice for that of the text.
		_, width := utf8.DecodeLastRune(whole[:at])
		at -= width
		if match = p.afterChar.FindSubmatchIndex(whole[at:]); match != nil {
			match = match[2:]
		}
	}
	if match == nil {
		return 0, 0, false
	}
	return at + match[0], at + match[1], true
}
