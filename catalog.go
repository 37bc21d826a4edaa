package patchbay

import (
	"slices"
	"sync"

	"github.com/patchbay-mcp/patchbay/internal/search"
)

// A catalog joins the tools of all servers. It is kept until one of their tables changes.
type catalog struct {
	tables  []*toolTable
	tools   []Tool
	omitted []Omitted
	index   func() *search.Index
}

func (h *Host) catalogOf(r *roster) *catalog {
	tables := make([]*toolTable, len(r.members))
	var building sync.WaitGroup
	for i, m := range r.members {
		if m.upstream != nil && m.tools.Load() == nil {
			building.Go(func() { tables[i] = m.knownTools() })
		} else {
			tables[i] = m.knownTools()
		}
	}
	building.Wait()
	old := h.catalog.Load()
	if old != nil && slices.Equal(old.tables, tables) {
		return old
	}
	total := 0
	for _, table := range tables {
		total += len(table.tools)
	}
	c := &catalog{tables: tables, tools: make([]Tool, 0, total)}
	for _, table := range tables {
		c.tools, c.omitted = append(c.tools, table.tools...), append(c.omitted, table.omitted...)
	}
	c.index = sync.OnceValue(func() *search.Index {
		documents := make([]search.Document, len(c.tools))
		for i, tool := range c.tools {
			documents[i] = search.Document{
				Server: tool.Server, Name: tool.Name, ID: tool.ID, Description: tool.Description, Definition: tool.Definition,
				Instructions: r.byName[tool.Server].upstream.Info().Instructions,
			}
		}
		return search.New(documents)
	})
	// Claude Code rewrites its file all day, and each time the tables are made anew with the same tools.
	if old != nil && slices.EqualFunc(old.tools, c.tools, sameDocument) {
		c.index = old.index
	}
	h.catalog.Store(c)
	return c
}

func sameDocument(a, b Tool) bool { return a.ID == b.ID && &a.Definition[0] == &b.Definition[0] }
