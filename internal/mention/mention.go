// Package mention deals with @server:uri, the way a person or a model names a resource.
package mention

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Mention names one resource.
type Mention struct {
	Server string `json:"server"`
	URI    string `json:"uri"`
}

// String returns the mention as it is typed, in quotes if running text would take it for less than it is.
func (m Mention) String() string {
	if bare(m.URI) != m.URI {
		return `@"` + m.Server + ":" + m.URI + `"`
	}
	return "@" + m.Server + ":" + m.URI
}

// Parse reads a word that is one mention, with or without its @.
func Parse(word string, servers []string) (Mention, error) {
	body := strings.TrimPrefix(word, "@")
	if quoted, ok := strings.CutPrefix(body, `"`); ok {
		body = strings.TrimSuffix(quoted, `"`)
	}
	// A bare URI's scheme is often its server's name too, as in github://issues/1.
	if server, uri := newNames(servers).cut(body); server != "" && uri != "" && (body != word || !strings.HasPrefix(uri, "//")) {
		return Mention{server, uri}, nil
	}
	server, uri, _ := strings.Cut(body, ":")
	if server == "" || uri == "" || strings.HasPrefix(uri, "//") {
		return Mention{}, fault.New(fault.Usage, "%q is not of the form @server:uri", word)
	}
	unknown := fault.New(fault.Usage, "there is no server named %q", server)
	if near := text.Nearest(server, servers); near != "" {
		return Mention{}, unknown.WithHint("did you mean: %s", text.ShellWord(Mention{near, uri}.String()))
	}
	return Mention{}, unknown
}

// Find returns the distinct mentions of the given servers in running text, in order. E-mail addresses
// and other @words are not mentions, and a sentence's punctuation is not part of one.
func Find(prose string, servers []string) []Mention {
	known := newNames(servers)
	var found []Mention
	seen := map[Mention]bool{}
	for at := known.next(prose, 0); at < len(prose); {
		// A mention ends before the next begins, which also keeps the whole search linear.
		following := known.next(prose, at+1)
		body, quoted := strings.CutPrefix(prose[at+1:following], `"`)
		server, uri := known.cut(body)
		if inside, _, closed := strings.Cut(uri, `"`); quoted && closed {
			uri = inside
		} else {
			uri = bare(uri)
		}
		if m := (Mention{server, uri}); uri != "" && !seen[m] {
			found, seen[m] = append(found, m), true
		}
		at = following
	}
	return found
}

// names are looked up rather than split off, because a server's name may hold colons and spaces.
type names struct {
	known   map[string]bool
	longest int
}

func newNames(servers []string) names {
	n := names{known: make(map[string]bool, len(servers))}
	for _, server := range servers {
		n.known[server], n.longest = true, max(n.longest, len(server))
	}
	return n
}

// cut splits s after the longest name that a colon follows. Without one it returns empty strings.
func (n names) cut(s string) (server, rest string) {
	for end := min(n.longest, len(s)-1); end > 0; end-- {
		if s[end] == ':' && n.known[s[:end]] {
			return s[:end], s[end+1:]
		}
	}
	return "", ""
}

// next returns the position of the first @ from there on that opens a mention, or the length of prose.
func (n names) next(prose string, from int) int {
	for {
		ahead := strings.IndexByte(prose[from:], '@')
		if ahead < 0 {
			return len(prose)
		}
		at := from + ahead
		before, _ := utf8.DecodeLastRuneInString(prose[:at])
		if server, _ := n.cut(strings.TrimPrefix(prose[at+1:], `"`)); server != "" && !partOfAddress(before) {
			return at
		}
		from = at + 1
	}
}

// Scripts that put no space between words are left out, so that a mention may follow them directly.
func partOfAddress(r rune) bool {
	spaced := unicode.IsLetter(r) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	return spaced || unicode.IsDigit(r) || strings.ContainsRune(`._%+-/\=@`, r)
}

// bare returns the URI that s starts with, when no quotes say where it ends.
func bare(s string) string {
	depth := 0
	for i, r := range s {
		switch r {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth < 0 || unicode.IsSpace(r) || strings.ContainsRune("\"<>`", r) || r > unicode.MaxASCII && unicode.IsPunct(r) {
			s = s[:i]
			break
		}
	}
	return strings.TrimRight(s, ".,;:!?'*([{")
}
