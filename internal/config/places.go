// Package config reads, expands and edits the files in which Claude Code keeps its MCP servers.
package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Places is the outside world as a value. Every path is absolute.
type Places struct {
	Dir        string // the working directory
	Home       string
	ManagedDir string // holds managed-mcp.json and managed-settings.json
	StateDir   string // patchbay's approvals, trust, credentials and connectors
	Env        environ.Env
}

// ClaudeDir returns ~/.claude, or the folder that CLAUDE_CONFIG_DIR puts in its place.
func (p Places) ClaudeDir() string {
	return p.movable("CLAUDE_CONFIG_DIR", filepath.Join(p.Home, ".claude"))
}

// UserFile returns the .claude.json that holds user and local servers.
func (p Places) UserFile() string {
	return filepath.Join(p.movable("CLAUDE_CONFIG_DIR", p.Home), ".claude.json")
}

// UserSettingsFile returns the settings that hold in every project.
func (p Places) UserSettingsFile() string { return filepath.Join(p.ClaudeDir(), "settings.json") }

func (p Places) backupsDir() string { return filepath.Join(p.ClaudeDir(), "backups") }

func (p Places) pluginsDir() string {
	return p.movable("CLAUDE_CODE_PLUGIN_CACHE_DIR", filepath.Join(p.ClaudeDir(), "plugins"))
}

func (p Places) movable(variable, usual string) string {
	if moved := p.Env.Get(variable); moved != "" {
		return Within(p.Dir, moved)
	}
	return usual
}

// Within resolves path as a process in dir would.
func Within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Selection says which sources one run reads.
type Selection struct {
	MCPConfigs     []string                 // files or JSON texts, as --mcp-config takes them
	Strict         bool                     // no servers but those of MCPConfigs and managed ones
	Settings       string                   // one more settings file or JSON text
	SettingSources []string                 // of "user", "project" and "local"; nil means all three
	Connectors     map[string]rawjson.Value // entries from the embedding program

	ApproveProjectServers bool // for this run; rejections and policy still hold
}

// Anchored returns the selection with paths that hold from any folder, given that they now count from dir.
func (s Selection) Anchored(dir string) Selection {
	anchor := func(argument string) string {
		if argument == "" || isJSONText(argument) {
			return argument
		}
		return Within(dir, argument)
	}
	s.Settings, s.MCPConfigs = anchor(s.Settings), slices.Clone(s.MCPConfigs)
	for i, argument := range s.MCPConfigs {
		s.MCPConfigs[i] = anchor(argument)
	}
	return s
}

func isJSONText(argument string) bool { return strings.HasPrefix(strings.TrimSpace(argument), "{") }

func (s Selection) includes(scope Scope) bool {
	return s.SettingSources == nil || scope == Managed || scope == Flag || slices.Contains(s.SettingSources, string(scope))
}
