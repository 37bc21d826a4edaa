// Package rawjson reads and assembles JSON without changing the parts that only pass through:
// large integers, key order, escapes and unknown fields all survive.
package rawjson

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"iter"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Value is one encoded JSON value. It is the standard library's type so that the public API can use it.
type Value = stdjson.RawMessage

// Payloads come from JavaScript, which cuts strings between surrogates and tolerates repeated keys.
var lenient = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true),
	jsontext.PreserveRawStrings(true),
	json.Deterministic(true),
)

// ErrNotObject is returned by Scan for a value that is valid JSON of another kind.
var ErrNotObject = errors.New("not a JSON object")

// TooDeep reports whether JSON was refused for more than 10,000 levels of nesting. The decoder has no value or type for that.
func TooDeep(err error) bool { return strings.Contains(err.Error(), "max depth") }

// Decode unmarshals data into v. Keys match exactly, and unknown ones are ignored.
func Decode(data []byte, v any) error { return json.Unmarshal(data, v, lenient) }

// Encode marshals v compactly; nil slices become []. It panics on a value that JSON cannot hold,
// which includes a Value that nobody validated, since either is a mistake in the program.
func Encode(v any) Value {
	data, err := json.Marshal(v, lenient)
	if err != nil {
		panic(err)
	}
	return data
}

// Valid reports whether data is exactly one JSON value.
func Valid(data []byte) bool { return jsontext.Value(data).IsValid(lenient) }

// Indent returns valid JSON laid out for reading, with two spaces a level.
func Indent(data []byte) Value {
	return reformat(data, jsontext.WithIndent("  "), jsontext.SpaceAfterColon(true))
}

// Compact returns valid JSON without the white space between its tokens.
func Compact(data []byte) Value { return reformat(data) }

func reformat(data []byte, options ...jsontext.Options) Value {
	out, err := jsontext.AppendFormat(nil, data, append(options, lenient)...)
	if err != nil {
		return data
	}
	return out
}

// Kind returns the first byte of a value: one of { [ " t f n, '0' for any number, or 0 for no value.
func Kind(data []byte) byte { return byte(jsontext.Value(data).Kind()) }

// Quote encodes s as a JSON string.
func Quote(s string) Value { return AppendQuote(make([]byte, 0, len(s)+2), s) }

// AppendQuote appends s to dst as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendQuote(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s)
	return dst
}

// String returns the text of a JSON string, and "" for any other value.
func String(data []byte) string {
	if len(data) < 2 || data[0] != '"' {
		return ""
	}
	return string(unquote(data))
}

// Strings returns the texts in an array, and leaves out its other elements.
func Strings(array []byte) (all []string) {
	for element := range Elements(array) {
		if Kind(element) == '"' {
			all = append(all, String(element))
		}
	}
	return all
}

// True reports whether data is the JSON value true.
func True(data []byte) bool { return string(data) == "true" }

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return text
}

// A scanner is pooled because the gateway opens several small objects for every call it relays.
type scanner struct {
	input   bytes.Buffer
	decoder jsontext.Decoder
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func newScanner(data []byte) *scanner {
	s := scanners.Get().(*scanner)
	s.input = *bytes.NewBuffer(data) // The decoder reads a bytes.Buffer in place.
	s.decoder.Reset(&s.input, lenient)
	return s
}

func (s *scanner) release() {
	s.input = bytes.Buffer{}
	s.decoder.Reset(&s.input)
	scanners.Put(s)
}

// next returns the next value as a slice of data, which the decoder's own result is not promised to be.
func (s *scanner) next(data []byte) (Value, error) {
	value, err := s.decoder.ReadValue()
	end := int(s.decoder.InputOffset())
	return data[end-len(value) : end : end], err
}

// Scan calls visit for each member of an object, in order, until it returns false, and validates all
// that it passes. Keys and values are slices of data.
func Scan(data []byte, visit func(key []byte, value Value) bool) error {
	if Kind(data) != '{' {
		return ErrNotObject
	}
	s := newScanner(data)
	defer s.release()
	return s.members(data, func(key []byte) (bool, error) {
		value, err := s.next(data)
		return err == nil && visit(key, value), err
	})
}

// members walks the object that comes next. take has to read each key's value, and says whether to go on.
func (s *scanner) members(data []byte, take func(key []byte) (bool, error)) error {
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	for s.decoder.PeekKind() != '}' {
		key, err := s.next(data)
		if err != nil {
			return err
		}
		if more, err := take(unquote(key)); !more {
			return err
		}
	}
	_, err := s.decoder.ReadToken()
	return err
}

// Members yields the members of an object in order, and nothing for any other value.
func Members(data []byte) iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		_ = Scan(data, func(key []byte, value Value) bool { return yield(string(key), value) })
	}
}

// Elements yields the elements of an array, and nothing for any other value.
func Elements(data []byte) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if Kind(data) != '[' {
			return
		}
		s := newScanner(data)
		defer s.release()
		_, _ = s.decoder.ReadToken() // Kind has seen the bracket.
		for s.decoder.PeekKind() != ']' {
			if value, err := s.next(data); err != nil || !yield(value) {
				return
			}
		}
	}
}

// Get follows keys through nested objects and returns nil if one is missing.
// Of repeated keys the last counts, as in JavaScript.
func Get(data []byte, keys ...string) Value {
	for _, want := range keys {
		var found Value
		_ = Scan(data, func(key []byte, value Value) bool {
			if string(key) == want {
				found = value
			}
			return true
		})
		data = found
	}
	return data
}
