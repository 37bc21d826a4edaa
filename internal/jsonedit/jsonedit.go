// Package jsonedit changes one member of a JSON file and keeps every other byte.
//
// A file may have a byte-order mark, comments and trailing commas, and one that holds no value counts as {}.
// What is added follows the file's indentation and line ends, and deleting it gives back the bytes from before.
// Of repeated keys the last counts, as in JavaScript. Errors give a line; the caller adds the file's name.
package jsonedit

import (
	"bytes"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Get returns the value at path as plain JSON, or nil if there is none.
func Get(doc []byte, path []string) (rawjson.Value, error) {
	d, err := parse(doc, path)
	if err != nil {
		return nil, err
	}
	return d.found(), nil
}

// Set returns a copy of doc that has value at path, making the objects that lead there.
func Set(doc []byte, path []string, value []byte) ([]byte, error) {
	edited, _, err := Swap(doc, path, value)
	return edited, err
}

// Swap is [Set] and [Get] in one pass over the file: it also returns the value that was at path.
func Swap(doc []byte, path []string, value []byte) (edited []byte, old rawjson.Value, err error) {
	if !rawjson.Valid(value) {
		return nil, nil, fault.New(fault.Failure, "the new value is not JSON")
	}
	d, err := parse(doc, path)
	if err != nil {
		return nil, nil, err
	}
	if old = d.found(); old == nil {
		for _, key := range slices.Backward(path[len(d.trail):]) {
			value = rawjson.Object{{Key: key, Value: value}}.Bytes()
		}
		return apply(d.text, d.insertion(path[len(d.trail)-1], value)), nil, nil
	}
	if bytes.Equal(rawjson.Compact(old), rawjson.Compact(value)) {
		return doc, old, nil
	}
	return apply(d.text, d.replacement(value)), old, nil
}

// Delete returns a copy of doc without the member at path, or doc itself if there is none. An emptied object stays.
func Delete(doc []byte, path []string) ([]byte, error) {
	d, err := parse(doc, path)
	if err != nil {
		return nil, err
	}
	if d.found() == nil {
		return doc, nil
	}
	matches := d.object().matches
	if len(matches) == 1 {
		return apply(d.text, d.removal(matches[0])), nil
	}
	// An earlier member of the same name would come to life. These go first, as each has a comma of its own.
	var splices []splice
	for _, i := range matches[:len(matches)-1] {
		splices = append(splices, d.removal(i)...)
	}
	return Delete(apply(d.text, splices), path)
}

// A splice puts text in the place of a range of bytes.
type splice struct {
	start, end int
	text       string
}

// apply makes splices that are in the order of their starts. Removals may overlap.
func apply(doc []byte, splices []splice) []byte {
	size := len(doc)
	for _, s := range splices {
		size += len(s.text)
	}
	edited, done := make([]byte, 0, size), 0
	for _, s := range splices {
		edited = append(append(edited, doc[done:max(done, s.start)]...), s.text...)
		done = max(done, s.end)
	}
	return append(edited, doc[done:]...)
}
