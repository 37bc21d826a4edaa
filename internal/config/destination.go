package config

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/jsonedit"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
)

// WritableScopes returns the scopes that add and remove work on, strongest first.
func WritableScopes() []Scope { return []Scope{Local, Project, User} }

// A Destination is one of the [WritableScopes] of one project.
type Destination struct {
	Editor
	Scope   Scope
	Folders Folders
}

// Destination finds where a scope is stored for the working directory.
func (p Places) Destination(scope Scope) Destination {
	folders := FindFolders(p.Dir)
	return Destination{p.editor(p.File(scope, folders)), scope, folders}
}

// Destination is [Places.Destination] with a [Sources.Editor].
func (s *Sources) Destination(scope Scope) Destination {
	return Destination{s.Editor(s.Places.File(scope, s.Folders)), scope, s.Folders}
}

// Entries returns the scope's entries as they are written, valid or not.
func (d Destination) Entries() (rawjson.Object, error) {
	content, err := safefile.Read(d.File)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	doc, err := d.parse(content)
	if err != nil {
		return nil, err
	}
	return doc.Object(d.Folders.ServersPath(d.Scope, doc.JSON))
}

// Add stores the entries whose names are free, in one write. It returns the entries that have the other names,
// and a warning if Claude Code will not see what was added.
func (d Destination) Add(ctx context.Context, entries rawjson.Object) (kept map[string]rawjson.Value, warning *Problem, err error) {
	err = d.editServers(ctx, func(doc *Document, path []string, held rawjson.Object, text []byte) ([]byte, error) {
		if kept, warning = namesakes(held, entries), doc.Oddity; !slices.Contains(path, serversKey) {
			warning = &Problem{
				File: d.File, Severity: Warning, Hint: `move them into "mcpServers": {…}`,
				Message: "the file's servers are not under mcpServers, so Claude Code cannot see them",
			}
		}
		free := slices.DeleteFunc(slices.Clone(entries), func(entry rawjson.Member) bool { return kept[entry.Key] != nil })
		return jsonedit.Append(text, path, free)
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
	err = d.editServers(ctx, func(_ *Document, path []string, held rawjson.Object, text []byte) ([]byte, error) {
		removed = held.Get(name)
		return jsonedit.Delete(text, append(path, name))
	})
	return removed, err
}

func (d Destination) editServers(ctx context.Context, change func(doc *Document, path []string, held rawjson.Object, text []byte) ([]byte, error)) error {
	return d.Edit(ctx, func(doc *Document, around func([]string) []byte) ([]byte, error) {
		path := d.Folders.ServersPath(d.Scope, doc.JSON)
		if servers := doc.Top.Get(serversKey); d.Scope == Project && rawjson.Kind(servers) == 'n' { // Claude Code takes null only in its own file.
			return nil, notServers(doc, servers)
		}
		held, err := doc.Object(path)
		if err != nil {
			return nil, err
		}
		return change(doc, path, held, around(path))
	})
}
