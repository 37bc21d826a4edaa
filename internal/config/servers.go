package config

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// An origin is an object of entries in a document.
type origin struct {
	doc      *Document
	scope    Scope
	path     []string
	provided bool
	plugin   *plugin
}

// define adds the entries of one object. One bad entry never affects its neighbours.
func (s *Sources) define(from origin, servers rawjson.Value) {
	if servers != nil && rawjson.Kind(servers) != '{' {
		s.report(notServers(from.doc, servers))
	}
	members := rawjson.Open(servers)
	kept := distinct(members)
	if len(kept) < len(members) {
		s.warnOfRepeats(from.doc, members)
	}
	for _, member := range kept {
		if from.path == nil && !LooksLikeEntry(member.Value) { // With no wrapper, other keys lie among the servers.
			continue
		}
		d := &Definition{
			Name: member.Key, Scope: from.scope, File: from.doc.File, Line: from.doc.Line(member.Value),
			Path: append(slices.Clip(from.path), member.Key), Raw: bytes.Clone(member.Value), Provided: from.provided, plugin: from.plugin,
		}
		if from.plugin != nil {
			d.Name = "plugin:" + from.plugin.name + ":" + member.Key
		}
		if err := s.complete(d); err != nil {
			d.Warnings = []Problem{d.Problem(Error, fault.From(err).Hint, "skipped: %v", err)}
			s.Skipped = append(s.Skipped, d)
		} else {
			s.Definitions = append(s.Definitions, d)
		}
	}
}

func notServers(doc *Document, servers rawjson.Value) *FileError {
	return fileError(doc.File, doc.Line(servers), `write "mcpServers": {"NAME": {…}}`, "%s is not an object of servers by name", serversKey)
}

func (s *Sources) warnOfRepeats(doc *Document, members rawjson.Object) {
	seen := map[string]bool{}
	for _, member := range members {
		if seen[member.Key] {
			s.warn(doc, member.Value, "remove or rename one", "%q is defined twice; the last counts", member.Key)
		}
		seen[member.Key] = true
	}
}

func (s *Sources) complete(d *Definition) error {
	if reserved(d.Name) {
		return fault.New(fault.Usage, "the name %q is reserved by Claude Code", d.Name).WithHint("rename the entry")
	}
	if d.Name == "" {
		return fault.New(fault.Usage, "an entry's name is empty").WithHint("name the entry")
	}
	entry, notes, err := ParseEntry(d.Raw)
	if err != nil {
		return err
	}
	if d.Provided {
		if err := checkProvided(d.Name, &entry); err != nil {
			return err
		}
	}
	d.Entry = entry
	d.note(notes)
	return s.expand(d)
}

func checkProvided(name string, e *Entry) error {
	var rule string
	switch {
	case e.Type != HTTP && e.Type != SSE:
		rule = `has the type "http" or "sse"`
	case !strings.HasPrefix(e.URL, "https://"):
		rule = "has an https:// url"
	case e.HeadersHelper != "":
		rule = "has no headersHelper"
	case e.UsesVariables():
		rule = "uses no variables"
	case name != PlainName(name):
		rule = "has a name of letters, digits, - and _"
	default:
		return nil
	}
	return fault.New(fault.Usage, "an entry of managedMcpServers counts only if it %s", rule).WithHint("managed-mcp.json takes any entry")
}

// defineFile adds the entries of a document of the .mcp.json kind, which may be nil.
func (s *Sources) defineFile(from origin) {
	doc := from.doc
	if doc == nil || len(doc.Top) == 0 {
		return
	}
	from.path = serversPath(doc.Top)
	servers := rawjson.Value(doc.JSON)
	if from.path != nil {
		servers = doc.Top.Get(from.path[0])
	}
	const wrapper = `the file should look like {"mcpServers": {"NAME": {…}}}`
	switch {
	case servers == nil && LooksLikeEntry(doc.JSON):
		s.report(fileError(doc.File, 1, wrapper, "the file holds one entry, with no name and no %s", serversKey))
	case servers == nil:
		s.warn(doc, doc.Top[0].Value, wrapper, "the file defines no servers: it has %q but no %s", doc.Top[0].Key, serversKey)
	case from.path == nil && from.scope != Plugin:
		s.warn(doc, servers, wrapper, "the servers are not inside %s, so Claude Code does not find them", serversKey)
	case from.path != nil && from.path[0] != serversKey:
		s.warn(doc, servers, `rename it to "mcpServers"`, "the servers are under %q and not %s, so Claude Code does not find them", from.path[0], serversKey)
	case from.path != nil:
		s.warnOfStrays(doc)
	}
	s.define(from, servers)
}

// warnOfStrays names the entries that a misplaced brace or a paste has left beside mcpServers.
func (s *Sources) warnOfStrays(doc *Document) {
	repeated := false
	for _, member := range slices.Backward(doc.Top) {
		if member.Key == serversKey && !repeated {
			repeated = true
		} else if member.Key == serversKey || member.Key == "servers" || LooksLikeEntry(member.Value) {
			s.warn(doc, member.Value, "move what it defines into one "+serversKey, "%q is beside %s, and ignored", member.Key, serversKey)
		}
	}
}

func (s *Sources) readProjectServers() {
	if !s.Selection.includes(Project) {
		return
	}
	for _, folder := range slices.Backward(slices.Collect(ancestors(s.Folders.Dir))) {
		s.defineFile(origin{doc: s.openOrReport(filepath.Join(folder, projectFile)), scope: Project})
	}
}

func (s *Sources) readFlagServers() error {
	for _, argument := range s.Selection.MCPConfigs {
		doc, err := s.openArgument("--mcp-config", argument)
		if err != nil {
			return err
		}
		s.defineFile(origin{doc: doc, scope: Flag})
	}
	return nil
}

func (s *Sources) readConnectors() {
	s.defineFile(origin{doc: s.openOrReport(filepath.Join(s.Places.StateDir, "connectors.json")), scope: Connector})
	for _, name := range slices.Sorted(maps.Keys(s.Selection.Connectors)) {
		servers := rawjson.Object{{Key: name, Value: s.Selection.Connectors[name]}}.Bytes()
		doc, err := s.parse("Options.Connectors", rawjson.Object{{Key: serversKey, Value: servers}}.Bytes())
		s.report(err)
		s.defineFile(origin{doc: doc, scope: Connector})
	}
}

func (s *Sources) readManagedServers() {
	if s.Places.ManagedDir == "" {
		return
	}
	for _, settings := range s.Settings {
		if settings.Scope == Managed {
			const key = "managedMcpServers"
			servers := settings.doc.Top.Get(key)
			s.dropProvided(rawjson.Open(servers))
			s.define(origin{doc: settings.doc, scope: Managed, path: []string{key}, provided: true}, servers)
		}
	}
	path := filepath.Join(s.Places.ManagedDir, "managed-mcp.json")
	doc, err := s.open(path)
	if doc != nil || err != nil { // It keeps control even if it cannot be read.
		s.Exclusive = path
	}
	s.report(err)
	s.defineFile(origin{doc: doc, scope: Managed})
}

// dropProvided lets a later drop-in replace an entry, even by one that does not load.
func (s *Sources) dropProvided(later rawjson.Object) {
	replaced := func(d *Definition) bool { return d.Provided && later.Get(d.Name) != nil }
	s.Definitions, s.Skipped = slices.DeleteFunc(s.Definitions, replaced), slices.DeleteFunc(s.Skipped, replaced)
}
