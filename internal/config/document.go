package config

import (
	"bytes"
	"errors"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/patchbay-mcp/patchbay/internal/jsonedit"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A Document is a JSON object as people save it: perhaps with a byte-order mark, in UTF-16, or with comments.
type Document struct {
	File string
	JSON []byte         // plain JSON with the file's own lines; empty for an empty file
	Top  rawjson.Object // its members, as slices of JSON

	// Oddity says why Claude Code cannot read the file, if it cannot.
	Oddity *Problem

	projects rawjson.Object // the members of "projects", which is nearly all of a large ~/.claude.json

	counted, lines int // the offset that Line last reached, and the newlines before it
}

// ParseDocument reads the content of a file. Its error is a [*FileError].
func ParseDocument(file string, data []byte) (*Document, error) {
	d := &Document{File: file}
	var wide bool
	if d.JSON, wide = decodeText(data); wide {
		d.Oddity = &Problem{File: file, Severity: Warning, Message: "the file is in UTF-16, which Claude Code cannot read", Hint: "save it as UTF-8"}
	}
	if len(bytes.TrimSpace(d.JSON)) == 0 {
		return d, nil
	}
	offset, err := d.index()
	if err != nil && !errors.Is(err, rawjson.ErrNotObject) && !rawjson.TooDeep(err) {
		d.Oddity = &Problem{
			File: d.File, Line: d.lineAt(offset), Severity: Warning,
			Message: "the file has a comment or a trailing comma, so Claude Code cannot read it",
			Hint:    "remove the comments and trailing commas",
		}
		if d.JSON = jsonedit.Plain(d.JSON); len(bytes.TrimSpace(d.JSON)) == 0 {
			return d, nil
		}
		offset, err = d.index()
	}
	if errors.Is(err, rawjson.ErrNotObject) {
		return nil, fileError(file, 1, `it should look like {"key": …}`, "the file does not hold a JSON object")
	} else if err != nil {
		return nil, jsonError(file, d.JSON, d.lineAt(min(offset, len(bytes.TrimRight(d.JSON, " \t\r\n")))), err)
	}
	return d, nil
}

// decodeText drops a byte-order mark and converts the UTF-16 that it may announce.
func decodeText(data []byte) (text []byte, wide bool) {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // Bad units become U+FFFD.
		return text, true
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), false
}

// index validates the document and splits it into members in one pass. It returns where it failed.
func (d *Document) index() (offset int, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(d.JSON), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	d.projects = nil
	if decoder.PeekKind() == '{' {
		d.Top, err = d.members(decoder)
	} else if err = decoder.SkipValue(); err == nil {
		err = rawjson.ErrNotObject
	}
	if err == nil && len(bytes.Trim(d.JSON[decoder.InputOffset():], " \t\r\n")) > 0 {
		err = errors.New("text after the end")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return min(int(syntax.ByteOffset), len(d.JSON)), err
	}
	return int(decoder.InputOffset()), err
}

func (d *Document) members(decoder *jsontext.Decoder) (object rawjson.Object, err error) {
	_, _ = decoder.ReadToken() // The caller has seen the brace.
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		key, start := token.String(), decoder.InputOffset()
		if key == projectsKey && decoder.StackDepth() == 1 && decoder.PeekKind() == '{' {
			d.projects, err = d.members(decoder)
		} else {
			_, err = decoder.ReadValue()
		}
		if err != nil {
			return nil, err
		}
		value := bytes.TrimLeft(d.JSON[start:decoder.InputOffset()], ": \t\r\n")
		object = append(object, rawjson.Member{Key: key, Value: slices.Clip(value)})
	}
	_, err = decoder.ReadToken()
	return object, err
}

// Object opens the object at a path, which need not exist.
func (d *Document) Object(path []string) (rawjson.Object, error) {
	object := d.Top
	for depth, key := range path {
		switch value := object.Get(key); {
		case value != nil && rawjson.Kind(value) != '{' && rawjson.Kind(value) != 'n':
			return nil, fileError(d.File, d.Line(value), "write {} in its place", "%q is not an object", key)
		case depth == 0 && key == projectsKey:
			object = d.projects // They are split already, and may be many megabytes.
		default:
			object = rawjson.Open(value)
		}
	}
	return object, nil
}

// Line returns the line on which a value starts. The value must be a slice of d.JSON.
func (d *Document) Line(value rawjson.Value) int { return d.lineAt(d.offset(value)) }

func (d *Document) offset(value rawjson.Value) int {
	return int(reflect.ValueOf(value).Pointer() - reflect.ValueOf(d.JSON).Pointer())
}

// lineAt counts from where it last stopped, so that asking for each entry in turn is one pass.
func (d *Document) lineAt(offset int) int {
	if offset >= d.counted {
		d.lines += bytes.Count(d.JSON[d.counted:offset], []byte("\n"))
	} else {
		d.lines -= bytes.Count(d.JSON[offset:d.counted], []byte("\n"))
	}
	d.counted = offset
	return d.lines + 1
}

// Members opens an object as Claude Code would see it, with each key once.
func Members(object rawjson.Value) rawjson.Object { return distinct(rawjson.Open(object)) }

// distinct keeps the last value of each key in the place of the first, as JavaScript does.
func distinct(object rawjson.Object) rawjson.Object {
	places := make(map[string]int, len(object))
	kept := make(rawjson.Object, 0, len(object))
	for _, member := range object {
		if place, seen := places[member.Key]; seen {
			kept[place] = member
		} else {
			places[member.Key] = len(kept)
			kept = append(kept, member)
		}
	}
	return kept
}
