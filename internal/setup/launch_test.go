package setup

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/config"
)

func local(entry string) files {
	return files{userFile: object(project(`"mcpServers": {"a": ` + entry + `}`))}
}

func (w *world) expectEnv(got []string, want ...string) {
	w.Helper()
	want = strings.Split(w.fill(strings.Join(want, "\n")), "\n")
	if got = slices.Sorted(slices.Values(got)); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		w.Errorf("got  %q\nwant %q", got, want)
	}
}

const gained = "CLAUDECODE=1\nCLAUDE_PROJECT_DIR=@/src/p\nPATCHBAY_PARENT=1"

func TestChildsEnvironment(t *testing.T) {
	w := newWorld(t, local(`{"command": "a", "envFile": "${F:-.env}", "env": {"OVER": "entry", "ID": 9007199254740993, "PATCHBAY_PARENT": ""}}`).with(files{
		"src/p/.env":   "\ufeff# ours\rexport OVER=file\r\nPASS=pa$WORD\r\nQUOTED=\"two words\"\r\n",
		userSettings:   `{"env": {"BOTH": "settings"}}`,
		sharedSettings: `{"env": {"FROM_PROJECT": "p"}}`,
	}))
	w.env = []string{"HOME=h", "OVER=shell", "BOTH=shell", "CLAUDE_PROJECT_DIR=/outer", "CLAUDE_CODE_OAUTH_TOKEN=t", "OTEL_X=o"}
	const own = "OVER=entry\nID=9007199254740993\nPASS=pa$WORD\nQUOTED=two words"
	w.expectEnv(w.launch("a").Env, gained, own, "HOME=h", "BOTH=settings")
	w.env = append(w.env, "CLAUDE_CODE_MCP_ALLOWLIST_ENV=1")
	w.expectEnv(w.launch("a").Env, gained, own, "HOME=h")
	w.env = []string{"F=nosuch"}
	w.expectProblem("envFile", "does not exist")
}

func TestWhatIsWithheldFromAProgram(t *testing.T) {
	w := newWorld(t, local(`{"command": "a", "args": ["${OTEL_X}", "${mcp_client_secret:-d}", "${NPM_TOKEN}"]}`))
	w.env = []string{"OTEL_X=o", "NPM_TOKEN=n"}
	if got := w.launch("a").Args; !slices.Equal(got, []string{"", "", "n"}) {
		t.Errorf("got %q", got)
	}
}

func TestWhereServersStart(t *testing.T) {
	w := newWorld(t, local(`{"command": "a"}`).with(files{
		gitDir: "", "src/.mcp.json": object(servers("above")), mcpFile: `{"mcpServers": {"p": {"command": "p"}, "c": {"command": "c", "cwd": "${D:-tools}"}}}`,
	}))
	w.dir = "src/p/sub"
	for name, want := range map[string]string{"a": "src/p", "p": "src/p", "above": "src", "c": "src/p/tools"} {
		if got := w.launch(name).Dir; got != w.path(want) {
			t.Errorf("%s starts in %s, want %s", name, got, want)
		}
	}
}

func TestRemoteExpansion(t *testing.T) {
	w := newWorld(t, local(`{"type": "http", "url": "${BASE:-https://h:1}/${A}?k=${npm_token}", "oauth": {"clientSecretEnv": "ANTHROPIC_API_KEY"},
		"headers": {"x-once": "${OUTER}", "X-Unset": "Bearer ${UNSET}", "X-Held": "<${VAULT_TOKEN:-d}>", "X-Space": " ${GITHUB_TOKEN}\n"}}`))
	w.env = []string{"A=a", "npm_token=npm", "OUTER=${A}", "GITHUB_TOKEN=hunter"}
	launch := w.launch("a")
	want := map[string]string{"X-Once": "${A}", "X-Unset": "Bearer ${UNSET}", "X-Held": "<>", "X-Space": "hunter"}
	if launch.URL != "https://h:1/a?k=" || !maps.Equal(launch.Headers, want) {
		t.Errorf("got %+v", launch)
	}
	if secret, err := launch.ClientSecret(); err == nil {
		t.Errorf("the client secret is %q", secret)
	}
	w.expectProblem("headers.X-Unset", "UNSET", "not set")
	w.expectProblem("url", "npm_token", "withheld")
	w.expectProblem("headers.X-Space", "whitespace")
}

func TestSecretsOfALaunch(t *testing.T) {
	w := newWorld(t, local(`{"command": "a", "envFile": ".env", "env": {"API_KEY": "literal", "INNOCENT": "s3cr3t/+x", "LEVEL": "verbose", "OUT": "${HOME}/x"},
		"args": ["--token", "in-args", "postgres://me:p%40ssw@db/x", "${PLAIN}", "${MY_TOKEN}"]}`).with(files{"src/p/.env": "DB_PASSWORD=fromfile"}))
	w.env = []string{"PLAIN=hunter2", "MY_TOKEN=word", "HOME=/home/me"}
	got := config.Mask("literal s3cr3t/+x s3cr3t%2F%2Bx in-args p@ssw hunter2 word fromfile verbose /home/me/x", w.launch("a").Secrets)
	if want := strings.Repeat("*** ", 8) + "verbose /home/me/x"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestHeadersHelper(t *testing.T) {
	entry := func(name string) string {
		return `"mcpServers": {"` + name + `": {"type": "http", "url": "https://h.test/` + name + `?k=${MY_TOKEN}", "headersHelper": "h ${MONKEY}"}}`
	}
	w := newWorld(t, kit.with(files{userFile: object(entry("u"), project(entry("l"))), mcpFile: object(entry("p")), kitServers: object(entry("k"))}))
	w.env = []string{"MY_TOKEN=t", "db_password=p", "MONKEY=m"}
	if w.launch("l").Helper != nil || w.launch("p").Helper != nil {
		t.Error("a helper runs before trust")
	}
	w.expectProblem("headersHelper", "patchbay trust")
	w.must(Trust(t.Context(), w.path("state"), w.path("src/p"), false))

	for name, dir := range map[string]string{"u": "home/.claude", "l": "src/p", "p": "src/p", "plugin:kit:k": kitRoot} {
		if helper := w.launch(name).Helper; helper.Dir != w.path(dir) || helper.Command != "h ${MONKEY}" {
			t.Errorf("%s: %+v", name, helper)
		}
	}
	const told = "MONKEY=m\nCLAUDE_CODE_MCP_SERVER_NAME="
	w.expectEnv(w.launch("l").Helper.Env, gained, told+"l", "CLAUDE_CODE_MCP_SERVER_URL=https://h.test/l?k=t", "MY_TOKEN=t", "db_password=p")
	w.expectEnv(w.launch("p").Helper.Env, gained, told+"p", "CLAUDE_CODE_MCP_SERVER_URL=https://h.test/p?k=REDACTED")
}
