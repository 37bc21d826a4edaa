package output

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	outlineDepth    = 4
	outlineKeys     = 16
	outlineHeadings = 20
)

// outline gives the shape of JSON or the headings of Markdown, so that a model knows what to look for.
func outline(whole []byte) string {
	if kind := rawjson.Kind(whole); (kind == '{' || kind == '[') && rawjson.Valid(whole) {
		return "JSON " + shape(whole, outlineDepth)
	}
	var headings []string
	offset := 0
	for line := range bytes.Lines(whole) {
		if title := bytes.TrimLeft(line, "#"); len(title) < len(line) && len(line) < 200 && bytes.HasPrefix(title, []byte(" ")) {
			if len(headings) == outlineHeadings {
				return strings.Join(headings, "\n") + "\n…"
			}
			headings = append(headings, fmt.Sprintf("offset %d: %s", offset, text.Cut(text.Line(string(line)), 60)))
		}
		offset += len(line)
	}
	return strings.Join(headings, "\n")
}

// shape describes a value by its types, and an array by its length and first element.
func shape(value rawjson.Value, depth int) string {
	switch rawjson.Kind(value) {
	case '{':
		return objectShape(value, depth)
	case '[':
		return arrayShape(value, depth)
	case '"':
		return "string"
	case '0':
		return "number"
	case 'n':
		return "null"
	}
	return "boolean"
}

func objectShape(object rawjson.Value, depth int) string {
	if depth == 0 {
		return "{…}"
	}
	var members []string
	count := 0
	for key, value := range rawjson.Members(object) {
		if count++; count <= outlineKeys {
			members = append(members, text.Cut(text.Line(key), 40)+": "+shape(value, depth-1))
		}
	}
	if count > outlineKeys {
		members = append(members, fmt.Sprintf("… %d more", count-outlineKeys))
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func arrayShape(array rawjson.Value, depth int) string {
	if depth == 0 {
		return "[…]"
	}
	count, first := 0, ""
	for element := range rawjson.Elements(array) {
		if count++; count == 1 {
			first = shape(element, depth-1)
		}
	}
	if count == 0 {
		return "[]"
	}
	return fmt.Sprintf("[%d × %s]", count, first)
}
