package config

import (
	"path/filepath"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Scope says where a definition or a settings file comes from.
type Scope string

// The scopes, strongest first.
const (
	Managed   Scope = "managed"
	Flag      Scope = "flag" // --mcp-config or --settings
	Local     Scope = "local"
	Project   Scope = "project"
	User      Scope = "user"
	Plugin    Scope = "plugin"
	Connector Scope = "connector"
)

const (
	projectFile = ".mcp.json"
	serversKey  = "mcpServers"
	projectsKey = "projects"
)

// File returns the file to which the local, project or user scope is written.
func (p Places) File(scope Scope, folders Folders) string {
	if scope == Project {
		return filepath.Join(folders.Root, projectFile)
	}
	return p.UserFile()
}

// ServersPath returns the keys that lead to a scope's servers in doc, the plain JSON of its [Places.File].
func (f Folders) ServersPath(scope Scope, doc []byte) []string {
	switch scope {
	case Local:
		return append(f.projectPath(doc), serversKey)
	case Project:
		return serversPath(rawjson.Open(doc))
	}
	return []string{serversKey}
}

// projectPath returns the keys that lead to this project's part of doc, the plain JSON of the user's file.
// It keeps to a spelling of the key that is already there, and prefers one with forward slashes.
func (f Folders) projectPath(doc []byte) []string {
	key := filepath.ToSlash(f.Key)
	if !hasDrive(key) {
		return []string{projectsKey, key}
	}
	best := ""
	for spelling := range rawjson.Members(rawjson.Get(doc, projectsKey)) {
		if sameFolder(spelling, key) && (best == "" || spelling == key || strings.Contains(best, `\`)) {
			best = spelling
		}
	}
	if best == "" {
		best = key
	}
	return []string{projectsKey, best}
}

// serversPath finds the servers in a file of the .mcp.json kind: under the right key, under VS Code's,
// or with no wrapper at all.
func serversPath(top rawjson.Object) []string {
	if top.Get(serversKey) != nil {
		return []string{serversKey}
	}
	if servers := top.Get("servers"); rawjson.Kind(servers) == '{' && !LooksLikeEntry(servers) {
		return []string{"servers"}
	}
	for _, member := range top {
		if LooksLikeEntry(member.Value) {
			return nil
		}
	}
	return []string{serversKey}
}

// LooksLikeEntry tells a server from other keys, where no wrapper does.
func LooksLikeEntry(value rawjson.Value) bool {
	for key, field := range rawjson.Members(value) {
		if (key == "command" || key == "url" || key == "type") && rawjson.Kind(field) != '{' {
			return true
		}
	}
	return false
}
