package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const maxManual = 1 << 20 // bytes

// Manual describes every argument, nested ones included, with its type, default, limits, description and
// all of its values. The text is printable and indented, and empty if there are no arguments.
func (s *Schema) Manual() string {
	var m manual
	m.describe("", s.root.shape, 0)
	return text.Printable(m.String())
}

// Example returns words for [Schema.Arguments] with a placeholder for each required argument, quoted for a shell.
func (s *Schema) Example() (words []string) {
	for _, p := range s.root.shape[:min(len(s.root.shape), 1)].listed() {
		if !p.required {
			continue
		}
		key := text.ShellWord(text.Line(p.name))
		switch choices, _ := p.shape.choices(); {
		case choices != nil:
			words = append(words, key+"="+text.ShellWord(text.Line(choices[0].Text())))
		case p.shape.kinds()&^kindNull == kindArray:
			words = append(words, key+":='[…]'")
		case p.shape.kinds()&^kindNull == kindObject:
			words = append(words, key+":='{…}'")
		default:
			words = append(words, key+"=…")
		}
	}
	return words
}

// listed returns the keys of all the variants, once each. One is required if every kind of object requires it.
func (s shape) listed() (all []property) {
	objects, requiredBy, work := 0, map[string]int{}, budget(maxManual)
	for _, v := range s {
		if v.types&kindObject == 0 || !work.spend(v.size()) {
			continue
		}
		objects++
		for _, p := range v.listed(v.size()) {
			count, seen := requiredBy[p.name]
			if !seen {
				all = append(all, p)
			}
			if p.required {
				count++
			}
			requiredBy[p.name] = count
		}
	}
	for i, p := range all {
		united := *p.node
		united.shape = s.member(p.name)
		all[i] = property{&united, p.name, requiredBy[p.name] == objects}
	}
	return all
}

type manual struct {
	strings.Builder
	within []*variant
}

func (m *manual) describe(prefix string, s shape, depth int) {
	if len(s) == 0 || depth > maxNesting || slices.Contains(m.within, s[0]) {
		return
	}
	m.within = append(m.within, s[0])
	defer func() { m.within = m.within[:len(m.within)-1] }()
	for _, p := range s.listed() {
		if m.Len() > maxManual {
			m.WriteString("  …\n")
			return
		}
		key := prefix + label(p.name)
		fmt.Fprintf(m, "  %s  %s\n", key, strings.Join(p.facts(), ", "))
		for line := range strings.Lines(strings.TrimSpace(p.description)) {
			fmt.Fprintf(m, "      %s\n", strings.TrimRight(line, " \r\n"))
		}
		m.listValues(p.shape)
		m.describe(key+".", p.shape, depth+1)
	}
	m.describe(prefix, s.element(0), depth)
}

// listValues adds the values that the line of facts had no room for, and those that have titles.
func (m *manual) listValues(s shape) {
	choices, _ := slices.Concat(s, s.element(0)).choices()
	if slices.ContainsFunc(choices, func(c Choice) bool { return c.Title != "" }) {
		for _, choice := range choices {
			fmt.Fprintf(m, "      %s  %s\n", choice.Value, text.Line(choice.Title))
		}
	} else if len(choices) > maxChoices {
		fmt.Fprintf(m, "      one of %s\n", listChoices(choices, len(choices)))
	}
}

// facts returns a property's type, whether it is required, its default and its limits.
func (p property) facts() []string {
	w := writer{room: maxSignature, flat: true, depth: maxNesting}
	facts := []string{strings.Join(w.alternatives(p.shape, !p.required), "|")}
	if p.required {
		facts = append(facts, "required")
	}
	if kindOf(p.preset) != kindNull {
		facts = append(facts, "default "+string(rawjson.Compact(p.preset)))
	}
	return text.Distinct(append(facts, p.shape.limits()...))
}

func (s shape) limits() (all []string) {
	for _, v := range s {
		for _, limit := range v.limits {
			all = append(all, limit.Key+" "+text.Line(plain(limit.Value)))
		}
	}
	return all
}
