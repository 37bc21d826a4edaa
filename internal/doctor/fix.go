package doctor

import (
	"bytes"
	"context"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/consent"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonedit"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
	"github.com/patchbay-mcp/patchbay/internal/setup"
)

// A Repair is a change whose meaning is certain, to one entry or to the shape of one file.
type Repair struct {
	File    string   `json:"file"`
	Line    int      `json:"line"`
	Server  string   `json:"server"`
	Changes []string `json:"changes"` // in words

	object []string // the keys that lead to the servers that it is about
	apply  func(text []byte, doc *config.Document, servers rawjson.Object) ([]byte, error)
}

// Repairs returns what can be put right in the user's and the project's own files. If names are given,
// it covers those servers alone.
func Repairs(s *setup.Setup, names ...string) (repairs []Repair) {
	var misshapen []*config.Definition
	for _, d := range slices.Concat(s.Skipped, s.Definitions) {
		if !slices.Contains(config.WritableScopes(), d.Scope) || len(names) > 0 && !slices.Contains(names, d.Name) {
			continue
		}
		if repair, ok := repairEntry(d); ok {
			repairs = append(repairs, repair)
		}
		if d.Scope == config.Project && (len(d.Path) == 1 || d.Path[0] != "mcpServers") &&
			!slices.ContainsFunc(misshapen, func(other *config.Definition) bool { return other.File == d.File }) {
			misshapen = append(misshapen, d)
		}
	}
	for _, d := range misshapen { // Last, because it moves the entries. That would lose any comments among them.
		if content, err := safefile.Read(d.File); err == nil && rawjson.Valid(bytes.TrimPrefix(content, []byte("\ufeff"))) {
			repairs = append(repairs, Repair{File: d.File, Changes: []string{`put the servers under "mcpServers"`}, apply: rewrap})
		}
	}
	return repairs
}

// Fix makes the [Repairs], with one write for each object of servers, and returns those that it made.
// It stops at an entry that has changed since it was read.
func Fix(ctx context.Context, s *setup.Setup, names ...string) (fixed []Repair, err error) {
	for repairs := Repairs(s, names...); len(repairs) > 0; {
		first := repairs[0]
		together := func(r Repair) bool {
			return r.File == first.File && slices.Equal(r.object, first.object) && (r.Server == "") == (first.Server == "")
		}
		batch := slices.DeleteFunc(slices.Clone(repairs), func(r Repair) bool { return !together(r) })
		if err := applyAll(ctx, s.Editor(first.File), batch); err != nil {
			return fixed, err
		}
		fixed, repairs = append(fixed, batch...), slices.DeleteFunc(repairs, together)
	}
	return fixed, nil
}

func applyAll(ctx context.Context, editor config.Editor, repairs []Repair) error {
	return editor.Edit(ctx, func(doc *config.Document, around func([]string) []byte) ([]byte, error) {
		servers, err := doc.Object(repairs[0].object)
		text := around(repairs[0].object)
		for _, repair := range repairs {
			if err == nil {
				text, err = repair.apply(text, doc, servers)
			}
		}
		return text, err
	})
}

func rewrap(content []byte, doc *config.Document, _ rawjson.Object) (_ []byte, err error) {
	path := config.Folders{}.ServersPath(config.Project, doc.JSON)
	moved, servers := path, rawjson.Get(doc.JSON, path...)
	if path == nil {
		entries := slices.DeleteFunc(config.Members(doc.JSON), func(m rawjson.Member) bool { return !config.LooksLikeEntry(m.Value) })
		for _, entry := range entries {
			moved = append(moved, entry.Key)
		}
		servers = entries.Bytes()
	} else if path[0] == "mcpServers" {
		return content, nil
	}
	content, err = jsonedit.Set(content, []string{"mcpServers"}, servers)
	for _, key := range moved {
		if err == nil {
			content, err = jsonedit.Delete(content, []string{key})
		}
	}
	return content, err
}

func repairEntry(definition *config.Definition) (Repair, bool) {
	d := draft{fields: config.Members(definition.Raw)}
	d.repairTransport()
	d.repairCommand(definition.Launch.Dir)
	d.repairTexts(definition.Launch.Dir)
	if _, _, err := config.ParseEntry(d.fields.Bytes()); err != nil || d.changes == nil {
		return Repair{}, false
	}
	apply := func(content []byte, _ *config.Document, servers rawjson.Object) ([]byte, error) {
		if consent.Digest(servers.Get(definition.Name)) != consent.Digest(definition.Raw) {
			return nil, fault.New(fault.Failure, "%q has changed since it was read", definition.Name).WithHint("run again: patchbay doctor --fix")
		}
		return patch(content, definition.Path, config.Members(definition.Raw), d.fields)
	}
	object := definition.Path[:len(definition.Path)-1]
	return Repair{File: definition.File, Line: definition.Line, Server: definition.Name, Changes: d.changes, object: object, apply: apply}, true
}

// patch edits only the members that differ, so that layout and comments stay.
func patch(content []byte, path []string, old, wanted rawjson.Object) (_ []byte, err error) {
	for _, member := range wanted {
		at, before := append(slices.Clip(path), member.Key), old.Get(member.Key)
		switch {
		case err != nil || bytes.Equal(before, member.Value):
		case rawjson.Kind(before) == '{' && rawjson.Kind(member.Value) == '{':
			content, err = patch(content, at, config.Members(before), config.Members(member.Value))
		default:
			content, err = jsonedit.Set(content, at, member.Value)
		}
	}
	for _, member := range old {
		if err == nil && wanted.Get(member.Key) == nil {
			content, err = jsonedit.Delete(content, append(slices.Clip(path), member.Key))
		}
	}
	return content, err
}
