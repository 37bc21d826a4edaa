// Package schema reads a tool's input schema in order to show, type, check and repair its arguments.
//
// It is no validator: the server has the last word. Whatever it cannot follow, such as a remote $ref or
// one that explodes, counts as allowing anything, so an odd schema never blocks a call.
package schema

import (
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Schema is the parsed form of an input schema. It never changes, so it can be kept and shared.
type Schema struct{ root *node }

// A node is one schema within the whole. Nodes form a graph, which has cycles if the schema is recursive.
type node struct {
	raw   rawjson.Value
	depth int
	read  bool

	shape              shape
	title, description string
	preset             rawjson.Value // its default
}

// A shape is what a value may be: any one of its variants. $ref, allOf, anyOf and oneOf are all
// multiplied out into it, so nothing past the parser knows of them. An empty shape allows anything.
type shape []*variant

// A variant is one alternative of a shape.
type variant struct {
	types   kinds
	choices []Choice       // from enum or const
	limits  rawjson.Object // minimum, format and the like, which only manuals and forms use

	names      []string // the keys of properties, in the schema's order
	properties map[string]*node
	required   []string
	closed     bool  // no keys but those of properties
	extra      *node // the values of other keys

	tuple []*node // the first elements
	items *node   // the rest
}

// Choice is one of the values that an enum allows.
type Choice struct {
	Value rawjson.Value
	Title string
}

// Text returns the value as it is typed after key=.
func (c Choice) Text() string { return plain(c.Value) }

func plain(value rawjson.Value) string {
	if rawjson.Kind(value) == '"' {
		return rawjson.String(value)
	}
	return string(value)
}

// kinds is a set of JSON types.
type kinds uint8

const (
	kindString kinds = 1 << iota
	kindInteger
	kindFraction
	kindBoolean
	kindArray
	kindObject
	kindNull

	kindNumber = kindInteger | kindFraction
	kindAny    = kindNull<<1 - 1
)

func kindOf(value rawjson.Value) kinds {
	switch rawjson.Kind(value) {
	case '"':
		return kindString
	case '0':
		return kindNumber
	case 't', 'f':
		return kindBoolean
	case '[':
		return kindArray
	case '{':
		return kindObject
	}
	return kindNull
}

// kinds returns the variant's types, taking properties or items with no type for what their author meant.
func (v *variant) kinds() kinds {
	switch {
	case v.types == kindAny && len(v.names) > 0:
		return kindObject
	case v.types == kindAny && (v.items != nil || v.tuple != nil):
		return kindArray
	}
	return v.types
}

// needs reports whether a key of required really has to be given. Some generators list every key that
// has a default as required, because it is present once the server has parsed the arguments.
func (v *variant) needs(key string) bool {
	property := v.properties[key]
	return property == nil || property.preset == nil
}

func (v *variant) member(key string) *node {
	if property := v.properties[key]; property != nil {
		return property
	}
	return v.extra
}

func (v *variant) element(index int) *node {
	if index < len(v.tuple) {
		return v.tuple[index]
	}
	return v.items
}

func (s shape) kinds() kinds {
	if len(s) == 0 {
		return kindAny
	}
	var all kinds
	for _, v := range s {
		all |= v.kinds()
	}
	return all
}

// takesText reports whether the shape allows this very string.
func (s shape) takesText(text string) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(v *variant) bool {
		return v.kinds()&kindString != 0 && (v.choices == nil || slices.ContainsFunc(v.choices, func(c Choice) bool {
			return kindOf(c.Value) == kindString && c.Text() == text
		}))
	})
}

// choices returns the values that the shape lists, and whether it allows no others, null aside.
func (s shape) choices() (listed []Choice, only bool) {
	only = true
	for _, v := range s {
		listed = append(listed, v.choices...)
		only = only && (v.choices != nil || v.types == kindNull)
	}
	return listed, only && listed != nil
}

func (s shape) declares(key string) bool {
	return slices.ContainsFunc(s, func(v *variant) bool { return v.properties[key] != nil })
}

func (s shape) member(key string) shape {
	return s.gather(func(v *variant) *node { return v.member(key) })
}

func (s shape) element(index int) shape {
	return s.gather(func(v *variant) *node { return v.element(index) })
}

// gather unites the shapes that the variants give to one child.
func (s shape) gather(child func(*variant) *node) shape {
	var united shape
	var last *node
	for _, v := range s {
		n := child(v)
		switch {
		case n == nil || n == last:
			continue
		case len(n.shape) == 0 || len(united)+len(n.shape) > maxVariants:
			return nil
		case last == nil:
			united = slices.Clip(n.shape)
		default:
			united = append(united, n.shape...)
		}
		last = n
	}
	return united
}

// A budget bounds work by the size of the input, however often a schema makes us return to one part of it.
type budget int

func budgetFor(input []byte) budget { return budget(maxDepth*len(input) + 1<<18) }

func (b *budget) spend(cost int) bool {
	*b -= budget(cost)
	return *b >= 0
}
