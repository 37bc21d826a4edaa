package search

import (
	"path"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

// longestQuery is how many characters of a query are ranked. A pasted page says its business early.
const longestQuery = 2000

// What a word counts for, by how it was written.
const (
	shapeWeight   = 0.7 // "url" for https://example.com
	quotedWeight  = 0.4
	literalWeight = 0.25 // the words inside an address or a path
	partWeight    = 0.3  // "hub" in GitHub, where the catalog has "github"
)

// A word is one word of a query.
type word struct {
	text, stem string
	role       role
	weight     float32
	required   bool
	literal    bool // part of a value for the tool, not of the request
}

// parse splits a query into words. It also returns the text of each "+required" one.
func (x *Index) parse(query string) (all []word, required []string) {
	var next word
	t := tokenizer{visit: func(spelled []byte, r role) {
		next.text, next.role = string(spelled), r
		next.stem = stem(next.text)
		all = append(all, next)
		if r == compound {
			x.preferWhole(all)
		}
	}}
	quoted := false
	for i, chunk := range strings.Fields(text.Cut(query, longestQuery)) {
		next = word{weight: 1}
		// A query that is quoted from its start is no quotation within a request.
		if quoted = quoted || i > 0 && strings.IndexAny(chunk, `"'“`) == 0; quoted {
			next.weight = quotedWeight
		}
		quoted = quoted && !strings.ContainsAny(chunk[len(strings.TrimRight(chunk, `"'”.,;:!?)`)):], `"'”`)
		if isRequired(chunk) {
			next.required, required = true, append(required, chunk)
		} else if shape := shapeOf(strings.Trim(chunk, `"'“”,;:!?().`)); shape != "" {
			next = word{weight: shapeWeight, literal: true}
			t.split(shape)
			next.weight = literalWeight
		}
		t.split(chunk)
	}
	return all, required
}

// isRequired tells +slack from a lone plus sign and from a telephone number.
func isRequired(chunk string) bool {
	return chunk[0] == '+' && strings.ContainsFunc(chunk, func(r rune) bool {
		return classify(r) != separator && classify(r) != digit
	})
}

// preferWhole settles between the compound that ends the words and its parts, by whether the catalog has it.
func (x *Index) preferWhole(all []word) {
	whole := &all[len(all)-1]
	if !x.has(whole.stem) {
		whole.required = false
		return
	}
	for i := len(all) - 2; i >= 0 && all[i].role == part; i-- {
		all[i].weight *= partWeight
		all[i].required = false
	}
}

// shapeOf names the kind of value that a piece of a query is, since tools speak of "a URL" and never of the one at hand.
func shapeOf(chunk string) string {
	switch extension := path.Ext(chunk); {
	case strings.Contains(chunk, "://") || strings.HasPrefix(chunk, "www."):
		return "url"
	case strings.HasPrefix(chunk, "/") || strings.HasPrefix(chunk, "~/") || strings.Contains(chunk, `:\`):
		return "file " + extension
	case strings.Index(chunk, "@") > 0 && extension != "":
		return "email"
	case slices.Contains([]string{".com", ".org", ".net", ".io"}, extension):
		return "domain"
	}
	return ""
}

func isQuestion(query []word) bool {
	return len(query) > 0 && slices.Contains([]string{
		"what", "which", "who", "when", "where", "why", "how", "is", "are", "did", "does",
		"qual", "quais", "quem", "onde", "quando", "quanto", "quantos", "quantas",
	}, query[0].text)
}
