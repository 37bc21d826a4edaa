package oauth

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

const (
	resourceRoot = "/.well-known/oauth-protected-resource"
	providerRoot = "/.well-known/oauth-authorization-server"
)

func TestIssuerWithAPath(t *testing.T) {
	for _, path := range []string{
		providerRoot + "/realms/staff", "/.well-known/openid-configuration/realms/staff", "/realms/staff/.well-known/openid-configuration",
	} {
		w := loggedIn(t, oauthtest.Options{Path: "/realms/staff", MetadataPath: path})
		w.must(w.call(w.client()))
	}
}

func TestAnyOtherAnswerMeansTryTheNext(t *testing.T) {
	for _, first := range []http.HandlerFunc{answer(401, ""), answer(403, "{}"), answer(200, "<html>"), answer(200, "{}"), answer(502, "")} {
		w := newWorld(t, oauthtest.Options{})
		w.routes.Handle(resourceRoot+"/mcp", first)
		w.must(w.login(Request{}))
		w.same(w.last("authorize", "resource"), w.origin)
	}
}

func TestOneHostWithTwoResources(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.describe("/named", `"scopes_supported": ["named"]`)
	w.describe(resourceRoot+"/a", `"scopes_supported": ["by-path"]`)
	w.describe(resourceRoot+"/b", `"scopes_supported": ["by-path"]`)
	w.routes.Handle(resourceRoot+"/c", http.NotFoundHandler())
	w.describe(resourceRoot, `"scopes_supported": ["root"]`)
	w.routes.Handle("/a", answer(401, "", "WWW-Authenticate", `Bearer resource_metadata="`+w.origin+`/named"`))
	w.routes.Handle("/b", answer(401, ""))
	w.routes.Handle("/c", answer(401, ""))
	for path, scope := range map[string]string{"/a": "named", "/b": "by-path", "/c": "root"} {
		w.at(w.origin + path)
		w.must(w.login(Request{}))
		w.same(w.last("authorize", "scope"), scope)
	}
}

func TestIssuerInMetadata(t *testing.T) {
	for claimed, accepted := range map[string]bool{
		"/tenant/": true, "/": true, "/other": false, "/ten": false, "https://other.test/tenant": false, "": false,
	} {
		w := newWorld(t, oauthtest.Options{Path: "/tenant", Metadata: map[string]any{"issuer": claimed}})
		if !accepted {
			w.fails(w.login(Request{}), fault.Failure, "another issuer", "oauth.authServerMetadataUrl")
			w.saw(0, "register")
			w.launch.OAuth.AuthServerMetadataURL = strings.Replace(w.issuer.URL, "/tenant", providerRoot+"/tenant", 1)
		}
		w.must(w.login(Request{}))
	}
}

func TestResourceGoesUnchangedOnEveryRequest(t *testing.T) {
	for _, test := range []struct {
		path, advertised string
		configured       *string
		want             string
	}{
		{"/mcp", "ORIGIN", nil, "ORIGIN"},
		{"/mcp", "ORIGIN/", nil, "ORIGIN/"},
		{"/mcp?key=hidden", "ORIGIN/mcp", nil, "ORIGIN/mcp"},
		{"/mcp?key=hidden", "", nil, "ORIGIN/mcp"},
		{"/mcp", "https://other.test", new("api://app"), "api://app"},
		{"/mcp", "ORIGIN/mcp", new(""), ""},
	} {
		w := newWorld(t, oauthtest.Options{})
		w.at(w.origin + test.path)
		w.launch.OAuth.Resource = test.configured
		w.describe(resourceRoot+"/mcp", `"resource": "`+strings.Replace(test.advertised, "ORIGIN", w.origin, 1)+`"`)
		w.must(w.login(Request{}))
		w.issuer.Expire()
		w.must(w.call(w.client()))
		for _, kind := range []string{"authorize", "authorization_code", "refresh_token"} {
			w.same(w.last(kind, "resource"), strings.Replace(test.want, "ORIGIN", w.origin, 1))
			w.same(w.issuer.Seen(kind)[0].Has("resource"), test.want != "")
		}
	}
}

func TestServerCannotAskForAnothersTokens(t *testing.T) {
	for _, advertised := range []string{"https://other.test/mcp", "ORIGIN/other", "ORIGIN/mc", "ORIGIN/mcp/below"} {
		w := newWorld(t, oauthtest.Options{})
		w.describe(resourceRoot+"/mcp", `"resource": "`+strings.Replace(advertised, "ORIGIN", w.origin, 1)+`"`)
		w.fails(w.login(Request{}), fault.Failure, "oauth.resource")
		w.saw(0, "authorize")
	}
}

func TestProviderMustHavePKCE(t *testing.T) {
	w := newWorld(t, oauthtest.Options{Metadata: map[string]any{"code_challenge_methods_supported": nil}})
	w.fails(w.login(Request{}), fault.Failure, "PKCE", "oauth.authServerMetadataUrl")
	w.launch.OAuth.AuthServerMetadataURL = w.issuer.URL + providerRoot
	w.must(w.login(Request{}))

	w = newWorld(t, oauthtest.Options{Metadata: map[string]any{"code_challenge_methods_supported": []string{"plain"}}})
	w.launch.OAuth.AuthServerMetadataURL = w.issuer.URL + providerRoot
	w.fails(w.login(Request{}), fault.Failure, "PKCE")
}

func TestAddressesThatAServerMayName(t *testing.T) {
	for _, test := range []struct {
		server, named string
		permitted     bool
	}{
		{"https://mcp.test", "https://login.test", true},
		{"https://mcp.test", "https://10.1.2.3/realms/staff", true},
		{"http://localhost:1", "http://127.0.0.1:2", true},
		{"http://[::1]:1", "http://localhost:2", true},
		{"https://mcp.test", "http://localhost:2", false},
		{"http://localhost:1", "http://login.test", false},
		{"https://mcp.test", "javascript://x/%0aalert(1)", false},
		{"https://mcp.test", "file:///etc/passwd", false},
		{"https://mcp.test", "-option", false},
	} {
		server, _ := url.Parse(test.server)
		if _, err := (&remote{url: server}).permit(test.named); (err == nil) != test.permitted {
			t.Errorf("%s names %s: %v", test.server, test.named, err)
		}
	}
	w := newWorld(t, oauthtest.Options{Metadata: map[string]any{"authorization_endpoint": "javascript:alert(1)"}})
	w.fails(w.login(Request{}), fault.Failure, "no web address")
}

func TestServerWithoutALogin(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.at(serve(t, http.NotFound) + "/mcp")
	w.fails(w.login(Request{}), fault.Failure, "does not ask for a login")
}

func TestOversizedMetadataIsRefused(t *testing.T) {
	w := newWorld(t, oauthtest.Options{Metadata: map[string]any{"padding": strings.Repeat("x", maxDocument)}})
	w.fails(w.login(Request{}), fault.Failure, "1 MiB")
}

func TestEntryHeadersReachOnlyTheServersOwnMetadata(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.launch.Headers = map[string]string{"X-Gateway": "pass"}
	w.routes.HandleFunc(resourceRoot+"/mcp", func(to http.ResponseWriter, r *http.Request) {
		answer(200, `{"authorization_servers": ["`+w.issuer.URL+`"], "scopes_supported": ["`+r.Header.Get("X-Gateway")+`"]}`)(to, r)
	})
	w.issuer.Intercept("register", func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Gateway") != "" {
			t.Error("the provider got the server's header")
		}
	})
	w.must(w.login(Request{}))
	w.same(w.last("authorize", "scope"), "pass")
}
