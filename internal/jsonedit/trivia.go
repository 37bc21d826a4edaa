package jsonedit

import (
	"bytes"
	"strings"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	blanks        = " \t"
	whitespace    = " \t\r\n"
)

// skip returns the first offset from at whose byte is not in set.
func skip(text []byte, at int, set string) int {
	for at < len(text) && strings.IndexByte(set, text[at]) >= 0 {
		at++
	}
	return at
}

// skipBack returns where the run of bytes from set that ends before at begins.
func skipBack(text []byte, at int, set string) int {
	for at > 0 && strings.IndexByte(set, text[at-1]) >= 0 {
		at--
	}
	return at
}

// skipComment returns the end of the comment that begins at an offset, or that offset if none does.
// A line comment ends before its line break.
func skipComment(text []byte, at int) int {
	switch rest := text[at:]; {
	case bytes.HasPrefix(rest, []byte("//")):
		if length := bytes.IndexAny(rest, "\r\n"); length >= 0 {
			return at + length
		}
		return len(text)
	case bytes.HasPrefix(rest, []byte("/*")):
		if length := bytes.Index(rest[2:], []byte("*/")); length >= 0 {
			return at + length + len("/**/")
		}
	}
	return at
}

// skipTrivia is skip that passes over comments too.
func skipTrivia(text []byte, at int, set string) int {
	for {
		next := skipComment(text, skip(text, at, set))
		if next == at {
			return at
		}
		at = next
	}
}

// endsInLineComment reports whether the white space, commas and comments in gap end with a // comment.
func endsInLineComment(gap []byte) bool {
	for at := skip(gap, 0, whitespace+","); at < len(gap); at = skip(gap, at, whitespace+",") {
		isLine := gap[at+1] == '/'
		if at = skipComment(gap, at); isLine && skip(gap, at, "\r") == len(gap) {
			return true
		}
	}
	return false
}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// Plain returns a copy of doc with spaces for its byte-order mark, comments and trailing commas. Offsets and lines stay.
func Plain(doc []byte) []byte {
	plain := bytes.Clone(doc)
	blank := func(start, end int) {
		for i := start; i < end; i++ {
			if plain[i] != '\n' {
				plain[i] = ' '
			}
		}
	}
	if bytes.HasPrefix(plain, []byte(byteOrderMark)) {
		blank(0, len(byteOrderMark))
	}
	previous, comma := byte(0), -1 // the last token's first byte, and its offset if it may be a trailing comma
	for at := 0; ; at++ {
		start := skip(plain, at, whitespace)
		at = skipTrivia(plain, start, whitespace)
		if blank(start, at); at >= len(plain) || plain[at] == '/' {
			return plain
		}
		token := plain[at]
		if comma >= 0 && (token == '}' || token == ']') {
			plain[comma] = ' '
		}
		if comma = -1; token == ',' && previous != '{' && previous != '[' {
			comma = at
		}
		if previous = token; token == '"' {
			at = closingQuote(plain, at)
		}
	}
}

// closingQuote returns the offset of the last byte of the string that opens at an offset.
func closingQuote(text []byte, at int) int {
	for at++; at < len(text) && text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return min(at, len(text)-1)
}
