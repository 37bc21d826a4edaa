package jsonedit

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A document knows where the objects along one path lie. The rest of the file is checked and passed over,
// so that an edit of a large file builds no tree.
type document struct {
	text  []byte
	plain []byte // text with spaces for all that JSON does not allow, so offsets hold for both
	path  []string
	trail []object // the root, then each object on the path, for as far as they exist
}

type object struct {
	start, end int // the offsets of its braces, or of whatever stands where an object should
	members    []member
	matches    []int // the members that have the path's next key
}

type member struct{ start, keyEnd, valueStart, end int }

// object returns the innermost object on the path.
func (d *document) object() *object { return &d.trail[len(d.trail)-1] }

// endsAtNull reports whether null stands in the place of an object on the path, which is as good as none.
func (d *document) endsAtNull() bool { return len(d.trail) > 1 && d.plain[d.object().start] == 'n' }

func (o *object) match() member { return o.members[o.matches[len(o.matches)-1]] }

func (d *document) found() rawjson.Value {
	if len(d.trail) < len(d.path) || len(d.object().matches) == 0 {
		return nil
	}
	m := d.object().match()
	return d.plain[m.valueStart:m.end:m.end]
}

func parse(doc []byte, path []string) (*document, error) {
	if bytes.HasPrefix(doc, []byte{0xFF, 0xFE}) || bytes.HasPrefix(doc, []byte{0xFE, 0xFF}) {
		return nil, fault.New(fault.Failure, "the file is in UTF-16").WithHint("save it as UTF-8")
	}
	d := &document{text: doc, plain: doc, path: path}
	err := d.scan()
	if err != nil {
		if d.plain = Plain(doc); skip(d.plain, 0, whitespace) == len(doc) {
			d.text = appendEmptyObject(doc)
			d.plain = Plain(d.text)
		}
		err = d.scan()
	}
	if err != nil {
		return nil, d.syntaxError(err)
	}
	if last := d.object(); d.plain[last.start] != '{' && !d.endsAtNull() {
		what := "the file's content"
		if len(d.trail) > 1 {
			what = string(rawjson.Quote(path[len(d.trail)-2]))
		}
		return nil, d.errorAt(last.start, what+" is not an object")
	}
	return d, nil
}

func appendEmptyObject(doc []byte) []byte {
	newline := newlineOf(doc)
	if len(bytes.TrimPrefix(doc, []byte(byteOrderMark))) > 0 && !bytes.HasSuffix(doc, []byte("\n")) {
		doc = slices.Concat(doc, []byte(newline))
	}
	return slices.Concat(doc, []byte("{}"+newline))
}

func (d *document) scan() (err error) {
	// The decoder reads a bytes.Buffer in place.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(d.plain), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if d.trail, err = d.descend(decoder, d.path); err != nil {
		return err
	}
	if rest := skip(d.plain, int(decoder.InputOffset()), whitespace); rest < len(d.plain) {
		return &jsontext.SyntacticError{ByteOffset: int64(rest), Err: errors.New("more follows the end of the JSON")}
	}
	return nil
}

// descend reads the next value and returns the trail that begins with it.
func (d *document) descend(decoder *jsontext.Decoder, path []string) ([]object, error) {
	offset := func() int { return int(decoder.InputOffset()) }
	if len(path) == 0 || decoder.PeekKind() != '{' {
		value, err := decoder.ReadValue()
		return []object{{start: offset() - len(value)}}, err
	}
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	o := object{start: offset() - 1}
	var inner []object
	for decoder.PeekKind() != '}' {
		key, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		m := member{start: offset() - len(key), keyEnd: offset(), valueStart: skip(d.plain, offset(), whitespace+":")}
		matches := rawjson.String(key) == path[0]
		if matches {
			o.matches = append(o.matches, len(o.members))
		}
		if matches && len(path) > 1 {
			inner, err = d.descend(decoder, path[1:])
		} else {
			_, err = decoder.ReadValue()
		}
		if err != nil {
			return nil, err
		}
		m.end = offset()
		o.members = append(o.members, m)
	}
	_, err := decoder.ReadToken()
	o.end = offset() - 1
	return append([]object{o}, inner...), err
}

func (d *document) syntaxError(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		return d.errorAt(int(syntax.ByteOffset), syntax.Err.Error())
	}
	return d.errorAt(skipBack(d.text, len(d.text), whitespace), "the file is cut short")
}

func (d *document) errorAt(offset int, problem string) error {
	return fault.New(fault.Failure, "line %d: %s", 1+bytes.Count(d.text[:offset], []byte("\n")), problem).
		WithHint("repair the file and try again; it has not been changed")
}
