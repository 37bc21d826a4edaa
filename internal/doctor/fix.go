package doctor

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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

	project bool
	apply   func(content []byte, doc *config.Document) ([]byte, error)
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
			repairs = append(repairs, Repair{File: d.File, Changes: []string{`put the servers under "mcpServers"`}, project: true, apply: rewrap})
		}
	}
	return repairs
}

// Apply makes the repair, unless the entry has changed since it was read.
func (r Repair) Apply(ctx context.Context) error {
	var options safefile.EditOptions
	if r.project {
		options.Project = filepath.Dir(r.File)
	}
	return safefile.Edit(ctx, r.File, options, func(content []byte) ([]byte, error) {
		doc, err := config.ParseDocument(r.File, content)
		if err != nil {
			return nil, err
		}
		if content, err = r.apply(content, doc); err != nil {
			return nil, fault.New(fault.Failure, "%s: %w", r.File, err)
		}
		return content, nil
	})
}

func rewrap(content []byte, doc *config.Document) (_ []byte, err error) {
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

// A draft is an entry under repair.
type draft struct {
	fields  rawjson.Object
	changes []string
}

func (d *draft) did(format string, args ...any) {
	d.changes = append(d.changes, fmt.Sprintf(format, args...))
}

func (d *draft) set(key string, value rawjson.Value) { d.fields = d.fields.With(key, value) }

func repairEntry(definition *config.Definition) (Repair, bool) {
	d := draft{fields: config.Members(definition.Raw)}
	d.repairTransport()
	d.repairCommand(definition.Launch.Dir)
	d.repairTexts(definition.Launch.Dir)
	if _, _, err := config.ParseEntry(d.fields.Bytes()); err != nil || d.changes == nil {
		return Repair{}, false
	}
	apply := func(content []byte, doc *config.Document) ([]byte, error) {
		if consent.Digest(rawjson.Get(doc.JSON, definition.Path...)) != consent.Digest(definition.Raw) {
			return nil, fault.New(fault.Failure, "%q has changed since it was read", definition.Name).WithHint("run again: patchbay doctor --fix")
		}
		return patch(content, definition.Path, config.Members(definition.Raw), d.fields)
	}
	return Repair{definition.File, definition.Line, definition.Name, d.changes, definition.Scope == config.Project, apply}, true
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

func (d *draft) repairTransport() {
	transport := d.fields.Get("transport")
	if _, known := config.ParseType(rawjson.String(transport)); known && d.fields.Get("type") == nil {
		d.set("type", transport)
		d.set("transport", nil)
		d.did(`rename "transport" to "type"`)
	}
	if nested := config.Members(transport); len(nested) > 0 && !slices.ContainsFunc(nested, func(m rawjson.Member) bool { return d.fields.Get(m.Key) != nil }) {
		d.fields = append(d.fields.With("transport", nil), nested...)
		d.did(`move the fields of "transport" into the entry`)
	}
	for _, key := range []string{"serverUrl", "httpUrl"} {
		if address := d.fields.Get(key); address != nil && d.fields.Get("url") == nil {
			d.set("url", address)
			d.set(key, nil)
			d.did(`rename %q to "url"`, key)
		}
	}
	name, address := rawjson.String(d.fields.Get("type")), rawjson.String(d.fields.Get("url"))
	untyped := d.fields.Get("type") == nil && d.fields.Get("command") == nil && d.fields.Get("transport") == nil && strings.Contains(address, "://")
	if untyped || strings.EqualFold(config.VariableName(name), "STREAMABLE_HTTP") && (name != "streamable-http" || d.changes != nil) {
		d.set("type", rawjson.Quote(string(config.TypeForURL(address))))
		d.did(`set "type": %q`, config.TypeForURL(address))
	}
}

func (d *draft) repairCommand(dir string) {
	command := d.fields.Get("command")
	words := slices.Collect(rawjson.Elements(command))
	if line := rawjson.String(command); isCommandLine(line, dir) && !strings.ContainsAny(line, "\"'\\|&;<>()$`*?#") && !strings.Contains(strings.Fields(line)[0], "=") {
		for word := range strings.FieldsSeq(line) {
			words = append(words, rawjson.Quote(word))
		}
	}
	if args := d.fields.Get("args"); len(words) > 0 && (args == nil || rawjson.Kind(args) == '[') {
		d.set("command", words[0])
		d.set("args", rawjson.Array(slices.AppendSeq(words[1:], rawjson.Elements(args))))
		d.did(`move all but the first word of "command" to "args"`)
	}
}

// repairTexts quotes numbers and booleans, and translates the syntax of shells and other clients.
func (d *draft) repairTexts(dir string) {
	entry, _, err := config.ParseEntry(d.fields.Bytes())
	if err != nil {
		return
	}
	args, changedArgs := slices.Collect(rawjson.Elements(d.fields.Get("args"))), false
	for f := range entry.Fields() {
		written := d.fields.Get(f.Key)
		if f.Key == "args" {
			written = args[f.Index]
		} else if f.Key == "env" || f.Key == "headers" {
			written = rawjson.Get(written, f.Name)
		}
		value := d.repairText(&entry, f, dir)
		if rawjson.Kind(written) != '"' {
			d.did("%s: put the value in double quotes", f)
		} else if value == f.Value {
			continue
		}
		switch f.Key {
		case "args":
			args[f.Index], changedArgs = rawjson.Quote(value), true
		case "env", "headers":
			d.set(f.Key, config.Members(d.fields.Get(f.Key)).With(f.Name, rawjson.Quote(value)).Bytes())
		default:
			d.set(f.Key, rawjson.Quote(value))
		}
	}
	if changedArgs {
		d.set("args", rawjson.Array(args))
	}
}

func (d *draft) repairText(entry *config.Entry, f config.Field, dir string) string {
	value := f.Value
	for _, slip := range slips(entry, f, dir) {
		if slip.repair != nil {
			value = slip.repair(value)
			d.did("%s %s: %s", f, slip.what, slip.hint)
		}
	}
	const projectDir = "${CLAUDE_PROJECT_DIR}"
	if strings.Contains(value, projectDir) && entry.Type == config.Stdio && entry.Cwd == "" && (f.Key != "args" || !inScript(entry, f.Index)) {
		value = strings.ReplaceAll(value, projectDir, "${CLAUDE_PROJECT_DIR:-.}")
		d.did("%s: give %s the default '.'", f, projectDir)
	}
	return value
}
