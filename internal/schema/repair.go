package schema

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Repair returns a schema that model APIs take: a plain object at the root, with well-formed keywords
// throughout. One that they already take comes back as the same bytes. The note, if any, says what the
// new schema could not, and belongs in the tool's description.
func Repair(inputSchema []byte) (repaired rawjson.Value, note string) {
	if kindOf(inputSchema) != kindObject || !rawjson.Valid(inputSchema) {
		inputSchema = []byte("{}")
	}
	before := rawjson.Open(inputSchema)
	root := before
	var notes []string
	if slices.ContainsFunc(root, refusedAtRoot) {
		root, notes = flatten(root, Parse(inputSchema).root.shape)
	}
	if rawjson.String(root.Get("type")) != "object" {
		root = root.With("type", rawjson.Quote("object"))
	}
	if kindOf(root.Get("properties")) != kindObject {
		root = root.With("properties", rawjson.Value("{}"))
	}
	if slices.ContainsFunc(rawjson.Open(root.Get("properties")), refusedKey) {
		var remark string
		root, remark = dropRefusedKeys(root)
		notes = append(notes, remark)
	}
	if repaired = inputSchema; !sameMembers(root, before) {
		repaired = root.Bytes()
	}
	return newParser(repaired).mend(repaired, 0), text.Cut(strings.Join(notes, " "), maxSignature)
}

func refusedAtRoot(keyword rawjson.Member) bool {
	return slices.Contains([]string{"anyOf", "oneOf", "allOf", "$ref", "enum", "const", "not"}, keyword.Key)
}

// refusedKey holds for an argument whose name is outside Anthropic's ^[a-zA-Z0-9_.-]{1,64}$.
func refusedKey(property rawjson.Member) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	return property.Key == "" || len(property.Key) > 64 || strings.Trim(property.Key, allowed) != ""
}

// flatten makes one object of the root's alternatives, which takes whatever any of them does.
func flatten(root rawjson.Object, alternatives shape) (flat rawjson.Object, notes []string) {
	flat = slices.DeleteFunc(slices.Clone(root), refusedAtRoot).With("unevaluatedProperties", nil)
	objects := slices.DeleteFunc(slices.Clone(alternatives), func(v *variant) bool { return v.types&kindObject == 0 })
	if len(objects) == 0 {
		return flat, nil
	}
	var names, groups []string
	definitions, requiredBy := map[string][]*node{}, map[string]int{}
	work := budgetFor(root.Bytes())
	for _, v := range objects {
		if !work.spend(stepCost * v.size()) {
			return flat, nil
		}
		var group []string
		for _, p := range v.listed(v.size()) {
			names = append(names, p.name)
			if p.raw != nil && !slices.Contains(definitions[p.name], p.node) {
				definitions[p.name] = append(definitions[p.name], p.node)
			}
			if p.required {
				requiredBy[p.name]++
			}
			group = append(group, p.brief())
		}
		groups = append(groups, "("+strings.Join(group, ", ")+")")
	}
	var properties rawjson.Object
	var required []string
	for _, name := range text.Distinct(names) {
		properties = append(properties, rawjson.Member{Key: name, Value: unite(definitions[name])})
		if requiredBy[name] == len(objects) {
			required = append(required, name)
		}
	}
	if groups = text.Distinct(groups); len(groups) > 1 {
		notes = []string{"Give the arguments of one of these groups: " + strings.Join(groups, " or ") + "."}
	}
	return withRequired(flat.With("properties", properties.Bytes()), required), notes
}

// brief names a property, with its value if that is what tells the alternatives apart.
func (p property) brief() string {
	words := label(p.name)
	if !p.required {
		words += "?"
	}
	if choices, only := p.shape.choices(); only && len(choices) == 1 {
		words += ": " + listChoices(choices, 1)
	}
	return words
}

func unite(definitions []*node) rawjson.Value {
	var texts []string
	for _, definition := range definitions {
		texts = append(texts, string(rawjson.Compact(definition.raw)))
	}
	switch texts = text.Distinct(texts); len(texts) {
	case 0:
		return rawjson.Value("{}")
	case 1:
		return rawjson.Value(texts[0])
	}
	return rawjson.Value(`{"anyOf":[` + strings.Join(texts, ",") + `]}`)
}

func withRequired(root rawjson.Object, required []string) rawjson.Object {
	if len(required) == 0 {
		return root.With("required", nil)
	}
	return root.With("required", rawjson.Encode(required))
}

// dropRefusedKeys moves arguments to the note. They keep their names, so a call needs no mapping back.
func dropRefusedKeys(root rawjson.Object) (rawjson.Object, string) {
	refused := func(name string) bool { return refusedKey(rawjson.Member{Key: name}) }
	var dropped variant
	if s := Parse(root.Bytes()).root.shape; len(s) > 0 {
		dropped.properties = s[0].properties
		dropped.names = slices.DeleteFunc(s[0].names, func(name string) bool { return !refused(name) })
		dropped.required = slices.DeleteFunc(s[0].required, func(name string) bool { return !refused(name) })
	}
	root = root.With("properties", slices.DeleteFunc(rawjson.Open(root.Get("properties")), refusedKey).Bytes())
	root = withRequired(root, slices.DeleteFunc(rawjson.Strings(root.Get("required")), refused))
	remark := fmt.Sprintf("It also takes these arguments: %s.", fit(func(w *writer) string { return w.members(&dropped) }))
	return root.With("additionalProperties", nil).With("unevaluatedProperties", nil), remark
}

func sameMembers(a, b rawjson.Object) bool {
	return slices.EqualFunc(a, b, func(x, y rawjson.Member) bool { return x.Key == y.Key && bytes.Equal(x.Value, y.Value) })
}

// mend corrects or drops the keywords that would make an API refuse the whole request.
func (p *parser) mend(schema rawjson.Value, depth int) rawjson.Value {
	if kindOf(schema) != kindObject || depth > maxDepth {
		return rawjson.Value("{}")
	}
	before := rawjson.Open(schema)
	after := slices.Clone(before)
	if items := after.Get("items"); kindOf(items) == kindArray {
		after = after.With("prefixItems", items).With("items", nil) // A tuple as the drafts before 2020-12 wrote it.
	}
	for i, keyword := range after {
		after[i].Value = p.mendKeyword(keyword.Key, keyword.Value, depth+1)
	}
	if types := parseTypes(after.Get("type")); types != kindAny && types&kindArray != 0 && after.Get("items") == nil {
		after = after.With("items", rawjson.Value("{}"))
	}
	if sameMembers(after, before) {
		return schema
	}
	return after.Bytes()
}

// mendKeyword returns nil for a keyword that has to go.
func (p *parser) mendKeyword(keyword string, value rawjson.Value, depth int) rawjson.Value {
	if kindOf(value)&keywordKinds(keyword) == 0 {
		return nil
	}
	switch keyword {
	case "type":
		return mendType(value)
	case "$ref":
		if ref := rawjson.String(value); p.follow(ref) == nil {
			return nil
		}
	case "required":
		if names := text.Distinct(rawjson.Strings(value)); len(names) != len(slices.Collect(rawjson.Elements(value))) {
			return rawjson.Encode(names)
		}
	case "items", "additionalProperties", "not":
		if kindOf(value) == kindObject {
			return p.mend(value, depth)
		}
	case "properties", "patternProperties", "$defs", "definitions":
		return p.mendMembers(value, depth)
	case "anyOf", "oneOf", "allOf", "prefixItems":
		return p.mendElements(value, depth)
	}
	return value
}

func (p *parser) mendMembers(schemas rawjson.Value, depth int) rawjson.Value {
	before := rawjson.Open(schemas)
	after := slices.Clone(before)
	for i, member := range before {
		after[i].Value = p.mend(member.Value, depth)
	}
	if sameMembers(after, before) {
		return schemas
	}
	return after.Bytes()
}

func (p *parser) mendElements(schemas rawjson.Value, depth int) rawjson.Value {
	var after []rawjson.Value
	changed := false
	for schema := range rawjson.Elements(schemas) {
		mended := p.mend(schema, depth)
		after, changed = append(after, mended), changed || !bytes.Equal(mended, schema)
	}
	switch {
	case after == nil:
		return nil
	case changed:
		return rawjson.Array(after)
	}
	return schemas
}

func mendType(value rawjson.Value) rawjson.Value {
	given := []string{rawjson.String(value)}
	if kindOf(value) == kindArray {
		given = rawjson.Strings(value)
	}
	misnamed := func(name string) bool { return !slices.Equal(typeNames(kindNamed(name)), []string{name}) }
	if len(given) > 0 && !slices.ContainsFunc(given, misnamed) && len(text.Distinct(slices.Clone(given))) == len(given) {
		return value
	}
	types := parseTypes(value)
	switch names := typeNames(types); {
	case types == kindAny:
		return nil
	case len(names) == 1:
		return rawjson.Quote(names[0])
	default:
		return rawjson.Encode(names)
	}
}

// keywordKinds returns what JSON Schema 2020-12 allows a keyword's value to be.
func keywordKinds(keyword string) kinds {
	switch keyword {
	case "title", "description", "format", "pattern", "$ref", "$schema", "$id":
		return kindString
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		return kindNumber
	case "uniqueItems", "deprecated", "readOnly", "writeOnly":
		return kindBoolean
	case "required", "enum", "examples", "anyOf", "oneOf", "allOf", "prefixItems":
		return kindArray
	case "properties", "patternProperties", "$defs", "definitions":
		return kindObject
	case "items", "additionalProperties", "not":
		return kindObject | kindBoolean
	case "type":
		return kindString | kindArray
	}
	return kindAny
}
