// Package patchbay runs the MCP servers that Claude Code is configured with.
package patchbay

// Host is the servers of one project.
type Host struct{ options Options }

// Pool holds running servers.
type Pool struct{}
