package oauth

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

func TestLoginAndLogout(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	early := w.client()
	w.fails(w.call(early), fault.NeedsAuth, "patchbay login docs")
	w.saw(0, "register")
	w.same(w.store.Identity(w.account), "")

	w.must(w.login(Request{}))
	w.same(strings.Contains(w.page, "<h1>Logged in to docs</h1>"), true)
	w.same(w.last("register", "application_type"), "native")
	w.must(w.call(early))
	first := w.store.Identity(w.account)
	w.issuer.Expire()
	w.must(w.call(early))
	w.same(w.store.Identity(w.account), first)
	w.must(w.login(Request{}))
	w.same(first == "" || w.store.Identity(w.account) == first, false)

	running := w.client()
	w.must(w.call(running))
	farewell, err := Logout(t.Context(), w.store, w.account, w.launch)
	w.must(err)
	w.same(farewell, Farewell{WasLoggedIn: true, Revoked: true})
	w.saw(2, "revoke")
	w.same(w.store.Identity(w.account), "")
	w.fails(w.call(running), fault.NeedsAuth)
	farewell, err = Logout(t.Context(), w.store, w.account, w.launch)
	w.must(err)
	w.same(farewell, Farewell{})
}

func TestLogoutDeletesTokensThatItCannotRevoke(t *testing.T) {
	for detail, spoil := range map[string]func(*world){
		"cannot reach":   func(w *world) { w.issuer.Close() },
		"invalid_client": func(w *world) { w.issuer.ForgetClients() },
	} {
		w := loggedIn(t, oauthtest.Options{})
		spoil(w)
		farewell, err := Logout(t.Context(), w.store, w.account, w.launch)
		w.must(err)
		w.same(farewell.WasLoggedIn && !farewell.Revoked && strings.Contains(farewell.Detail, detail), true)
		w.same(w.stored().Grant, grant{})
	}
}

func TestScopes(t *testing.T) {
	for _, test := range []struct {
		configured, challenged, described string
		catalogue                         []string
		want                              string
	}{
		{"mine", "asked", `"listed"`, []string{"admin"}, "mine"},
		{"", "asked too", `"listed"`, []string{"admin"}, "asked too"},
		{"", "", `"listed"`, []string{"admin"}, "listed"},
		{"", "", "", []string{"admin", "offline_access"}, ""},
		{"", "asked", "", []string{"admin", "offline_access"}, "asked offline_access"},
	} {
		w := newWorld(t, oauthtest.Options{Metadata: map[string]any{"scopes_supported": test.catalogue}})
		w.launch.OAuth.Scopes = test.configured
		w.routes.Handle("/mcp", answer(401, "", "WWW-Authenticate", `Bearer scope="`+test.challenged+`"`))
		w.describe(resourceRoot+"/mcp", `"scopes_supported": [`+test.described+`]`)
		w.must(w.login(Request{}))
		w.same(w.last("authorize", "scope"), test.want)
		w.same(w.last("authorize", "prompt") == "consent", strings.Contains(test.want, "offline_access"))
	}
}

func TestEntraIsNotPromptedForConsent(t *testing.T) {
	w := newWorld(t, oauthtest.Options{Metadata: map[string]any{"cloud_instance_name": "microsoftonline.com"}})
	w.must(w.login(Request{Scopes: "read offline_access"}))
	w.same(w.last("authorize", "prompt"), "")
}

func TestStepUp(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.routes.Handle("/write", answer(403, "", "WWW-Authenticate", `Bearer error="insufficient_scope", scope="write"`))
	w.must(w.login(Request{Scopes: "read"}))
	_, err := w.post(w.client(), w.origin+"/write")
	w.fails(err, fault.NeedsAuth, `"write"`, "patchbay login docs")
	w.saw(0, "refresh_token")
	w.must(w.call(w.client()))
	w.must(w.login(Request{}))
	w.same(w.last("authorize", "scope"), "read write")
	w.same(w.last("register", "scope"), "read write")

	w.launch.OAuth.Scopes = "read"
	_, err = w.post(w.client(), w.origin+"/write")
	w.fails(err, fault.NeedsAuth, "oauth.scopes")
	w.must(w.login(Request{}))
	w.same(w.last("authorize", "scope"), "read")
}

func TestServerThatGuardsOnlyItsCalls(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.routes.HandleFunc("/mcp", echo)
	w.routes.Handle("/call", answer(401, "", "WWW-Authenticate", `Bearer scope="call", resource_metadata="`+w.origin+`/odd"`))
	w.describe("/odd", `"resource": "`+w.origin+`/"`)
	client := w.client()
	w.must(w.call(client))
	_, err := w.post(client, w.origin+"/call")
	w.fails(err, fault.NeedsAuth)
	w.must(w.login(Request{}))
	w.same(w.last("authorize", "scope"), "call")
	w.same(w.last("authorize", "resource"), w.origin+"/")
}

func TestAuthorizationResponse(t *testing.T) {
	for _, test := range []struct {
		advertised bool
		query      string
		kind       fault.Kind
		words      string
	}{
		{true, "code=c", fault.Failure, "does not name its issuer"},
		{true, "code=c&iss=ISSUER/", fault.Failure, "comes from"},
		{false, "code=c&iss=https://other.test", fault.Failure, "comes from"},
		{false, "code=c&iss=ISSUER&iss=https://other.test", fault.Failure, "comes from"},
		{false, "error=access_denied&error_description=" + oauthtest.Marker + "&iss=https://other.test", fault.Failure, "comes from"},
		{false, "error=access_denied&error_description=<b>no</b>%1b[2J", fault.NeedsAuth, "access_denied: <b>no</b>\n"},
		{true, "error=invalid_scope&iss=ISSUER", fault.NeedsAuth, "oauth.scopes"},
		{false, "error=invalid_target", fault.NeedsAuth, "oauth.resource"},
	} {
		w := newWorld(t, oauthtest.Options{Metadata: map[string]any{"authorization_response_iss_parameter_supported": test.advertised}})
		w.issuer.Intercept("authorize", func(to http.ResponseWriter, r *http.Request) {
			query := strings.ReplaceAll(test.query, "ISSUER", w.issuer.URL)
			http.Redirect(to, r, r.Form.Get("redirect_uri")+"?state="+r.Form.Get("state")+"&"+query, http.StatusFound)
		})
		w.fails(w.login(Request{}), test.kind, test.words)
		w.saw(0, "authorization_code")
		w.same(strings.Contains(w.page, "Not logged in") && !strings.Contains(w.page, "<b>"), true)
		w.same(w.store.Identity(w.account), "")
	}
}

// redirectOf consents at the provider, and returns the address that it sends the browser to.
func redirectOf(w *world, address string) string {
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Get(address)
	w.must(err)
	defer response.Body.Close()
	return response.Header.Get("Location")
}

func TestPastedRedirect(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	var lines []string
	var problems []error
	w.must(w.login(Request{
		Show: func(address string) {
			redirect := redirectOf(w, address)
			foreign := strings.Replace(redirect, "state=", "state=x", 1)
			page, err := oauthtest.Browse(foreign)
			w.must(err)
			w.same(strings.Contains(page, "not the current login"), true)
			lines = []string{address, foreign, " '" + redirect + "#_=_'\r"}
		},
		Paste: func(_ context.Context, problem error) (string, error) {
			problems = append(problems, problem)
			return lines[len(problems)-1], nil
		},
	}))
	w.must(problems[0])
	w.fails(problems[1], fault.Usage, "starts with http://localhost:")
	w.fails(problems[2], fault.Usage, "another login")
	w.must(w.call(w.client()))
}

func TestListeningGoesOnWhenThereIsNothingToPaste(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.must(w.login(Request{Paste: func(context.Context, error) (string, error) { return "", io.EOF }}))
}

func TestAbandonedLoginKeepsTheEarlierOne(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	before := w.stored()
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Login(ctx, w.store, w.account, w.launch, Request{Show: func(string) { cancel() }})
	w.fails(err, fault.NeedsAuth, "not finished")
	w.same(w.stored(), before)
}

func occupy(w *world, port string) (release func(), number int) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	w.must(err)
	w.Cleanup(func() { listener.Close() })
	return func() { listener.Close() }, listener.Addr().(*net.TCPAddr).Port
}

func TestCallbackAddress(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	release, port := occupy(w, "0")
	w.launch.OAuth.CallbackPort = port
	w.fails(w.login(Request{}), fault.Failure, "port "+strconv.Itoa(port), "--callback-port")
	release()
	for configured, host := range map[string]string{"": "localhost", "127.0.0.1": "127.0.0.1"} {
		w.launch.OAuth.CallbackHost = configured
		w.must(w.login(Request{}))
		w.same(w.last("authorize", "redirect_uri"), "http://"+host+":"+strconv.Itoa(port)+"/callback")
	}
	w.launch.OAuth.CallbackHost = "0.0.0.0"
	w.fails(w.login(Request{}), fault.Usage, "oauth.callbackHost")

	listeners, err := bind(t.Context(), "localhost", 0)
	w.must(err)
	for _, listener := range listeners {
		w.same(listener.Addr().(*net.TCPAddr).IP.IsLoopback(), true)
		listener.Close()
	}
}

func TestRegistrationIsKeptWhileItServes(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	w.must(w.login(Request{}))
	w.saw(1, "register")

	w.issuer.ForgetClients()
	w.must(w.login(Request{}))
	w.saw(2, "register")

	redirect, _ := url.Parse(w.last("authorize", "redirect_uri"))
	occupy(w, redirect.Port())
	w.must(w.login(Request{}))
	w.saw(3, "register")
}
