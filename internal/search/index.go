// Package search ranks tools for a query, offline and with no model. docs/search.md describes the method.
package search

import (
	"math"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Document is one tool.
type Document struct {
	Server       string
	Name         string
	ID           string // the name that a model sees: server__tool, made unique
	Description  string
	Definition   []byte // the tool's raw JSON
	Instructions string // its server's
}

// Query is one search.
type Query struct {
	Text   string // words, "+required" words, or "select:a,b" for exact names
	Limit  int    // zero or less means no limit; "select:" ignores it
	Server string // only this server's tools
}

// Index answers queries over a fixed list of tools. It is safe for concurrent use.
type Index struct {
	tools     []tool
	servers   []server
	byName    map[string][]int32 // tools by name and by ID, in lower case
	terms     map[string]term    // by stem
	spellings []spelling         // sorted
	starts    []int32            // term t has postings[starts[t]:starts[t+1]]
	postings  []posting
}

type tool struct {
	name, id string
	opening  []term // the first terms of its name and description, in order
	server   int32
	changes  bool // its name says that it changes something
}

type server struct {
	name  string
	words []string // those that tell it from others: "github" for "github-mcp-server"
}

// A term is the number of a stem.
type term int32

// A spelling is a word as some tool has it. Typos and prefixes are matched against these, not stems.
type spelling struct {
	word string
	term term
}

// A posting says that a tool has a term. A term's postings are in the order of the tools.
type posting struct {
	tool      int32
	strength  float32 // BM25's saturated frequency
	nameShare float32 // how much of the tool's name the term is
}

// Search returns the positions of the matching documents, best first, and none if nothing is relevant.
func (x *Index) Search(query Query) []int {
	typed, allowed := strings.TrimSpace(query.Text), x.serversCalled(query.Server)
	if list, ok := selection(typed); ok {
		found, _ := x.selectTools(list, allowed)
		return found
	}
	found := x.rank(x.interpret(typed, allowed, query.Server != ""))
	if exact := x.toolsCalled(typed, allowed); exact != nil {
		found = text.Distinct(slices.Concat(exact, found))
	}
	if query.Limit > 0 {
		found = found[:min(len(found), query.Limit)]
	}
	return found
}

func (x *Index) has(stem string) bool {
	_, ok := x.terms[stem]
	return ok
}

func (x *Index) postingsOf(t term) []posting { return x.postings[x.starts[t]:x.starts[t+1]] }

// rarity is BM25's inverse document frequency for a term that so many tools have.
func (x *Index) rarity(tools int) float32 {
	return float32(math.Log(1 + (float64(len(x.tools)-tools)+0.5)/(float64(tools)+0.5)))
}
