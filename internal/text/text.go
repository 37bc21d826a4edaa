// Package text prepares strings from users and servers for showing to people and models.
package text

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Compiled on first use: most runs never see an escape, and start-up time counts.
var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\))`)
})

// Printable removes what a terminal would act on: escape sequences, control characters other than
// newline and tab, and the marks that reorder text.
func Printable(s string) string {
	if strings.Contains(s, "\x1b") {
		s = escapeSequence().ReplaceAllString(s, "")
	}
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.IsControl(r) || r > 0x2000 && unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, s)
}

// Line makes s printable and folds each run of white space into one space.
func Line(s string) string { return strings.Join(strings.Fields(Printable(s)), " ") }

// Cut shortens s to at most limit characters, the last of them an ellipsis.
func Cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	count, keep := 0, 0
	for offset := range s {
		if count++; count == limit {
			keep = offset
		} else if count > limit {
			return s[:keep] + "…"[:min(limit, 1)*len("…")]
		}
	}
	return s
}

// Tokens estimates what s costs a model: a quarter of its characters, as Claude Code counts.
func Tokens(s string) int { return (utf8.RuneCountInString(s) + 2) / 4 }

// Count puts a number before a regular noun: "1 tool", "2 tools".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// ShellWord quotes s, if need be, so that a hint that holds it can be pasted into a POSIX shell.
func ShellWord(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:@%+=,", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	if !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	// A hint loses such characters on its way to a terminal, so they are spelt out.
	return "$'" + strings.ReplaceAll(strings.TrimSuffix(strconv.Quote(s)[1:], `"`), "'", `\'`) + "'"
}

// Identifier keeps to what is safe in a file name and in any model API's tool names: it replaces each
// character other than ASCII letters, digits, _ and - with _, and keeps at most limit of them.
func Identifier(s string, limit int) string {
	s = strings.Map(func(r rune) rune {
		if r == '-' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, s)
	return s[:min(len(s), limit)]
}

// Command returns a patchbay command on one server or tool that can be pasted, whatever its name.
func Command(verb, name string, flags ...string) string {
	words := append([]string{ShellWord(name)}, flags...)
	if strings.HasPrefix(name, "-") {
		words = slices.Concat(flags, []string{"--", ShellWord(name)})
	}
	return "patchbay " + verb + " " + strings.Join(words, " ")
}

// Distinct drops repeats in place, keeping the order.
func Distinct[T comparable](list []T) []T {
	seen := make(map[T]bool, len(list))
	return slices.DeleteFunc(list, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
