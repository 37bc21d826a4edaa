//go:build interop

package interop

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

// An oidcUser has the server "notes", which the real oidc-provider protects.
type oidcUser struct {
	*user
	origin string
}

func newOIDCUser(t *testing.T) oidcUser {
	providerPort, port := freePort(t), freePort(t)
	u := oidcUser{newUser(t), "http://127.0.0.1:" + port}
	u.serve(port, "node", fixture("servers/oidc.js"), providerPort, port)
	u.patchbay("add", "--transport", "http", "notes", u.origin+"/mcp")
	return u
}

func (u oidcUser) get(path string) string {
	u.t.Helper()
	page, err := oauthtest.Browse(u.origin + path)
	if err != nil {
		u.t.Fatal(err)
	}
	return page
}

func (u oidcUser) wantCounts(refreshes, revocations int) {
	u.t.Helper()
	wantContains(u.t, u.get("/counts"), fmt.Sprintf(`{"refreshes":%d,"rotations":%[1]d,"refusals":0,"revocations":%d}`, refreshes, revocations))
}

// login opens the address that the command prints, and fills in a form of the provider's for each prompt.
func (u *user) login(server string, prompts ...string) {
	u.t.Helper()
	command, printed := u.start("patchbay", "login", server, "--no-browser"), regexp.MustCompile(`(?m)^  (http\S+)\n`)
	eventually(u.t, "login prints an address", func() bool { return printed.MatchString(command.output()) })
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	page, err := browser.Get(printed.FindStringSubmatch(command.output())[1])
	for _, prompt := range prompts {
		if err == nil {
			page.Body.Close()
			page, err = browser.PostForm(page.Request.URL.String(), url.Values{"prompt": {prompt}, "login": {"ada"}, "password": {"any"}})
		}
	}
	if err != nil || page.StatusCode != http.StatusOK {
		u.t.Fatalf("the browser ended at %+v: %v", page, err)
	}
	page.Body.Close()
	<-command.exited
	wantContains(u.t, command.output(), "Logged in to "+server+" (")
}

func TestOIDCLoginRefreshAndLogout(t *testing.T) {
	u := newOIDCUser(t)
	wantContains(t, u.exits(4, "patchbay", "call", "notes.whoami").stderr, "patchbay login notes")
	u.login("notes", "login", "consent")
	for refreshes := range 3 {
		wantContains(t, u.patchbay("call", "notes.whoami"), "ada")
		u.wantCounts(refreshes, 0)
		u.get("/expire")
	}
	wantContains(t, u.patchbay("--no-daemon", "call", "notes.whoami"), "ada")

	if said := u.exits(0, "patchbay", "logout", "notes"); said.stderr != "" {
		t.Error(said)
	}
	u.wantCounts(3, 1)
	u.exits(4, "patchbay", "call", "notes.whoami")

	u.login("notes", "login", "consent")
	wantContains(t, u.patchbay("call", "notes.whoami"), "ada")
}

func TestEightProcessesShareOneRefresh(t *testing.T) {
	u := newOIDCUser(t)
	u.login("notes", "login", "consent")
	for round := range 3 {
		u.get("/expire?hold=8")
		var processes sync.WaitGroup
		for range 8 {
			processes.Go(func() {
				output, err := u.command("patchbay", "--no-daemon", "call", "notes.whoami").CombinedOutput()
				if err != nil || strings.TrimSpace(string(output)) != "ada" {
					t.Errorf("%v: %s", err, output)
				}
			})
		}
		processes.Wait()
		u.wantCounts(round+1, 0)
	}
}

func TestOIDCClientCredentials(t *testing.T) {
	u := newOIDCUser(t)
	u.env = append(u.env, "ROBOT_SECRET=robot+secret")
	u.patchbay("add-json", "ci", `{"type": "http", "url": "`+u.origin+`/mcp",
		"oauth": {"grantType": "client_credentials", "clientId": "robot", "clientSecretEnv": "ROBOT_SECRET"}}`)
	wantContains(t, u.patchbay("call", "ci.whoami"), "robot")
}

func TestLoginThroughChromium(t *testing.T) {
	u := newOIDCUser(t)
	u.env = append(u.env, "BROWSER=node "+fixture("chromium.js"))
	login := u.start("patchbay", "login", "notes")
	var page []byte
	eventually(t, "the browser has finished", func() bool {
		page, _ = os.ReadFile(filepath.Join(u.project, "page.txt"))
		return page != nil
	})
	if want := "Logged in to notes\nLogged in to notes\n\nYou can close this tab and return to patchbay."; string(page) != want {
		t.Fatalf("the browser shows %q, want %q", page, want)
	}
	<-login.exited
	wantContains(t, u.patchbay("call", "notes.whoami"), "ada")
}

func TestLoginToTheSDKsExampleServer(t *testing.T) {
	u, port, providerPort := newUser(t), freePort(t), freePort(t)
	example := fixture("node_modules/@modelcontextprotocol/sdk/dist/esm/examples/server/simpleStreamableHttp.js")
	u.serve(port, "env", "MCP_PORT="+port, "MCP_AUTH_PORT="+providerPort, "node", example, "--oauth", "--oauth-strict")
	u.patchbay("add", "--transport", "http", "example", "http://localhost:"+port+"/mcp")
	u.exits(4, "patchbay", "call", "example.greet", "name=Ada")
	u.login("example")
	wantContains(t, u.patchbay("call", "example.greet", "name=Ada"), "Hello, Ada!")
	u.patchbay("logout", "example")
	u.exits(4, "patchbay", "call", "example.greet", "name=Ada")
}
