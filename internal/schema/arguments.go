package schema

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Arguments turns the words of a command line into a tool's arguments:
//
//	key=text    typed by the schema; a repeated key fills an array, and a.b=text nests
//	key:=JSON   sent as it is
//	key@path    as key=text, with the text of a file
//	{…} or -    one JSON object that gives them all
//
// read returns the text of a file, or of standard input for the path "-".
func (s *Schema) Arguments(words []string, read func(path string) ([]byte, error)) (rawjson.Value, error) {
	if slices.ContainsFunc(words, isWhole) {
		return s.whole(words, read)
	}
	root := &slot{shape: s.root.shape}
	for _, word := range words {
		key, operator, value := s.split(word)
		if operator == "" {
			return nil, s.notAnArgument(word)
		}
		if operator == "@" {
			content, err := read(value)
			if err != nil {
				return nil, fault.New(fault.Usage, "argument %s: %w", quote(key), err)
			}
			value = string(content)
		}
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return nil, fault.New(fault.Usage, "argument %s is not UTF-8 text, which is all that JSON can carry", quote(key)).
				WithHint("if the tool takes base64, encode the data first")
		}
		target := root.find(key)
		target.values = append(target.values, given{value, operator == ":="})
	}
	return root.object()
}

func isWhole(word string) bool { return word == "-" || strings.HasPrefix(strings.TrimSpace(word), "{") }

func (s *Schema) whole(words []string, read func(path string) ([]byte, error)) (object rawjson.Value, err error) {
	if len(words) > 1 {
		return nil, fault.New(fault.Usage, "a JSON object, or - for one on stdin, must be the only argument").
			WithHint("put the whole object in single quotes, or give each argument as key=value")
	}
	if object = []byte(words[0]); words[0] == "-" {
		if object, err = read("-"); err != nil {
			return nil, err
		}
	}
	if object, err = parseJSON("the arguments are", object); err != nil {
		return nil, err
	}
	if kindOf(object) != kindObject {
		return nil, fault.New(fault.Usage, "the arguments must be a JSON object")
	}
	return s.Coerce(object), nil
}

// maxJSONDepth is the JSON library's.
const maxJSONDepth = 10_000

// parseJSON leaves the text out of its error, since arguments may be secret.
func parseJSON(subject string, data []byte) (rawjson.Value, error) {
	if data = bytes.TrimSpace(data); !utf8.Valid(data) || !rawjson.Valid(data) {
		if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxJSONDepth {
			return nil, fault.New(fault.Usage, "%s not valid JSON, or nested past the limit of 10,000 levels", subject)
		}
		return nil, fault.New(fault.Usage, "%s not valid JSON", subject).
			WithHint(`put JSON in single quotes, so that the shell leaves it alone: '{"tags": ["a", "b"]}'`)
	}
	return rawjson.Compact(data), nil
}

// split cuts a word at its first operator. An @ belongs to the key where it starts a name, as in @type,
// or where the schema has such a key.
func (s *Schema) split(word string) (key, operator, value string) {
	key, value, assigns := strings.Cut(word, "=")
	if assigns {
		operator = "="
	}
	if bare, raw := strings.CutSuffix(key, ":"); assigns && raw && !s.root.shape.declares(key) {
		key, operator = bare, ":="
	}
	declared := assigns && s.root.shape.declares(key)
	for i := 1; i < len(key) && !declared; i++ {
		if key[i] == '@' && key[i-1] != '.' {
			return word[:i], "@", word[i+1:]
		}
	}
	if key == "" {
		operator = ""
	}
	return key, operator, value
}

func (s *Schema) notAnArgument(word string) error {
	err := fault.New(fault.Usage, "%s is not key=value, key:=JSON or key@file", quote(word))
	if s.root.shape.declares(word) {
		return err.WithHint("give it a value: %s=VALUE", text.ShellWord(word))
	}
	return err.WithHint("name each argument, and quote a value that has spaces: %s", s.Signature(""))
}

// A slot collects what the words say of one key: values, or else keys within it.
type slot struct {
	path   string
	shape  shape
	values []given
	keys   []string
	slots  map[string]*slot
}

type given struct {
	text string
	raw  bool
}

// find returns the slot for a dotted key. A name with a dot in it is taken whole if the schema has it.
func (s *slot) find(key string) *slot {
	for depth := 0; ; depth++ {
		name, rest, nested := strings.Cut(key, ".")
		if !nested || name == "" || rest == "" || depth == maxDepth || s.fields().declares(key) {
			return s.child(key)
		}
		s, key = s.child(name), rest
	}
}

// isList reports whether keys within the slot address elements: tags.0, or edits.path for a list of one.
func (s *slot) isList() bool {
	return s.path != "" && s.shape.kinds()&(kindArray|kindObject) == kindArray
}

func (s *slot) fields() shape {
	if s.isList() {
		return s.shape.element(0)
	}
	return s.shape
}

func (s *slot) child(key string) *slot {
	index, err := strconv.ParseUint(key, 10, 31)
	if s.isList() && err != nil {
		if element := s.child("0"); !element.isList() {
			return element.child(key)
		}
	}
	if s.slots[key] == nil {
		child := &slot{path: strings.TrimPrefix(s.path+"."+key, "."), shape: s.shape.member(key)}
		if s.isList() {
			child.shape = s.shape.element(int(index))
		}
		if s.slots == nil {
			s.slots = map[string]*slot{}
		}
		s.keys, s.slots[key] = append(s.keys, key), child
	}
	return s.slots[key]
}

func (s *slot) encode() (rawjson.Value, error) {
	switch {
	case s.keys != nil && s.values != nil:
		return nil, fault.New(fault.Usage, "argument %s is given both whole and in parts", quote(s.path)).
			WithHint("give it as one JSON value, or give only its parts")
	case s.keys != nil && s.isList():
		return s.list()
	case s.keys != nil:
		return s.object()
	case len(s.values) == 1:
		return s.values[0].encode(s.path, s.shape, true)
	case s.shape.kinds()&kindArray == 0:
		return nil, fault.New(fault.Usage, "argument %s is given %d times, but takes one value", quote(s.path), len(s.values))
	}
	return encodeElements(s.path, s.shape, s.values)
}

func (s *slot) object() (rawjson.Value, error) {
	var object rawjson.Object
	for _, key := range s.keys {
		value, err := s.slots[key].encode()
		if err != nil {
			return nil, err
		}
		object = append(object, rawjson.Member{Key: key, Value: value})
	}
	return object.Bytes(), nil
}

func (s *slot) list() (rawjson.Value, error) {
	elements := make([]rawjson.Value, len(s.keys))
	for i := range elements {
		element := s.slots[strconv.Itoa(i)]
		if element == nil {
			return nil, fault.New(fault.Usage, "argument %s has no element %d", quote(s.path), i).WithHint("number its elements from 0, with no gaps")
		}
		var err error
		if elements[i], err = element.encode(); err != nil {
			return nil, err
		}
	}
	return rawjson.Array(elements), nil
}

func encodeElements(path string, array shape, values []given) (rawjson.Value, error) {
	elements := make([]rawjson.Value, len(values))
	for i, value := range values {
		var err error
		if elements[i], err = value.encode(path, array.element(i), false); err != nil {
			return nil, err
		}
	}
	return rawjson.Array(elements), nil
}

// encode types one value. With wrap, a lone value for an array is its only element.
func (g given) encode(path string, s shape, wrap bool) (rawjson.Value, error) {
	if g.raw {
		return parseJSON("argument "+quote(path)+" is", []byte(g.text))
	}
	if decoded := s.decode(g.text); decoded != nil {
		return decoded, nil
	}
	trimmed := strings.TrimSpace(g.text)
	switch kinds := s.kinds(); {
	case kinds&kindString != 0:
		return rawjson.Quote(g.text), nil
	case kinds&kindArray != 0 && strings.HasPrefix(trimmed, "[") && strings.HasSuffix(trimmed, "]"),
		kinds&kindObject != 0 && strings.HasPrefix(trimmed, "{"):
		// Most likely JSON whose quotes the shell took, which must not pass for an element.
		return parseJSON("argument "+quote(path)+" is", []byte(g.text))
	case kinds&kindArray != 0 && wrap:
		return encodeElements(path, s, []given{g})
	}
	return nil, fault.New(fault.Usage, "argument %s must be of type %s", quote(path), s.spell(true)).
		WithHint("to send another type all the same: %s:=JSON", text.ShellWord(path))
}

func (s shape) spell(optional bool) string {
	return fit(func(w *writer) string { return strings.Join(w.alternatives(s, optional), "|") })
}
