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

// A Destination is one of the [WritableScopes] of one project.
type Destination struct {
	Scope   Scope
	File    string
	Folders Folders

	options safefile.EditOptions
	seen    *Document // the file as it was last parsed, if it was
}

// Destination finds where a scope is stored for the working directory.
func (p Places) Destination(scope Scope) Destination {
	return p.destination(scope, FindFolders(p.Dir))
}

func (p Places) destination(scope Scope, folders Folders) Destination {
	file := p.File(scope, folders)
	return Destination{Scope: scope, File: file, Folders: folders, options: p.EditOptions(file)}
}

// Destination is [Places.Destination] that is spared the parsing of a user's file which has not changed since.
func (s *Sources) Destination(scope Scope) Destination {
	d := s.Places.destination(scope, s.Folders)
	if scope != Project && s.user.Oddity == nil {
		d.seen, d.options.Likely = s.user, s.user.JSON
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
	return safefile.EditInParts(ctx, d.File, d.options, func(content []byte) ([][]byte, error) {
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
