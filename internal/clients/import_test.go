package clients

import (
	"runtime"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

var translations = []struct{ file, content, want, note string }{
	{
		".cursor/mcp.json",
		`{"mcpServers":{"s":{"command":"~/bin/s","args":["${workspaceFolder}${/}x",8080,"$KEEP","${A:-b}"],"env":{"K":"${env:V}","H":"${userHome}"},"envFile":".env"}}}`,
		`{"type":"stdio","command":"${HOME}/bin/s","args":["${CLAUDE_PROJECT_DIR:-.}/x","8080","$KEEP","${A:-b}"],"env":{"K":"${V}","H":"${HOME}"},"envFile":".env"}`, "",
	}, {
		".cursor/mcp.json",
		`{"mcpServers":{"s":{"url":"https://h.test/sse?k=1","auth":{"CLIENT_ID":"id","CLIENT_SECRET":"${env:S}","scopes":["a","b"]}}}}`,
		`{"type":"sse","url":"https://h.test/sse?k=1","oauth":{"clientId":"id","clientSecretEnv":"S","scopes":"a b"}}`, "",
	}, {
		".vscode/mcp.json",
		"\ufeff// c\r\n" + `{"inputs":[],"servers":{"s":{"type":"http","url":"https://h.test","headers":{"K":"${input:api-key}"},},}}`,
		`{"type":"http","url":"https://h.test","headers":{"K":"${API_KEY}"}}`, "set the variable API_KEY",
	}, {
		"Code/User/settings.json",
		`{"mcp":{"servers":{"s":{"command":"s","args":["${config:x}","${workspaceFolderBasename}"],"env":{"GONE":null},"dev":{}}}}}`,
		`{"type":"stdio","command":"s","args":["${config:x}","${workspaceFolderBasename}"]}`,
		"${config:x} has no meaning here; write its value in its place\n${workspaceFolderBasename} has no meaning here; write its value in its place\n" +
			"not carried over: GONE, which is null\nnot carried over: dev",
	}, {
		".gemini/settings.json",
		`{"mcp":{"excluded":["s"]},"mcpServers":{"s":{"command":"s","env":{"K":"$V/x"},"cwd":"sub","timeout":5000,"trust":true,"includeTools":["a(x)"],"excludeTools":["b"]}}}`,
		`{"type":"stdio","command":"s","args":[],"env":{"K":"${V}/x"},"cwd":"sub","timeout":5000,"allowedTools":["a"],"disabledTools":["b"],"disabled":true}`, "not carried over: trust",
	}, {
		".gemini/settings.json",
		`{"mcpServers":{"s":{"httpUrl":"https://h.test/sse","headers":{"K":"${process.env.V}"},"oauth":{"enabled":true,"clientId":"id","tokenUrl":"t"}}}}`,
		`{"type":"http","url":"https://h.test/sse","headers":{"K":"${V}"},"oauth":{"clientId":"id"}}`, "not carried over: oauth.tokenUrl",
	}, {
		"config.toml",
		"\ufeff[mcp_servers.s]\r\ncommand = 'C:\\s'\r\nenv_vars = ['A', {name = 'B'}]\r\nenv.A = 'set'\r\ntool_timeout_sec = 1.5\r\nenabled = false\r\nenabled_tools = []\r\nstartup_timeout_sec = 20",
		`{"type":"stdio","command":"C:\\s","args":[],"env":{"A":"set","B":"${B}"},"timeout":1500,"allowedTools":[],"disabled":true}`, "not carried over: startup_timeout_sec",
	}, {
		"config.toml",
		"[mcp_servers.s]\nurl = 'https://h.test'\nbearer_token_env_var = 'T'\nhttp_headers = {A = 'a'}\nenv_http_headers = {B = 'V'}\nscopes = ['r']",
		`{"type":"http","url":"https://h.test","headers":{"A":"a","B":"${V}","Authorization":"Bearer ${T}"},"oauth":{"scopes":"r"}}`, "",
	}, {
		desktopFile,
		`{"mcpServers":{"s":{"command":"sh","args":["-c","echo $A ${B}"]}}}`,
		`{"type":"stdio","command":"sh","args":["-c","echo $A ${B}"]}`, "${B} was plain text in Claude Desktop",
	}, {
		"unwrapped.json",
		`{"$schema":"x","s":{"serverUrl":"x","url":"wss://h.test"}}`, `{"type":"ws","url":"wss://h.test"}`, "not carried over: serverUrl",
	},
}

func TestTranslations(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the expected entries have HOME and forward slashes")
	}
	for _, c := range translations {
		servers, err := forFile(c.file).translateFile(c.file, []byte(c.content))
		if err != nil || len(servers) != 1 || servers[0].Err != nil {
			t.Fatalf("%s: got %+v, %v", c.content, servers, err)
		}
		got, notes := servers[0], strings.Join(servers[0].Notes, "\n")
		if _, _, err := config.ParseEntryStrict(got.Entry); err != nil || string(got.Entry) != c.want {
			t.Errorf("%s:\n got %s, %v\nwant %s", c.content, got.Entry, err, c.want)
		}
		if !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got the notes %q, want %q", c.content, notes, c.note)
		}
	}
}

func TestWhatCannotBeCarriedOver(t *testing.T) {
	for entry, want := range map[string]string{
		`{"command":"s","sandboxEnabled":true}`:      "sandbox",
		`{"type":"http","url":"unix:///tmp/s.sock"}`: "socket",
		`"npx s"`: "neither a command nor a url",
	} {
		servers, err := forFile("mcp.json").translateFile("mcp.json", []byte(`{"servers":{"s":`+entry+`}}`))
		if err != nil || servers[0].Err == nil || !strings.Contains(servers[0].Err.Error(), want) {
			t.Errorf("%s: got %+v, %v; want %q", entry, servers, err, want)
		}
	}
}

func FuzzTranslate(f *testing.F) {
	for _, c := range translations {
		f.Add(c.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, client := range All() {
			servers, _ := client.translateFile("file", []byte(content))
			for _, server := range servers {
				if server.Err == nil && !rawjson.Valid(server.Entry) {
					t.Fatalf("%s made %s of %q", client.Name, server.Entry, content)
				}
			}
		}
	})
}
