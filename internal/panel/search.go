package panel

import (
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const searchLimit = 30

// A finder searches all tools as the person types. The host's ranking may have to wait for a server and wants
// whole words, so tools whose names hold the letters show at once, and stay below what it ranks.
type finder struct {
	*model
	query  editor
	found  []*patchbay.Tool
	cursor cursor

	stop    context.CancelFunc
	ranking bool // the host has not answered yet
	eager   bool // Enter came before there was anything to choose

	indexed *snapshot
	names   []string // of its tools, in lower case
}

func (m *model) openSearch() tea.Cmd {
	f := &finder{model: m, stop: func() {}}
	m.screen = f
	return f.edited()
}

func (f *finder) input() *editor { return &f.query }

func (f *finder) press(key tea.KeyPressMsg) tea.Cmd {
	switch before := f.query.String(); {
	case key.String() == "esc":
		f.stop()
		return f.back()
	case key.String() == "enter":
		return f.choose()
	case !f.query.press(key):
		f.cursor.move(key.String(), len(f.found))
	case f.query.String() != before:
		return f.edited()
	}
	return nil
}

func (f *finder) choose() tea.Cmd {
	if len(f.found) == 0 {
		f.eager = f.ranking
		return nil
	}
	f.stop()
	return f.try(toolItem(f.found[f.cursor.index]))
}

func (f *finder) edited() tea.Cmd {
	f.stop()
	query := strings.TrimSpace(f.query.String())
	f.found, f.cursor, f.ranking, f.eager = f.byName(query), cursor{}, query != "", false
	if !f.ranking {
		return nil
	}
	ctx, stop := context.WithCancel(f.asking())
	f.stop = stop
	return async(func() []patchbay.Tool {
		list, _ := f.Host.Search(ctx, patchbay.Query{Text: query, Limit: searchLimit}) // The matches by name stand.
		return list.Tools
	}, func(ranked []patchbay.Tool) tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		f.merge(ranked)
		if f.ranking = false; f.eager {
			return f.choose()
		}
		return nil
	})
}

func (f *finder) byName(query string) (found []*patchbay.Tool) {
	if f.indexed != f.snapshot {
		f.indexed, f.names = f.snapshot, nil
		for _, tool := range f.snapshot.tools {
			f.names = append(f.names, strings.ToLower(tool.Server+"."+tool.Name))
		}
	}
	words := strings.Fields(strings.ToLower(query))
	for i, name := range f.names {
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) }) {
			found = append(found, &f.indexed.tools[i])
		}
	}
	return found
}

// merge puts ranked tools first. A cursor that the person has moved stays on its tool.
func (f *finder) merge(ranked []patchbay.Tool) {
	var all []*patchbay.Tool
	seen := map[string]bool{}
	for i := range ranked {
		all, seen[ranked[i].ID] = append(all, &ranked[i]), true
	}
	for _, tool := range f.found {
		if !seen[tool.ID] {
			all = append(all, tool)
		}
	}
	if f.cursor.index > 0 {
		chosen := f.found[f.cursor.index].ID
		f.cursor.index = slices.IndexFunc(all, func(tool *patchbay.Tool) bool { return tool.ID == chosen })
	}
	f.found = all
}

func (f *finder) view(width, height int) frame {
	var body []string
	if len(f.found) == 0 && !f.ranking {
		body = []string{"", "  " + text.Dim.Paint("No tool matches.")}
	} else if len(f.found) > 0 {
		body = itemList(&f.cursor, len(f.found), func(i int) item {
			it := toolItem(f.found[i])
			it.name = it.word
			return it
		}, true, width, height)
	}
	return frame{body: body, prompt: text.Cyan.Paint("search"), keys: []string{"↑↓ choose", "enter try", "esc back"}}
}
