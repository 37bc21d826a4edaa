// Package mcp is a client of the Model Context Protocol in both its eras, and the vocabulary that
// a server shares with it. Legacy revisions open with initialize; the modern one is stateless.
package mcp

import "slices"

// Revisions of the protocol.
const (
	Modern       = "2026-07-28"
	NewestLegacy = "2025-11-25"
)

// LegacyVersions are the revisions that open with initialize, newest first.
var LegacyVersions = []string{NewestLegacy, "2025-06-18", "2025-03-26", "2024-11-05"}

// IsLegacy reports whether version is one of LegacyVersions.
func IsLegacy(version string) bool { return slices.Contains(LegacyVersions, version) }

// Keys of _meta.
const (
	MetaVersion        = "io.modelcontextprotocol/protocolVersion"
	MetaClientInfo     = "io.modelcontextprotocol/clientInfo"
	MetaCapabilities   = "io.modelcontextprotocol/clientCapabilities"
	MetaLogLevel       = "io.modelcontextprotocol/logLevel"
	MetaServerInfo     = "io.modelcontextprotocol/serverInfo"
	MetaSubscriptionID = "io.modelcontextprotocol/subscriptionId"
	MetaProgressToken  = "progressToken"
)

// Error codes that MCP adds to those of JSON-RPC.
const (
	CodeLegacyNotFound     = -32002 // a resource is not found; the modern era says invalid params
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
)

// Methods that more than one package names.
const (
	Initialize  = "initialize"
	Initialized = "notifications/initialized"
	Discover    = "server/discover"
	CallTool    = "tools/call"
	GetPrompt   = "prompts/get"
	Read        = "resources/read"
	Complete    = "completion/complete"
	Elicit      = "elicitation/create"
	Listen      = "subscriptions/listen"
	SetLogLevel = "logging/setLevel"

	Progressed       = "notifications/progress"
	Logged           = "notifications/message"
	Acknowledged     = "notifications/subscriptions/acknowledged"
	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
)
