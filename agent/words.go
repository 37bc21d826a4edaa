package agent

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	maxDescription = 2_048 // characters of a tool's description or a server's instructions
	briefChars     = 160
)

func length(s string) int { return utf8.RuneCountInString(s) }

// visible removes the characters with which a server could tell a model what its user cannot see.
func visible(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0xE0000 && r <= 0xE007F || r == 0x200B || r == 0x2060 || r == 0xFEFF {
			return -1
		}
		return r
	}, text.Printable(s))
}

// summary puts a server's words on one line of at most limit characters.
func summary(s string, limit int) string {
	return text.Cut(text.Line(visible(text.Cut(s, 2*limit+briefChars))), limit)
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// fitted joins as many of n items as fit in room characters, and says how many more there are.
func fitted(n int, separator string, room int, item func(i int) string) string {
	var items []string
	forTheRest := length(separator + andMore(n))
	for i := range n {
		next := item(i)
		if room -= length(next); room < 0 || i < n-1 && room < forTheRest {
			return strings.Join(append(items, andMore(n-i)), separator)
		}
		items, room = append(items, next), room-length(separator)
	}
	return strings.Join(items, separator)
}

func andMore(n int) string { return fmt.Sprintf("… and %d more", n) }
