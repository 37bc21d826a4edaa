// Package config reads, expands and edits the files in which Claude Code keeps its MCP servers.
package config

import (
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

// Selection says which sources one run reads.
type Selection struct {
	MCPConfigs     []string                 // files or JSON texts, as --mcp-config takes them
	Strict         bool                     // no servers but those of MCPConfigs and managed ones
	Settings       string                   // one more settings file or JSON text
	SettingSources []string                 // of "user", "project" and "local"; nil means all three
	Connectors     map[string]rawjson.Value // entries from the embedding program
}
