// Package clients reads servers from other programs' config files, and registers the gateway in them.
package clients

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
)

// A Client is another program that starts MCP servers.
type Client struct {
	Name  string // as it is typed
	Title string

	aliases     []string
	userFile    func(config.Places) string
	projectFile string // from the project's root, with forward slashes; "" if the client has none
	serversKey  string
	syntax      syntax
	variables   variableSyntax
	typed       bool // its entries need "type": "stdio"

	// Environment says how the variables of the user's shell can reach a server that the client starts.
	Environment Environment
	// Check tells the user how to see that the client has the gateway.
	Check string
}

// Environment is a way in which a client treats the variables that it was started with.
type Environment int

// The ways.
const (
	Withheld  Environment = iota // a server gets none of them
	Inherited                    // a server gets them all, but a desktop program may itself have few
	ByName                       // a server gets those that its entry names
)

type variableSyntax int

const (
	noVariables     variableSyntax = iota
	editorVariables                // ${env:NAME}, ${workspaceFolder}
	shellVariables                 // $NAME, ${NAME}
)

// The names of the clients.
const (
	ClaudeDesktop = "claude-desktop"
	Codex         = "codex"
	Cursor        = "cursor"
	Gemini        = "gemini"
	VSCode        = "vscode"
)

// All returns the known clients.
func All() []Client {
	return []Client{{
		Name: ClaudeDesktop, Title: "Claude Desktop", aliases: []string{"desktop"},
		userFile:   func(p config.Places) string { return filepath.Join(appData(p), "Claude", desktopFile) },
		serversKey: "mcpServers", syntax: jsonSyntax{},
		Check: "quit Claude Desktop and start it again",
	}, {
		Name: Codex, Title: "Codex", aliases: []string{"codex-cli"},
		userFile: func(p config.Places) string {
			return filepath.Join(folderFrom(p, "CODEX_HOME", filepath.Join(p.Home, ".codex")), "config.toml")
		},
		projectFile: ".codex/config.toml", serversKey: "mcp_servers", syntax: tomlSyntax{}, Environment: ByName,
		Check: "start Codex and type /mcp",
	}, {
		Name: Cursor, Title: "Cursor",
		userFile:    func(p config.Places) string { return filepath.Join(p.Home, ".cursor", "mcp.json") },
		projectFile: ".cursor/mcp.json", serversKey: "mcpServers", syntax: jsonSyntax{},
		variables: editorVariables, typed: true, Environment: Inherited,
		Check: "restart Cursor and look for patchbay in its MCP settings",
	}, {
		Name: Gemini, Title: "Gemini CLI", aliases: []string{"gemini-cli"},
		userFile: func(p config.Places) string {
			return filepath.Join(folderFrom(p, "GEMINI_CLI_HOME", p.Home), ".gemini", "settings.json")
		},
		projectFile: ".gemini/settings.json", serversKey: "mcpServers", syntax: jsonSyntax{},
		variables: shellVariables, Environment: ByName,
		Check: "run: gemini mcp list",
	}, {
		Name: VSCode, Title: "VS Code", aliases: []string{"vs-code", "code"},
		userFile:    func(p config.Places) string { return filepath.Join(appData(p), "Code", "User", "mcp.json") },
		projectFile: ".vscode/mcp.json", serversKey: "servers", syntax: jsonSyntax{},
		variables: editorVariables, typed: true, Environment: Inherited,
		Check: `run "MCP: List Servers" in VS Code`,
	}}
}

const desktopFile = "claude_desktop_config.json"

// Names returns the names of [All].
func Names() (names []string) {
	for _, client := range All() {
		names = append(names, client.Name)
	}
	return names
}

// Find returns the client with a name, in any letter case.
func Find(name string) (Client, bool) {
	name = strings.ToLower(name)
	for _, client := range All() {
		if client.Name == name || slices.Contains(client.aliases, name) {
			return client, true
		}
	}
	return Client{}, false
}

// forFile guesses whose file a path is. An unknown JSON file is read as Cursor's, whose form most clients share.
func forFile(path string) Client {
	name := Cursor
	switch base := filepath.Base(path); {
	case strings.EqualFold(filepath.Ext(base), ".toml"):
		name = Codex
	case base == desktopFile:
		name = ClaudeDesktop
	case filepath.Base(filepath.Dir(path)) == ".gemini" || base == "gemini-extension.json":
		name = Gemini
	}
	client, _ := Find(name)
	return client
}

// UserFile returns the file that holds the user's servers.
func (c Client) UserFile(p config.Places) string { return c.userFile(p) }

// ProjectFile returns the file that holds a project's servers, or "" if the client has no such thing.
func (c Client) ProjectFile(root string) string {
	if c.projectFile == "" {
		return ""
	}
	return filepath.Join(root, filepath.FromSlash(c.projectFile))
}

// appData is where desktop programs keep their settings.
func appData(p config.Places) string {
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(p.Home, "Library", "Application Support")
	case "windows":
		return folderFrom(p, "APPDATA", filepath.Join(p.Home, "AppData", "Roaming"))
	}
	return folderFrom(p, "XDG_CONFIG_HOME", filepath.Join(p.Home, ".config"))
}

func folderFrom(p config.Places, variable, fallback string) string {
	folder := cmp.Or(p.Env.Get(variable), fallback)
	if !filepath.IsAbs(folder) {
		return filepath.Join(p.Dir, folder)
	}
	return folder
}
