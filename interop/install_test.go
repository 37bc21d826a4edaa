//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pelletier/go-toml/v2"
)

// withUserServer has a stdio server at user scope that needs PATH, and works in a folder that is not trusted.
func withUserServer(t *testing.T) *user {
	u := newUser(t)
	u.patchbay("add", "-s", "user", "everything", "--", "mcp-server-everything")
	return u
}

func TestEachInstalledEntryWorksFromAnywhere(t *testing.T) {
	for _, c := range []struct{ args, file, key string }{
		{"claude-desktop", "home/.config/Claude/claude_desktop_config.json", "mcpServers"},
		{"codex", "home/.codex/config.toml", "mcp_servers"},
		{"cursor", "home/.cursor/mcp.json", "mcpServers"},
		{"gemini", "home/.gemini/settings.json", "mcpServers"},
		{"vscode", "home/.config/Code/User/mcp.json", "servers"},
		{"cursor -s project --trust", "project/.cursor/mcp.json", "mcpServers"},
	} {
		t.Run(c.args, func(t *testing.T) {
			u := withUserServer(t)
			u.patchbay(strings.Fields("install " + c.args)...)

			var file map[string]map[string]struct {
				Command string
				Args    []string
				Env     map[string]string
			}
			decode := json.Unmarshal
			if filepath.Ext(c.file) == ".toml" {
				decode = toml.Unmarshal
			}
			content, _ := os.ReadFile(filepath.Join(filepath.Dir(u.home), c.file))
			if err := decode(content, &file); err != nil {
				t.Fatalf("%v in %q", err, content)
			}
			entry := file[c.key]["patchbay"]
			if !filepath.IsAbs(entry.Command) {
				t.Fatalf("no absolute path in %s", content)
			}
			gateway := u.command(entry.Command, entry.Args...)
			gateway.Dir, gateway.Env = "/", []string{}
			for name, value := range entry.Env {
				gateway.Env = append(gateway.Env, name+"="+value)
			}

			session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: gateway}, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{
				Name: "call_tool", Arguments: map[string]any{"name": "everything__echo", "arguments": map[string]any{"message": "from afar"}},
			})
			if err != nil {
				t.Fatal(err)
			}
			answer, _ := json.Marshal(result)
			wantContains(t, string(answer), "Echo: from afar")
		})
	}
}

func TestGeminiConnectsAfterInstall(t *testing.T) {
	u := withUserServer(t)
	u.write(filepath.Join(u.home, ".gemini/trustedFolders.json"), fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, u.project))
	u.patchbay("install", "gemini")
	listed := u.exits(0, "gemini", "mcp", "list")
	wantContains(t, listed.stdout+listed.stderr, "serve (stdio) - Connected")
}

// Codex's app server starts the configured servers and calls their tools without a model.
func TestCodexCallsAToolAfterInstall(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "PASSED_ON=by name")
	u.patchbay("add", "-s", "user", "everything", "-e", "SEEN=${PASSED_ON}", "--", "mcp-server-everything")
	u.patchbay("install", "codex")

	codex := u.command("codex", "app-server")
	requests, _ := codex.StdinPipe()
	stdout, _ := codex.StdoutPipe()
	if err := codex.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = requests.Close(), codex.Wait() }()
	replies := json.NewDecoder(stdout)
	ask := func(method, params string) json.RawMessage {
		fmt.Fprintf(requests, `{"id":%q,"method":%[1]q,"params":%s}`+"\n", method, params)
		for {
			var reply struct {
				ID            any
				Result, Error json.RawMessage
			}
			if err := replies.Decode(&reply); err != nil || reply.Error != nil {
				t.Fatalf("%s: %v %s", method, err, reply.Error)
			} else if reply.ID == method {
				return reply.Result
			}
		}
	}

	ask("initialize", `{"clientInfo":{"name":"test","version":"1"}}`)
	wantContains(t, string(ask("mcpServerStatus/list", `{}`)), `"search_tools"`, `"call_tool"`)
	var started struct{ Thread struct{ ID string } }
	if err := json.Unmarshal(ask("thread/start", `{}`), &started); err != nil {
		t.Fatal(err)
	}
	call := `{"threadId":%q,"server":"patchbay","tool":"call_tool","arguments":{"name":"everything__get-env","arguments":{}}}`
	wantContains(t, string(ask("mcpServer/tool/call", fmt.Sprintf(call, started.Thread.ID))), `\"SEEN\": \"by name\"`)
}
