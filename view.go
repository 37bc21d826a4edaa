package patchbay

import (
	"encoding/json"

	"github.com/patchbay-mcp/patchbay/internal/resolve"
)

// Status is where one server stands.
type Status string

// The statuses. Those from StatusPending on are decided by the configuration, with nothing contacted.
const (
	StatusIdle          Status = "not-checked" // allowed to run, and not running
	StatusConnecting    Status = "connecting"
	StatusConnected     Status = "connected"
	StatusNeedsAuth     Status = "needs-auth"
	StatusFailed        Status = "failed"
	StatusPending       Status = "pending" // a project server that awaits approval
	StatusRejected      Status = "rejected"
	StatusBlocked       Status = "blocked" // by policy
	StatusDisabled      Status = "disabled"
	StatusUntrusted     Status = "untrusted" // would start a program in a folder that is not trusted
	StatusNotConfigured Status = "not-configured"
)

// Usable reports whether nothing is known to stand in the server's way: it is connected, or will be when it is needed.
func (s Status) Usable() bool {
	return s == StatusIdle || s == StatusConnecting || s == StatusConnected
}

// Server describes one configured server. It holds no secrets.
type Server struct {
	Name   string `json:"name"`
	Scope  string `json:"scope"`  // managed, flag, local, project, user, plugin or connector
	Source string `json:"source"` // the file that defines it
	Type   string `json:"type"`   // stdio, http, sse or ws
	Target string `json:"target"` // its command line or URL, unexpanded
	Status Status `json:"status"`
	Detail string `json:"detail"` // the reason for the status
	Tools  int    `json:"tools"`  // how many it offered when last seen

	Line         int             `json:"line,omitzero"`
	Hint         string          `json:"hint,omitzero"`         // the command that would make it usable
	Instructions string          `json:"instructions,omitzero"` // the server's own, when last seen
	Capabilities json.RawMessage `json:"capabilities,omitzero"` // as it declared them when last seen; nil if it never was
}

// Problem is something wrong with a file or an entry.
type Problem = resolve.Problem

// Listing is every configured server, rejected and blocked ones included.
type Listing struct {
	Servers  []Server  `json:"servers"`
	Problems []Problem `json:"problems"`
}

// Filter narrows a list of tools, resources or prompts. The zero value asks for everything.
type Filter struct {
	Server string // only this server's; its being unavailable is then an error
	Cached bool   // only what is already known, with nothing started or contacted
}

// Unavailable names a server that is missing from a list, and what to do about it.
type Unavailable struct {
	Server string `json:"server"`
	Status Status `json:"status"`
	Hint   string `json:"hint"`
	Detail string `json:"detail,omitzero"`
}

// Tool is one tool of one server.
type Tool struct {
	Server      string          `json:"server"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`

	ID             string `json:"id"`                      // server__tool, made unique and safe for any model API
	ReadOnly       bool   `json:"readOnly,omitzero"`       // by the server's own word
	AlwaysLoad     bool   `json:"alwaysLoad,omitzero"`     // to be shown to a model without a search
	NeedsConfirm   bool   `json:"needsConfirm,omitzero"`   // runs only after Caller.Confirm says yes
	MaxResultChars int    `json:"maxResultChars,omitzero"` // the tool's own output limit

	Definition json.RawMessage `json:"-"` // exactly as the server listed it
}

// ToolList is the tools that may be called. Its slices are shared: do not change them.
type ToolList struct {
	Tools       []Tool        `json:"tools"`
	Unavailable []Unavailable `json:"unavailable"`
	Omitted     []Omitted     `json:"omitted,omitempty"`
	Unknown     []string      `json:"unknown,omitempty"` // names in a "select:" query that stand for no tool
}

// Omitted names a tool that is left out of a list, with the reason.
type Omitted struct {
	Server string `json:"server"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Query is a search for tools.
type Query struct {
	Text   string // words, "+required" words, or "select:a,b" for exact names
	Limit  int    // zero means 5
	Server string // only this server's tools
}

// Resource is one resource of one server, or a template for many.
type Resource struct {
	Server      string `json:"server"`
	URI         string `json:"uri"` // an RFC 6570 template if Template is set
	Template    bool   `json:"template,omitzero"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	MIMEType    string `json:"mimeType,omitzero"`

	Definition json.RawMessage `json:"-"` // exactly as the server listed it
}

// ResourceList is resources and templates.
type ResourceList struct {
	Resources   []Resource    `json:"resources"`
	Unavailable []Unavailable `json:"unavailable"`
}

// Prompt is one prompt of one server.
type Prompt struct {
	Server      string           `json:"server"`
	Name        string           `json:"name"`
	Description string           `json:"description,omitzero"`
	Arguments   []PromptArgument `json:"arguments"`

	ID         string          `json:"id"` // server__prompt, made as a tool's ID is
	Definition json.RawMessage `json:"-"`  // exactly as the server listed it
}

// PromptArgument is one value that a prompt takes.
type PromptArgument struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	Required    bool   `json:"required,omitzero"`
}

// PromptList is prompts.
type PromptList struct {
	Prompts     []Prompt      `json:"prompts"`
	Unavailable []Unavailable `json:"unavailable"`
}

// Event says that something has changed. It is a cue to ask again, so like events may be merged.
type Event struct {
	Kind   EventKind `json:"kind"`
	Server string    `json:"server,omitzero"` // empty for EventConfig
	URI    string    `json:"uri,omitzero"`    // for EventResource
}

// EventKind says what has changed.
type EventKind string

// The kinds of event.
const (
	EventConfig    EventKind = "config"    // the files: any server or list may differ
	EventStatus    EventKind = "status"    // a server's status
	EventTools     EventKind = "tools"     // its list of tools
	EventResources EventKind = "resources" // its list of resources
	EventPrompts   EventKind = "prompts"   // its list of prompts
	EventResource  EventKind = "resource"  // the content of a resource that was subscribed to
)
