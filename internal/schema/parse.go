package schema

import (
	"bytes"
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	maxDepth    = 32   // of schemas and of arguments; what lies deeper is passed on unexamined
	maxVariants = 1024 // of one shape
	stepCost    = 64   // what one step takes from a budget, beside the bytes that it reads
)

// Parse reads a schema. It takes any bytes, and fetches nothing.
func Parse(inputSchema []byte) *Schema {
	p := newParser(inputSchema)
	root := p.target("#")
	p.read(root, 0)
	for len(p.children) > 0 {
		next := p.children[0]
		p.children = p.children[1:]
		p.read(next, 0)
	}
	return &Schema{root}
}

type parser struct {
	document rawjson.Value
	budget   budget
	children []*node                             // read after their parents, so that a recursive schema closes its cycles
	targets  map[string]*node                    // by $ref
	opened   map[string]map[string]rawjson.Value // the containers on the way to targets, by pointer
}

func newParser(document []byte) *parser {
	return &parser{
		document: document, budget: budgetFor(document),
		targets: map[string]*node{}, opened: map[string]map[string]rawjson.Value{},
	}
}

// read fills in a node. One that is part of its own definition finds its shape still empty.
func (p *parser) read(n *node, hops int) {
	if n.read {
		return
	}
	n.read = true
	if n.depth > maxDepth || hops > maxDepth || !p.budget.spend(len(n.raw)+stepCost) {
		return
	}
	keywords := rawjson.Open(n.raw)
	n.title, n.description = rawjson.String(keywords.Get("title")), rawjson.String(keywords.Get("description"))
	n.preset = keywords.Get("default")
	if n != p.targets["#"] && keywords.Get("$id") != nil && bytes.Contains(n.raw, []byte(`"$ref"`)) {
		return // Its references have another base than the document.
	}
	include := func(part *node) shape {
		p.read(part, hops+1)
		return part.shape
	}

	all := p.own(n, keywords)
	var parts []*node
	if ref := rawjson.String(keywords.Get("$ref")); ref != "" {
		parts = append(parts, p.target(ref))
	}
	for raw := range rawjson.Elements(keywords.Get("allOf")) {
		parts = append(parts, &node{raw: raw, depth: n.depth + 1})
	}
	for _, part := range parts {
		all = p.both(all, include(part))
		n.description = cmp.Or(n.description, part.description)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		all = p.both(all, p.either(keywords.Get(keyword), n.depth+1, include))
	}
	if all != nil && rawjson.True(keywords.Get("nullable")) {
		all = append(slices.Clip(all), &variant{types: kindNull})
	}
	n.shape = all
}

// own returns the shape that a node's keywords give, leaving out those that bring in other schemas.
func (p *parser) own(n *node, keywords rawjson.Object) shape {
	child := func(raw rawjson.Value) *node {
		p.children = append(p.children, &node{raw: raw, depth: n.depth + 1})
		return p.children[len(p.children)-1]
	}
	v, says := &variant{types: kindAny}, false
	for _, keyword := range keywords {
		switch value := keyword.Value; keyword.Key {
		case "type":
			v.types = parseTypes(value)
		case "const":
			v.choices = []Choice{{rawjson.Compact(value), n.title}}
		case "enum":
			v.choices = parseEnum(value, keywords.Get("enumNames"))
		case "properties":
			v.readProperties(value, child)
		case "required":
			v.required = rawjson.Strings(value)
		case "additionalProperties":
			v.readOthers(value, keywords, child)
		case "items", "prefixItems":
			v.readItems(value, child)
		case "format", "pattern", "minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum",
			"exclusiveMaximum", "multipleOf", "minItems", "maxItems", "uniqueItems":
			v.limits = append(v.limits, keyword)
		default:
			continue
		}
		says = true
	}
	if !says {
		return nil
	}
	if v.choices != nil {
		v.types = 0 // Where type and enum disagree, the values are what the server compares with.
		for _, choice := range v.choices {
			v.types |= kindOf(choice.Value)
		}
	}
	return shape{v}
}

func (v *variant) readProperties(properties rawjson.Value, child func(rawjson.Value) *node) {
	v.names, v.properties = nil, map[string]*node{}
	for name, raw := range rawjson.Members(properties) {
		if v.properties[name] == nil {
			v.names = append(v.names, name)
		}
		v.properties[name] = child(raw)
	}
}

func (v *variant) readOthers(additional rawjson.Value, keywords rawjson.Object, child func(rawjson.Value) *node) {
	if keywords.Get("patternProperties") != nil {
		return // Which keys are additional depends on patterns in a dialect that Go does not speak.
	}
	v.closed = string(additional) == "false"
	if kindOf(additional) == kindObject {
		v.extra = child(additional)
	}
}

func (v *variant) readItems(items rawjson.Value, child func(rawjson.Value) *node) {
	if kindOf(items) == kindObject {
		v.items = child(items)
	}
	for raw := range rawjson.Elements(items) {
		v.tuple = append(v.tuple, child(raw))
	}
}

func parseEnum(values, titles rawjson.Value) (choices []Choice) {
	for value := range rawjson.Elements(values) {
		choices = append(choices, Choice{Value: rawjson.Compact(value)})
	}
	for i, title := range rawjson.Strings(titles) {
		if i < len(choices) {
			choices[i].Title = title
		}
	}
	return choices
}

func parseTypes(value rawjson.Value) kinds {
	if kindOf(value) == kindString {
		return kindNamed(rawjson.String(value))
	}
	var all kinds
	for _, name := range rawjson.Strings(value) {
		all |= kindNamed(name)
	}
	return cmp.Or(all, kindAny)
}

// kindNamed also knows the Python names that turn up in hand-written schemas.
func kindNamed(name string) kinds {
	switch strings.ToLower(name) {
	case "string", "str":
		return kindString
	case "integer", "int":
		return kindInteger
	case "number", "float":
		return kindNumber
	case "boolean", "bool":
		return kindBoolean
	case "array", "list":
		return kindArray
	case "object", "dict":
		return kindObject
	case "null":
		return kindNull
	}
	return kindAny
}

// either returns the shape that allows what any of the branches does.
func (p *parser) either(branches rawjson.Value, depth int, include func(*node) shape) (united shape) {
	for raw := range rawjson.Elements(branches) {
		branch := include(&node{raw: raw, depth: depth})
		if branch == nil {
			branch = shape{{types: kindAny}}
		}
		if len(united)+len(branch) > maxVariants || !p.budget.spend(len(branch)) {
			return nil
		}
		united = append(united, branch...)
	}
	return united
}

// both returns a shape that allows at least what a and b both do.
func (p *parser) both(a, b shape) (product shape) {
	switch {
	case a == nil:
		return b
	case b == nil || len(a)*len(b) > maxVariants:
		return a
	}
	for _, x := range a {
		for _, y := range b {
			if !p.budget.spend(stepCost * (1 + x.size() + y.size())) {
				return nil
			}
			if x.types&y.types != 0 {
				product = append(product, merge(x, y))
			}
		}
	}
	return product
}

func (v *variant) size() int { return len(v.names) + len(v.required) + len(v.limits) }

func merge(a, b *variant) *variant {
	v := *a
	v.types &= b.types
	v.closed = a.closed || b.closed
	v.extra, v.items = cmp.Or(a.extra, b.extra), cmp.Or(a.items, b.items)
	v.limits = slices.Concat(a.limits, b.limits)
	v.required = text.Distinct(slices.Concat(a.required, b.required))
	v.names = text.Distinct(slices.Concat(a.names, b.names))
	v.properties = make(map[string]*node, len(v.names))
	maps.Copy(v.properties, a.properties)
	for name, property := range b.properties {
		// Either of two definitions allows at least what both do. The longer one tends to say more.
		if other := v.properties[name]; other == nil || len(property.raw) > len(other.raw) {
			v.properties[name] = property
		}
	}
	if v.choices == nil {
		v.choices = b.choices
	}
	if v.tuple == nil {
		v.tuple = b.tuple
	}
	return &v
}

// target returns the node that a $ref names, which has no raw form if the reference leaves the document.
func (p *parser) target(ref string) *node {
	if p.targets[ref] == nil {
		p.targets[ref] = &node{raw: p.follow(ref)}
	}
	return p.targets[ref]
}

func (p *parser) follow(ref string) rawjson.Value {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" || len(steps) > 2*maxDepth {
		return nil
	}
	value, end := p.document, len("#")
	for _, step := range steps[1:] {
		value = p.open(pointer[:end], value)[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		end += len("/") + len(step)
	}
	return value
}

func (p *parser) open(pointer string, container rawjson.Value) map[string]rawjson.Value {
	if p.opened[pointer] == nil && p.budget.spend(len(container)) {
		children := maps.Collect(rawjson.Members(container))
		for element := range rawjson.Elements(container) {
			children[strconv.Itoa(len(children))] = element
		}
		p.opened[pointer] = children
	}
	return p.opened[pointer]
}
