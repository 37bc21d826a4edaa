package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// longestWord is the length in bytes past which a run of letters is a key or encoded data.
const longestWord = 48

// A role says how a word relates to the text around it.
type role uint8

const (
	plain    role = iota
	part          // "git" and "hub" in "GitHub"
	compound      // "github", which follows its parts
)

// A tokenizer splits text into lower-case words without accents. Scripts that are written without
// spaces give overlapping pairs of characters.
type tokenizer struct {
	visit func(word []byte, r role) // the word is valid only during the call

	run    []byte // the letters and digits since the last separator
	starts []int  // where each part of run but the first begins
}

type class uint8

const (
	separator class = iota
	lower
	upper
	digit
	unspaced
)

func classify(r rune) class {
	switch {
	case 'a' <= r && r <= 'z':
		return lower
	case 'A' <= r && r <= 'Z':
		return upper
	case '0' <= r && r <= '9':
		return digit
	case r < utf8.RuneSelf:
		return separator
	case r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai):
		return unspaced
	case unicode.IsUpper(r):
		return upper
	case unicode.IsLetter(r) || unicode.IsMark(r) || unicode.IsDigit(r):
		return lower
	}
	return separator
}

func (t *tokenizer) split(text string) {
	text = fold(text)
	previous := separator
	for i, r := range text {
		current := classify(r)
		if current == separator || (current == unspaced) != (previous == unspaced) {
			t.flush(previous)
		} else if len(t.run) > 0 && startsPart(previous, current, text[i:]) {
			t.starts = append(t.starts, len(t.run))
		}
		if current == upper {
			r = unicode.ToLower(r)
		}
		if current != separator {
			t.run = utf8.AppendRune(t.run, r)
		}
		previous = current
	}
	t.flush(previous)
}

// startsPart finds the joints of addPerson, HTTPServer and base64, and none in URLs.
func startsPart(previous, current class, rest string) bool {
	if previous == upper && current == upper {
		return len(rest) > 2 && classify(rune(rest[1])) == lower && classify(rune(rest[2])) == lower
	}
	return previous != current && (previous != upper || current != lower)
}

func (t *tokenizer) flush(last class) {
	switch {
	case len(t.run) == 0:
		return
	case last == unspaced:
		t.pairs()
	case len(t.starts) == 0:
		t.emit(t.run, plain)
	default:
		start := 0
		for _, end := range append(t.starts, len(t.run)) {
			t.emit(t.run[start:end], part)
			start = end
		}
		t.emit(t.run, compound)
	}
	t.run, t.starts = t.run[:0], t.starts[:0]
}

func (t *tokenizer) pairs() {
	rest := t.run
	_, first := utf8.DecodeRune(rest)
	if first == len(rest) {
		t.emit(rest, plain)
	}
	for first < len(rest) {
		_, second := utf8.DecodeRune(rest[first:])
		t.emit(rest[:first+second], plain)
		rest, first = rest[first:], second
	}
}

func (t *tokenizer) emit(word []byte, r role) {
	if len(word) <= longestWord {
		t.visit(word, r)
	}
}

// fold removes accents and turns ligatures and full-width letters into ordinary ones.
func fold(text string) string {
	if isASCII(text) {
		return text
	}
	folded := make([]byte, 0, len(text))
	for _, r := range norm.NFKD.String(text) {
		if r < 0x300 || r > 0x36f { // the block of combining accents; other scripts' marks are letters
			folded = utf8.AppendRune(folded, r)
		}
	}
	return string(norm.NFC.Bytes(folded))
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isNumber(word string) bool { return strings.Trim(word, "0123456789") == "" }

// stem reduces an English word to the form that it shares with its inflections.
func stem(word string) string {
	if !isASCII(word) {
		return word
	}
	// Snowball would take these for set, market, park, present, custom, contain, import and animal.
	switch one := strings.TrimSuffix(word, "s"); one {
	case "setting", "marketing", "parking", "presentation", "customer", "container", "important", "animation":
		return one
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}
