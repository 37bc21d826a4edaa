package schema

import (
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Field is one question of a form that a server asks a person to fill in.
type Field struct {
	Name, Title, Description string

	Required bool
	Default  rawjson.Value // nil if there is none
	Choices  []Choice      // if the answer is picked from a list
	Multiple bool          // several values, separated by commas

	shape shape
}

// Fields returns the questions of an elicitation's requested schema, in its order.
func (s *Schema) Fields() (fields []Field) {
	for _, p := range s.root.shape.listed() {
		f := Field{Name: p.name, Title: p.title, Description: p.description, Required: p.required, shape: p.shape}
		if kindOf(p.preset) != kindNull {
			f.Default = rawjson.Compact(p.preset)
		}
		f.Multiple = p.shape.kinds()&^kindNull == kindArray
		f.Choices, _ = f.one().choices()
		fields = append(fields, f)
	}
	return fields
}

func (f Field) one() shape {
	if f.Multiple {
		return f.shape.element(0)
	}
	return f.shape
}

// Expects says in a few words what an answer looks like. It is empty for free text.
func (f Field) Expects() string {
	var words []string
	switch kinds := f.shape.kinds() &^ kindNull; {
	case f.Multiple:
		words = []string{"separate with commas"}
	case kinds == kindBoolean:
		words = []string{"y or n"}
	case f.Choices == nil && kinds&kindString == 0:
		words = typeNames(kinds)
	}
	return strings.Join(append(words, f.shape.limits()...), ", ")
}

// Answer turns a typed line into the field's value. An empty line gives the default, or nil if the field
// may be left out. A choice is given by its value, its title or its number from 1.
func (f Field) Answer(line string) (value rawjson.Value, err error) {
	switch {
	case strings.TrimSpace(line) == "" && f.Required:
		return nil, fault.New(fault.Usage, "an answer is required")
	case strings.TrimSpace(line) == "":
		return f.Default, nil
	case f.Multiple:
		value, err = f.several(line)
	default:
		value, err = f.single(line)
	}
	if err != nil {
		return nil, err
	}
	for _, v := range f.shape {
		for _, limit := range v.limits {
			if v.types&kindOf(value) != 0 && !within(limit, value) {
				return nil, fault.New(fault.Usage, "that does not fit %s %s", limit.Key, text.Line(plain(limit.Value)))
			}
		}
	}
	return value, nil
}

func (f Field) several(line string) (rawjson.Value, error) {
	var values []string
	for part := range strings.SplitSeq(line, ",") {
		value, err := f.single(strings.TrimSpace(part))
		if err != nil {
			return nil, err
		}
		values = append(values, string(value))
	}
	return rawjson.Value("[" + strings.Join(text.Distinct(values), ",") + "]"), nil
}

func (f Field) single(line string) (rawjson.Value, error) {
	s, word := f.one(), strings.TrimSpace(line)
	if f.Choices != nil {
		return pick(f.Choices, word)
	}
	if s.kinds()&kindString != 0 {
		return rawjson.Quote(line), nil
	}
	switch strings.ToLower(word) {
	case "y", "yes":
		word = "true"
	case "n", "no":
		word = "false"
	}
	value := s.decode(word)
	if value == nil || kindOf(value) == kindNumber && s.kinds()&kindFraction == 0 && strings.ContainsAny(word, ".eE") {
		return nil, fault.New(fault.Usage, "that is no %s", s.spell(true))
	}
	return value, nil
}

func pick(choices []Choice, word string) (rawjson.Value, error) {
	index := slices.IndexFunc(choices, func(c Choice) bool { return c.Text() == word })
	if number, err := strconv.Atoi(word); index < 0 && err == nil {
		index = number - 1
	} else if index < 0 && word != "" {
		index = slices.IndexFunc(choices, func(c Choice) bool { return strings.EqualFold(c.Text(), word) || strings.EqualFold(c.Title, word) })
	}
	if index < 0 || index >= len(choices) {
		return nil, fault.New(fault.Usage, "%s is not among the choices", quote(word))
	}
	return choices[index].Value, nil
}

// within applies the limits that the specification allows in a form.
func within(limit rawjson.Member, value rawjson.Value) bool {
	if limit.Key == "format" {
		return hasFormat(rawjson.String(limit.Value), plain(value))
	}
	bound, err := strconv.ParseFloat(string(limit.Value), 64)
	size, _ := strconv.ParseFloat(string(value), 64)
	switch kindOf(value) {
	case kindString:
		size = float64(utf8.RuneCountInString(rawjson.String(value)))
	case kindArray:
		size = float64(len(slices.Collect(rawjson.Elements(value))))
	}
	switch limit.Key {
	case "minimum", "minLength", "minItems":
		return err != nil || size >= bound
	case "maximum", "maxLength", "maxItems":
		return err != nil || size <= bound
	}
	return true
}

func hasFormat(format, answer string) bool {
	switch format {
	case "email":
		address, err := mail.ParseAddress(answer)
		return err == nil && address.Address == answer
	case "uri":
		address, err := url.Parse(answer)
		return err == nil && address.IsAbs()
	case "date":
		_, err := time.Parse(time.DateOnly, answer)
		return err == nil
	case "date-time":
		_, err := time.Parse(time.RFC3339, answer)
		return err == nil
	}
	return true
}
