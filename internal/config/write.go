package config

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonedit"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
)

// WritableScopes returns the scopes that add and remove work on, strongest first.
func WritableScopes() []Scope { return []Scope{Local, Project, User} }

// AddableName returns name with '-' for each character that add would refuse.
func AddableName(name string) string { return replaceOdd(name, '-') }

// CheckName says why a new server cannot have a name, if it cannot.
func CheckName(name string) error {
	switch {
	case name == "":
		return fault.New(fault.Usage, "a server's name cannot be empty")
	case Reserved(name):
		return fault.New(fault.Usage, "the name %q is reserved by Claude Code", name).WithHint("use another, such as my-%s", AddableName(name))
	case AddableName(name) != name:
		return fault.New(fault.Usage, "a server's name can hold only letters, digits, hyphens and underscores").
			WithHint("the name comes first: patchbay add NAME COMMAND_OR_URL")
	}
	return nil
}

// Members opens an object as Claude Code would see it, with each key once.
func Members(object rawjson.Value) rawjson.Object { return distinct(rawjson.Open(object)) }

// A NewEntry is an entry that Claude Code would accept, in the form in which it would store it.
type NewEntry struct {
	Entry
	Raw   rawjson.Value
	Notes []Note
}

// ParseNewEntry checks an entry that is about to be stored. Fields that it does not know are kept.
func ParseNewEntry(data []byte) (NewEntry, error) {
	data, _ = decodeText(data)
	entry, notes, err := ParseEntryStrict(data)
	if err != nil {
		return NewEntry{}, err
	}
	fields := Members(data)
	if fields.Get("type") != nil {
		fields = fields.With("type", rawjson.Quote(string(entry.Type)))
	}
	if entry.Type == Stdio && fields.Get("args") == nil {
		fields = fields.With("args", rawjson.Array(nil))
	}
	return NewEntry{entry, fields.Bytes(), notes}, nil
}

// A Destination is one of the [WritableScopes] of one project.
type Destination struct {
	Scope   Scope
	File    string
	Folders Folders

	seen *Document // the file as it was last parsed, if it was
}

// Destination finds where a scope is stored for the working directory.
func (p Places) Destination(scope Scope) Destination {
	folders := FindFolders(p.Dir)
	return Destination{Scope: scope, File: p.File(scope, folders), Folders: folders}
}

// Destination is [Places.Destination] that is spared the parsing of a user's file which has not changed since.
func (s *Sources) Destination(scope Scope) Destination {
	d := Destination{Scope: scope, File: s.Places.File(scope, s.Folders), Folders: s.Folders}
	if scope != Project && s.user.Oddity == nil {
		d.seen = s.user
	}
	return d
}

// Entries returns the scope's entries as they are written, valid or not.
func (d Destination) Entries() (rawjson.Object, error) {
	content, err := safefile.Read(d.File)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	held, err := d.open(content)
	return held.entries, err
}

// Add stores the entries whose names are free, in one write. It returns the entries that have the other names,
// and a warning if Claude Code will not see what was added.
func (d Destination) Add(ctx context.Context, entries rawjson.Object) (kept map[string]rawjson.Value, warning *Problem, err error) {
	err = d.edit(ctx, func(content []byte, held heldServers) ([]byte, error) {
		kept, warning = namesakes(held.entries, entries), held.warning
		free := slices.DeleteFunc(slices.Clone(entries), func(entry rawjson.Member) bool { return kept[entry.Key] != nil })
		return jsonedit.Append(content, held.path, free)
	})
	return kept, warning, err
}

// Taken returns the entries that [Destination.Add] would keep.
func (d Destination) Taken(entries rawjson.Object) (map[string]rawjson.Value, error) {
	existing, err := d.Entries()
	return namesakes(existing, entries), err
}

// namesakes returns those of existing that have the name of one of entries.
func namesakes(existing, entries rawjson.Object) map[string]rawjson.Value {
	wanted, found := make(map[string]bool, len(entries)), map[string]rawjson.Value{}
	for _, entry := range entries {
		wanted[entry.Key] = true
	}
	for _, entry := range existing {
		if wanted[entry.Key] {
			found[entry.Key] = entry.Value
		}
	}
	return found
}

// Remove deletes an entry and returns it, or nil if there was none.
func (d Destination) Remove(ctx context.Context, name string) (removed rawjson.Value, err error) {
	err = d.edit(ctx, func(content []byte, held heldServers) ([]byte, error) {
		removed = held.entries.Get(name)
		return jsonedit.Delete(content, append(held.path, name))
	})
	return removed, err
}

func (d Destination) edit(ctx context.Context, change func([]byte, heldServers) ([]byte, error)) error {
	var options safefile.EditOptions
	if d.Scope == Project {
		options.Project = d.Folders.Root
	}
	if d.seen != nil {
		options.Likely = d.seen.JSON
	}
	return safefile.EditInParts(ctx, d.File, options, func(content []byte) ([][]byte, error) {
		held, err := d.open(content)
		if err != nil {
			return nil, err
		}
		shell := hollowed{text: content}
		if d.Scope != Project && held.doc.Oddity == nil && len(held.doc.JSON) == len(content) {
			shell = held.doc.hollow(held.path)
		}
		edited, err := change(shell.text, held)
		if err != nil {
			return nil, fault.New(fault.Failure, "%s: %w", d.File, err)
		}
		return shell.fill(edited), nil
	})
}

// heldServers is a scope's part of its file.
type heldServers struct {
	doc     *Document
	path    []string
	entries rawjson.Object
	warning *Problem
}

func (d Destination) open(content []byte) (_ heldServers, err error) {
	doc := d.seen
	if doc == nil || !bytes.Equal(doc.JSON, content) {
		if doc, err = ParseDocument(d.File, content); err != nil {
			return heldServers{}, err
		}
	}
	held := heldServers{doc: doc, path: d.Folders.ServersPath(d.Scope, doc.JSON), entries: doc.Top, warning: doc.Oddity}
	for depth, key := range held.path {
		switch value := held.entries.Get(key); {
		case value != nil && rawjson.Kind(value) != '{':
			return heldServers{}, fileError(d.File, doc.Line(value), "write {} in its place", "%q is not an object", key)
		case depth == 0 && key == projectsKey:
			held.entries = doc.projects // They are split already, and may be many megabytes.
		default:
			held.entries = rawjson.Open(value)
		}
	}
	if !slices.Contains(held.path, serversKey) {
		held.warning = &Problem{
			File: d.File, Severity: Warning, Hint: `move them into "mcpServers": {…}`,
			Message: "the file's servers are not under mcpServers, so Claude Code cannot see them",
		}
	}
	return held, nil
}
