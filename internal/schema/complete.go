package schema

import (
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Completion is one way to finish a word of [Schema.Arguments].
type Completion struct {
	Word        string
	Description string // one printable line
	Partial     bool   // more has to follow in the same word, as after "key="
}

// Complete returns the argument names, or after an = the values, that start as word does.
// Arguments that the earlier words have given are left out, unless they can be repeated.
func (s *Schema) Complete(earlier []string, word string) []Completion {
	var all []Completion
	switch key, operator, _ := s.split(word); operator {
	case "":
		all = s.completeKeys(earlier, word)
	case "=":
		all = completeValues(key, (&slot{shape: s.root.shape}).find(key).shape)
	}
	return slices.DeleteFunc(all, func(c Completion) bool {
		return !strings.HasPrefix(c.Word, word) || strings.ContainsAny(c.Word, "\t\n") || text.Printable(c.Word) != c.Word
	})
}

func (s *Schema) completeKeys(earlier []string, word string) (all []Completion) {
	used := map[string]bool{}
	for _, word := range earlier {
		key, _, _ := s.split(word)
		used[key] = true
	}
	parents := map[string]shape{"": s.root.shape}
	if dot := strings.LastIndexByte(word, '.'); dot > 0 {
		parents[word[:dot+1]] = (&slot{shape: s.root.shape}).find(word[:dot]).fields()
	}
	for prefix, parent := range parents {
		for _, p := range parent.listed() {
			key, about := prefix+p.name, text.Line(p.description)
			if about == "" {
				about = p.shape.spell(true)
			}
			if !used[key] || p.shape.kinds()&kindArray != 0 {
				all = append(all, Completion{key + "=", about, true})
			}
			if key+"." != word && (&slot{path: key, shape: p.shape}).fields().listed() != nil {
				all = append(all, Completion{key + ".", about, true})
			}
		}
	}
	slices.SortFunc(all, func(a, b Completion) int { return strings.Compare(a.Word, b.Word) })
	return all
}

func completeValues(key string, s shape) (all []Completion) {
	if s.kinds()&^kindNull == kindArray {
		s = s.element(0)
	}
	choices, _ := s.choices()
	for _, choice := range choices {
		if kindOf(choice.Value) != kindNull {
			all = append(all, Completion{Word: key + "=" + choice.Text(), Description: text.Line(choice.Title)})
		}
	}
	if kinds := s.kinds(); choices == nil && kinds&(kindBoolean|kindString) == kindBoolean {
		all = append(all, Completion{Word: key + "=true"}, Completion{Word: key + "=false"})
	}
	return all
}
