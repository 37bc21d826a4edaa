// Package search ranks tools for a query, offline and with no model. docs/search.md describes the method.
package search

import (
	"cmp"
	"slices"
	"strings"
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
type Index struct{ documents []Document }

// New indexes the documents.
func New(documents []Document) *Index { return &Index{documents} }

// Search returns the positions of the matching documents, best first, and none if nothing is relevant.
func (x *Index) Search(query Query) []int {
	var found []int
	if names, ok := strings.CutPrefix(query.Text, "select:"); ok {
		for name := range strings.SplitSeq(names, ",") {
			for i, d := range x.documents {
				if slices.Contains([]string{d.ID, "mcp__" + d.ID, d.Server + "." + d.Name, d.Name}, strings.TrimSpace(name)) {
					found = append(found, i)
				}
			}
		}
		return found
	}
	scores := make([]int, len(x.documents))
	for i, d := range x.documents {
		text := strings.ToLower(d.ID + " " + d.Description)
		for word := range strings.FieldsSeq(strings.ToLower(query.Text)) {
			if strings.Contains(text, strings.TrimPrefix(word, "+")) {
				scores[i]++
			} else if word[0] == '+' {
				scores[i] = 0
				break
			}
		}
		if scores[i] > 0 && (query.Server == "" || query.Server == d.Server) {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	if query.Limit > 0 {
		found = found[:min(len(found), query.Limit)]
	}
	return found
}
