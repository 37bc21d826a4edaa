package config

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Draft checks an entry that is about to be stored, and returns the definition that it would be. Its Raw is in
// the form in which Claude Code would store it, but fields that Claude Code does not know are kept.
func (s *Sources) Draft(name string, scope Scope, data []byte) (*Definition, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	data, _ = decodeText(data)
	if deeperThan(data, deepestEntry) {
		return nil, fault.New(fault.Usage, "the entry is nested more than the limit of %d levels deep", deepestEntry)
	}
	entry, notes, err := ParseEntryStrict(data)
	if err != nil {
		return nil, err
	}
	fields := Members(data)
	if fields.Get("type") != nil {
		fields = fields.With("type", rawjson.Quote(string(entry.Type)))
	}
	if entry.Type == Stdio && fields.Get("args") == nil {
		fields = fields.With("args", rawjson.Array(nil))
	}
	d := s.Suppose(name, scope, entry)
	d.Raw = fields.Bytes()
	d.note(notes)
	return d, nil
}

// Indenting a much deeper entry would swell its file, and could take that past the depth that can be read.
const deepestEntry = 100

func deeperThan(data []byte, limit int) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for decoder.StackDepth() <= limit {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// Suppose returns the definition that an entry would be if it were in one of the [WritableScopes].
func (s *Sources) Suppose(name string, scope Scope, entry Entry) *Definition {
	d := &Definition{Name: name, Scope: scope, File: s.Places.File(scope, s.Folders), Entry: entry}
	_ = s.expand(d) // Only a plugin's entry can fail to expand.
	return d
}
