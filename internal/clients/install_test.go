package clients

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

var gateway = Gateway{
	Command: `C:\it's "here"\patchbay.exe`, Args: []string{"-C", "/p", "serve"}, Env: environ.Env{"HOME=/h"}, Forward: []string{"TOKEN"},
}

func find(name string) Client {
	client, _ := Find(name)
	return client
}

func TestEachClientGetsItsOwnForm(t *testing.T) {
	const common = `"command":"C:\\it's \"here\"\\patchbay.exe","args":["-C","/p","serve"],"env":{"HOME":"/h"`
	for name, want := range map[string]string{
		ClaudeDesktop: `{"mcpServers":{"patchbay":{` + common + `}}}}`,
		Cursor:        `{"mcpServers":{"patchbay":{"type":"stdio",` + common + `}}}}`,
		VSCode:        `{"servers":{"patchbay":{"type":"stdio",` + common + `}}}}`,
		Gemini:        `{"mcpServers":{"patchbay":{` + common + `,"TOKEN":"${TOKEN}"}}}}`,
		Codex: "[mcp_servers.patchbay]\n" + `command = "C:\\it's \"here\"\\patchbay.exe"` +
			"\nargs = ['-C', '/p', 'serve']\nenv_vars = ['TOKEN']\n\n[mcp_servers.patchbay.env]\nHOME = '/h'\n",
	} {
		if got, err := find(name).Preview(gateway); err != nil || string(rawjson.Compact(got)) != want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, want)
		}
	}
}

func TestASecondInstallKeepsWhatTheUserAdded(t *testing.T) {
	moved := Gateway{Command: "/new/patchbay", Args: []string{"-C", "/new", "serve"}, Env: environ.Env{"HOME=/h"}, Forward: []string{"A"}}
	for _, c := range []struct{ client, old, want string }{{
		Gemini,
		`{"mcpServers":{"patchbay":{"command":"/old/patchbay","args":["serve","--only","db"],/* c */"env":{"A":"mine"},"trust":true}}}`,
		`{"mcpServers":{"patchbay":{"command":"/new/patchbay","args":["-C","/new","serve","--only","db"],/* c */"env":{"A":"mine","HOME":"/h"},"trust":true}}}`,
	}, {
		Codex,
		"[mcp_servers.\"patchbay\"] # c\ncommand = \"/old\" # d\nargs = [\n  \"serve\",\n]\nenv = { K = \"v\" }\nenv_vars = [{name = 'B'}]\n\n# e\n[other]\n",
		"[mcp_servers.\"patchbay\"] # c\ncommand = '/new/patchbay' # d\nargs = ['-C', '/new', 'serve']\nenv = {HOME = '/h', K = 'v'}\nenv_vars = [{name = 'B'}, 'A']\n\n# e\n[other]\n",
	}, {
		Codex,
		"[mcp_servers]\r\npatchbay.args = [\"-C\", \"/new\", \"serve\"]\r\npatchbay.env.K = 'v'\r\nother.command = 'o'",
		"[mcp_servers]\r\npatchbay.args = [\"-C\", \"/new\", \"serve\"]\r\npatchbay.env.K = 'v'\r\npatchbay.env.HOME = '/h'\r\n" +
			"patchbay.command = '/new/patchbay'\r\npatchbay.env_vars = ['A']\r\nother.command = 'o'",
	}} {
		file := File{Path: filepath.Join(t.TempDir(), "file")}
		if err := os.WriteFile(file.Path, []byte(c.old), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := find(c.client).Install(t.Context(), file, moved)
		if got, _ := os.ReadFile(file.Path); err != nil || string(got) != c.want {
			t.Errorf("got %q, %v\nwant %q", got, err, c.want)
		}
	}
}

func TestAPathThatAClientWouldExpandIsRefused(t *testing.T) {
	for _, c := range []struct {
		client, path string
		refused      bool
	}{{Gemini, "/a$b", true}, {Cursor, "/a$b", false}, {Cursor, "/${env:X}", true}, {Codex, "/${X}", false}} {
		if _, err := find(c.client).Preview(Gateway{Command: c.path}); (err != nil) != c.refused {
			t.Errorf("%s, %s: got %v", c.client, c.path, err)
		}
	}
}

func TestOnlyPlacesArePinned(t *testing.T) {
	home, bin := t.TempDir(), t.TempDir()
	path := strings.Join([]string{bin, ".", "", bin, filepath.Join(bin, "$x")}, string(filepath.ListSeparator))
	got := PinnedEnv(config.Places{Dir: bin, Home: home, Env: environ.Env{"PATH=" + path, "CLAUDE_CONFIG_DIR=c", "TOKEN=secret"}})
	want := []string{config.HomeVariable() + "=" + home, "PATH=" + bin, "CLAUDE_CONFIG_DIR=" + filepath.Join(bin, "c")}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestServersInOneInlineTableAreLeftAlone(t *testing.T) {
	_, err := find(Codex).withGateway([]byte("mcp_servers = {a = {command = 'a'}}"), nil, gateway)
	if err == nil || !strings.Contains(err.Error(), "inline table") {
		t.Errorf("got %v", err)
	}
}

func FuzzTOMLEditsAreUndoneToTheByte(f *testing.F) {
	for _, content := range []string{
		"", "\ufeff", "\n", "# only a comment", "a = 1\r\n\r\n", "\ufeff[mcp_servers.x] # c\ncommand = 'x'\n\n[[y]]\n",
		"s = '''\n[mcp_servers.other]\n'''", "[mcp_servers]\nx.command = 'x'\n",
	} {
		f.Add([]byte(content))
	}
	codex := find(Codex)
	f.Fuzz(func(t *testing.T, content []byte) {
		if top, err := codex.syntax.read("", content); err != nil || top.Get(codex.serversKey) != nil && rawjson.Kind(top.Get(codex.serversKey)) != '{' ||
			rawjson.Get(top.Get(codex.serversKey), GatewayName) != nil {
			return
		}
		installed, err := codex.withGateway(content, nil, gateway)
		if err != nil {
			if strings.Contains(err.Error(), "inline table") {
				return
			}
			t.Fatalf("%q: %v", content, err)
		}
		top, _ := codex.syntax.read("", installed)
		restored, err := codex.syntax.remove(installed, []string{codex.serversKey, GatewayName})
		if servesIn(rawjson.Get(top.Get(codex.serversKey), GatewayName)) < 0 || err != nil || !bytes.Equal(restored, content) {
			t.Fatalf("%q became %q and then %q, %v", content, installed, restored, err)
		}
	})
}
