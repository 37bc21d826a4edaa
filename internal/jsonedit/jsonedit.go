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

// Set returns a copy of doc that has value at path, making the objects that lead there.
func Set(doc []byte, path []string, value []byte) ([]byte, error) {
	last := len(path) - 1
	return put(doc, path[:last], rawjson.Object{{Key: path[last], Value: value}})
}

// Append is [Set] for many members in one pass. The object at path must have none of their keys.
func Append(doc []byte, path []string, members rawjson.Object) ([]byte, error) {
	if len(members) == 0 {
		return doc, nil
	}
	return put(doc, path, members)
}

func put(doc []byte, path []string, members rawjson.Object) ([]byte, error) {
	if slices.ContainsFunc(members, func(m rawjson.Member) bool { return !rawjson.Valid(m.Value) }) {
		return nil, fault.New(fault.Failure, "the new value is not JSON")
	}
	d, err := parse(doc, append(slices.Clip(path), members[0].Key))
	if err != nil {
		return nil, err
	}
	if d.endsAtNull() {
		start := d.object().start
		return put(apply(d.text, []splice{{start, start + len("null"), "{}"}}), path, members)
	}
	if old, value := d.found(), members[0].Value; old != nil {
		if bytes.Equal(rawjson.Compact(old), rawjson.Compact(value)) {
			return doc, nil
		}
		return apply(d.text, d.replacement(value)), nil
	}
	for _, missing := range slices.Backward(path[len(d.trail)-1:]) {
		members = rawjson.Object{{Key: missing, Value: members.Bytes()}}
	}
	return apply(d.text, d.insertion(members)), nil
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
