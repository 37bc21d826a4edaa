package schema

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	maxSignature = 2000 // characters
	maxNesting   = 6    // objects and arrays within each other, in a signature or a manual
	maxChoices   = 24   // values of an enum in a signature or a message
	maxPreset    = 24   // bytes of a default in a signature
)

// Signature puts a tool's arguments on one printable line:
//
//	find(query: string, sort?: "new"|"old" = "new", near?: {lat: number, lon: number}, tags?: string[])
//
// A line that would pass 2,000 characters loses its innermost shapes first.
func (s *Schema) Signature(name string) string {
	line := fit(func(w *writer) string {
		var forms []string
		for _, v := range s.root.shape {
			if v.types&kindObject != 0 && w.room > 0 {
				forms = append(forms, w.members(v))
			}
		}
		return strings.Join(text.Distinct(forms), " | ")
	})
	return text.Line(name) + "(" + line + ")"
}

// fit returns the most detailed text that is short enough.
func fit(write func(*writer) string) (line string) {
	for depth := maxNesting; depth >= 0; depth-- {
		w := writer{depth: depth, room: maxSignature}
		if line = write(&w); w.room > 0 && len(line) <= maxSignature {
			break
		}
	}
	return text.Cut(text.Printable(line), maxSignature)
}

// A writer spells out shapes. It gives up once it has no room, which a schema's size does not bound.
type writer struct {
	depth  int
	room   int
	flat   bool // leave out the keys of objects
	within []*variant
}

func (w *writer) members(v *variant) string {
	w.within = append(w.within, v)
	defer func() { w.within = w.within[:len(w.within)-1] }()
	var parts []string
	for _, p := range v.listed(maxSignature) {
		if w.room -= len(p.name) + len(": , "); w.room <= 0 {
			return strings.Join(append(parts, "…"), ", ")
		}
		part := label(p.name)
		if !p.required {
			part += "?"
		}
		part += ": " + strings.Join(w.alternatives(p.shape, !p.required), "|")
		if kindOf(p.preset) != kindNull && len(p.preset) <= maxPreset {
			part += " = " + string(rawjson.Compact(p.preset))
		}
		parts = append(parts, part)
	}
	if v.extra != nil && (len(parts) == 0 || v.extra.shape != nil) {
		parts = append(parts, "*: "+strings.Join(w.alternatives(v.extra.shape, false), "|"))
	}
	return strings.Join(parts, ", ")
}

// A property is a key of an object, as lists show it.
type property struct {
	*node
	name     string
	required bool
}

// listed returns up to limit of a variant's keys, including those that only required names.
func (v *variant) listed(limit int) []property {
	required := v.required[:min(len(v.required), limit)]
	isRequired := make(map[string]bool, len(required))
	for _, name := range required {
		isRequired[name] = v.needs(name)
	}
	var all []property
	for _, name := range text.Distinct(slices.Concat(v.names[:min(len(v.names), limit)], required)) {
		p := property{v.member(name), name, isRequired[name]}
		if p.node == nil {
			p.node = &node{}
		}
		all = append(all, p)
	}
	return all
}

// alternatives spells each variant. Beside "optional", a null is noise.
func (w *writer) alternatives(s shape, optional bool) []string {
	if s.kinds() == kindAny {
		return []string{"any"}
	}
	var parts []string
	if choices, _ := s.choices(); choices != nil {
		parts = append(parts, listChoices(choices, maxChoices))
		w.room -= len(parts[0])
	}
	for _, v := range s {
		if w.room--; v.choices == nil && w.room > 0 {
			parts = append(parts, w.types(v)...)
		}
	}
	if parts = text.Distinct(parts); optional && len(parts) > 1 {
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "null" })
	}
	return parts
}

func (w *writer) types(v *variant) []string {
	names := typeNames(v.kinds())
	if len(w.within) > w.depth || slices.Contains(w.within, v) {
		return names
	}
	for i, name := range names {
		switch {
		case name == "array":
			names[i] = w.array(v)
		case name == "object" && (!w.flat || len(v.names) == 0) && (len(v.names)+len(v.required) > 0 || v.extra != nil && v.extra.shape != nil):
			names[i] = "{" + w.members(v) + "}"
		}
	}
	return names
}

func (w *writer) array(v *variant) string {
	w.within = append(w.within, v)
	defer func() { w.within = w.within[:len(w.within)-1] }()
	if v.tuple != nil {
		var parts []string
		for _, element := range v.tuple {
			if w.room--; w.room > 0 {
				parts = append(parts, strings.Join(w.alternatives(element.shape, false), "|"))
			}
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	if v.items == nil {
		return "array"
	}
	parts := w.alternatives(v.items.shape, false)
	if choices, _ := v.items.shape.choices(); len(parts) > 1 || len(choices) > 1 {
		return "(" + strings.Join(parts, "|") + ")[]"
	}
	return strings.Join(parts, "") + "[]"
}

// typeNames returns JSON Schema's names for a set of kinds.
func typeNames(set kinds) (names []string) {
	for _, name := range []string{"string", "number", "integer", "boolean", "array", "object", "null"} {
		if kind := kindNamed(name); set&kind == kind {
			names, set = append(names, name), set&^kind
		}
	}
	return names
}

func listChoices(choices []Choice, limit int) string {
	var parts []string
	for _, choice := range choices[:min(len(choices), limit)] {
		parts = append(parts, text.Cut(string(choice.Value), maxShown))
	}
	if len(choices) > limit {
		parts = append(parts, "…")
	}
	return strings.Join(text.Distinct(parts), "|")
}

// label quotes a key that could be mistaken for the punctuation around it.
func label(key string) string {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.$@", r)
	}
	if key == "" || strings.ContainsFunc(key, odd) {
		return strconv.Quote(key)
	}
	return key
}
