package search

import (
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

// longestName is far past any real name. It bounds the work of trying each place where one could split.
const longestName = 1024

// A serverSet says for each server of the index whether it belongs.
type serverSet []bool

func (x *Index) serversWhere(belongs func(server) bool) serverSet {
	set := make(serverSet, len(x.servers))
	for i, s := range x.servers {
		set[i] = belongs(s)
	}
	return set
}

// serversCalled returns the server of that name, in any case unless one has it exactly. No name means all.
func (x *Index) serversCalled(name string) serverSet {
	set := x.serversWhere(func(s server) bool { return name == "" || s.name == name })
	if slices.Contains(set, true) {
		return set
	}
	return x.serversWhere(func(s server) bool { return strings.EqualFold(s.name, name) })
}

// serverWords returns the words by which people call a server. A short number only tells copies apart.
func serverWords(name string) []string {
	var found []string
	t := tokenizer{visit: func(word []byte, r role) {
		if w := string(word); r != part && w != "mcp" && w != "server" && (len(w) > 2 || !isNumber(w)) {
			found = append(found, w)
		}
	}}
	t.split(name)
	return found
}

// Unknown returns the names in a "select:" query that stand for no tool.
func (x *Index) Unknown(query Query) (names []string) {
	if list, ok := selection(strings.TrimSpace(query.Text)); ok {
		_, names = x.selectTools(list, x.serversCalled(query.Server))
	}
	return names
}

func selection(text string) (list string, ok bool) {
	const prefix = "select:"
	if len(text) < len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return "", false
	}
	return text[len(prefix):], true
}

// selectTools returns the tools in a list of names, in the list's order.
func (x *Index) selectTools(list string, allowed serverSet) (found []int, unknown []string) {
	for _, entry := range text.Distinct(strings.Split(list, ",")) {
		if tools := x.toolsCalled(strings.TrimSpace(entry), allowed); tools != nil {
			found = append(found, tools...)
			continue
		}
		for _, name := range text.Distinct(strings.Fields(entry)) { // Models also separate names with spaces, and quote them.
			name = strings.Trim(name, "\"'`")
			tools := x.toolsCalled(name, allowed)
			if found = append(found, tools...); tools == nil {
				unknown = append(unknown, name)
			}
		}
	}
	return text.Distinct(found), text.Distinct(unknown)
}

// toolsCalled returns the tools that one name stands for. Case matters only where it tells tools apart.
func (x *Index) toolsCalled(name string, allowed serverSet) []int {
	if name == "" || len(name) > longestName {
		return nil
	}
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, spelled := range []string{name, strings.TrimPrefix(name, "mcp__")} {
			if found := x.toolsSpelled(spelled, allowed, same); found != nil {
				return found
			}
		}
	}
	return nil
}

// toolsSpelled reads a name as an ID, then as a server and a tool, then as a tool on any server.
func (x *Index) toolsSpelled(name string, allowed serverSet, same func(a, b string) bool) []int {
	var found []int
	collect := func(key string, matches func(tool) bool) {
		for _, i := range x.byName[strings.ToLower(key)] {
			if t := x.tools[i]; allowed[t.server] && matches(t) {
				found = append(found, int(i))
			}
		}
	}
	if collect(name, func(t tool) bool { return same(t.id, name) }); found != nil {
		return found
	}
	// Both halves may hold separators of their own, so every one is tried.
	for i := range len(name) {
		for _, separator := range [...]string{"__", ".", "/", ":"} {
			if bare, ok := strings.CutPrefix(name[i:], separator); ok {
				collect(bare, func(t tool) bool { return same(t.name, bare) && same(x.servers[t.server].name, name[:i]) })
			}
		}
	}
	if found == nil {
		collect(name, func(t tool) bool { return same(t.name, name) })
	}
	return found
}
