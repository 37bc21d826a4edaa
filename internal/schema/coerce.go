package schema

import (
	"bytes"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Coerce decodes the objects, arrays, numbers and booleans that came as strings where the schema allows
// no such string, as models often send them. It returns the same bytes if nothing changes.
func (s *Schema) Coerce(arguments []byte) rawjson.Value {
	if changed := coerce(s.root.shape, arguments, 0); changed != nil {
		return changed
	}
	return arguments
}

// coerce returns nil for a value that stays as it is.
func coerce(s shape, value rawjson.Value, depth int) rawjson.Value {
	if len(s) == 0 || depth > maxDepth {
		return nil
	}
	switch kindOf(value) {
	case kindString:
		return coerceString(s, value, depth)
	case kindObject:
		return coerceObject(s, value, depth)
	case kindArray:
		return coerceArray(s, value, depth)
	}
	return nil
}

func coerceString(s shape, value rawjson.Value, depth int) rawjson.Value {
	if s.kinds() == kindString {
		return nil // The usual case, which needs no copy of what may be megabytes.
	}
	decoded := s.decode(rawjson.String(value))
	if changed := coerce(s, decoded, depth); changed != nil {
		return changed
	}
	return decoded
}

// decode returns the JSON value that text spells, if the shape takes that kind of value and not the text itself.
func (s shape) decode(text string) rawjson.Value {
	if s.takesText(text) {
		return nil
	}
	value := bytes.TrimSpace([]byte(text))
	if kindOf(value)&s.kinds()&^kindString == 0 || !rawjson.Valid(value) {
		return nil
	}
	return rawjson.Compact(value)
}

func coerceObject(s shape, object rawjson.Value, depth int) rawjson.Value {
	var members rawjson.Object
	index := 0
	for key, value := range rawjson.Members(object) {
		if changed := coerce(s.member(key), value, depth+1); changed != nil {
			if members == nil {
				members = rawjson.Open(object)
			}
			members[index].Value = changed
		}
		index++
	}
	if members == nil || !rawjson.Valid(object) {
		return nil
	}
	return members.Bytes()
}

func coerceArray(s shape, array rawjson.Value, depth int) rawjson.Value {
	var elements []rawjson.Value
	index := 0
	for value := range rawjson.Elements(array) {
		if changed := coerce(s.element(index), value, depth+1); changed != nil {
			if elements == nil {
				elements = slices.Collect(rawjson.Elements(array))
			}
			elements[index] = changed
		}
		index++
	}
	if elements == nil || !rawjson.Valid(array) {
		return nil
	}
	return rawjson.Array(elements)
}
