package panel

import (
	"strings"
	"unicode"
)

// A parse is a line divided as a shell would, though nothing is expanded. It may be unfinished.
type parse struct {
	words    []string
	last     int  // where the last word starts, or the length of the line if white space ends it
	unclosed bool // a quote is open
}

// split lets a backslash escape only quotes, spaces and itself, so that a Windows path needs no care.
func split(line string) parse {
	var p parse
	var word strings.Builder
	var quote rune
	within, escaped := false, false
	for i, r := range line {
		if !within && unicode.IsSpace(r) {
			continue
		} else if !within {
			within, p.last = true, i
		}
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\' && escapes(quote, line[i+1:]):
			escaped = true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote == 0 && unicode.IsSpace(r):
			p.words, within = append(p.words, word.String()), false
			word.Reset()
		default:
			word.WriteRune(r)
		}
	}
	if p.unclosed = quote != 0; within {
		p.words = append(p.words, word.String())
	} else {
		p.last = len(line)
	}
	return p
}

func escapes(quote rune, rest string) bool {
	special := `\"' `
	if quote == '"' {
		special = `\"`
	}
	return quote != '\'' && rest != "" && strings.Contains(special, rest[:1])
}

// quoted returns a word as it has to be typed.
func quoted(word string) string {
	if !strings.ContainsAny(word, `\"'`) && !strings.ContainsFunc(word, unicode.IsSpace) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
