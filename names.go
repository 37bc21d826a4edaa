package patchbay

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	// Model APIs take 64 characters, and a client puts its own mcp__patchbay__ in front.
	maxID     = 64 - len("mcp__patchbay__")
	maxPrefix = 24
	separator = "__"
)

// serverPrefixes gives each server the first part of its tools' IDs. None has the separator in it or
// ends with half of one, so IDs of different servers cannot be equal.
func serverPrefixes(names []string) []string {
	return distinct(names, maxPrefix, func(name string) string {
		words := strings.FieldsFunc(text.Identifier(name, len(name)), func(r rune) bool { return r == '_' })
		return strings.Join(words, "_")
	})
}

// suffixes gives each of a server's tools or prompts the last part of its ID.
func (m *member) suffixes(names []string) []string {
	return distinct(names, maxID-len(m.prefix)-len(separator), func(name string) string { return text.Identifier(name, len(name)) })
}

// distinct cleans names and keeps them apart. A name that is clean stays as it is. One that is too long,
// or would become another's, ends in a hash of itself, and so does not depend on the order of the list.
func distinct(names []string, limit int, clean func(string) string) []string {
	cleaned, uses := make([]string, len(names)), make(map[string]int, len(names))
	for i, name := range names {
		cleaned[i] = clean(name)
		uses[cleaned[i]]++
	}
	const hashLength = 6
	for i, name := range names {
		id := cleaned[i]
		if id != "" && len(id) <= limit && (id == name || uses[id] == 1) {
			continue
		}
		stem := strings.TrimRight(id[:min(len(id), limit-hashLength-1)], "_")
		for sum := sha256.Sum256([]byte(name)); ; sum = sha256.Sum256(sum[:]) {
			if id = strings.TrimPrefix(stem+"_"+hex.EncodeToString(sum[:])[:hashLength], "_"); uses[id] == 0 {
				break
			}
		}
		cleaned[i], uses[id] = id, 1
	}
	return cleaned
}

// readings yields each configured server that a name could begin with, and the rest of the name.
// Both parts may hold dots and underscores, so only looking them up can tell where the name divides.
func (r *roster) readings(name string) iter.Seq2[*member, string] {
	return func(yield func(*member, string) bool) {
		if !r.divide(name, yield) {
			return
		}
		if bare, ok := strings.CutPrefix(name, "mcp"+separator); ok {
			r.divide(bare, yield)
		}
	}
}

func (r *roster) divide(name string, yield func(*member, string) bool) bool {
	for i := range min(len(name), maxNameLength) {
		rest, divides := strings.CutPrefix(name[i:], ".")
		if !divides {
			rest, divides = strings.CutPrefix(name[i:], separator)
		}
		if !divides {
			continue
		}
		m := r.byName[name[:i]]
		if m == nil {
			m = r.byPrefix[name[:i]]
		}
		if m != nil && !yield(m, rest) {
			return false
		}
	}
	return true
}

// maxNameLength bounds the search for a server's name, which would otherwise take time with the square of the input.
const maxNameLength = 1024
