package oauth

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

func TestManyCallersShareOneRefresh(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	clients := []*http.Client{w.client(), w.client(), w.client(), w.client(), w.client()}
	for round := range 4 {
		w.issuer.Expire()
		var callers sync.WaitGroup
		for i := range 20 {
			callers.Go(func() {
				if err := w.call(clients[i%len(clients)]); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		w.saw(round+1, "refresh_token")
	}
}

func TestTokenIsRefreshedBeforeItExpires(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{Lifetime: 1e-9})
	before := w.stored().Grant.AccessToken
	w.must(w.call(w.client()))
	w.saw(1, "refresh_token")
	w.same(w.stored().Grant.AccessToken == before, false)

	// A provider that is down does not spoil a token that the server still takes.
	w.issuer.Intercept("refresh_token", answer(503, ""))
	client := w.client()
	w.must(w.call(client))
	w.must(w.call(client))
	w.saw(2, "refresh_token")
}

func TestRefreshWithoutRotationKeepsTheOldToken(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{NoRotation: true})
	for range 2 {
		w.issuer.Expire()
		w.must(w.call(w.client()))
	}
	w.saw(2, "refresh_token")
}

func TestRepliesAsForms(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{FormReplies: true})
	w.issuer.Expire()
	w.must(w.call(w.client()))
	w.issuer.Revoke()
	w.fails(w.call(w.client()), fault.NeedsAuth, "invalid_grant")
}

func TestFailedRefresh(t *testing.T) {
	quoting := func(to http.ResponseWriter, r *http.Request) {
		answer(400, `{"error": "invalid_grant", "error_description": "bad: `+r.Form.Get("refresh_token")+`"}`)(to, r)
	}
	for name, test := range map[string]struct {
		reply http.HandlerFunc
		kind  fault.Kind
		kept  bool
	}{
		"invalid_grant":       {quoting, fault.NeedsAuth, false},
		"from Slack":          {answer(200, `{"ok": false, "error": "invalid_refresh_token"}`), fault.NeedsAuth, false},
		"from GitHub":         {answer(200, `error=bad_refresh_token`), fault.NeedsAuth, false},
		"invalid_client":      {answer(401, `{"error": "invalid_client"}`), fault.NeedsAuth, true},
		"a 5xx":               {answer(500, `{"error": "invalid_grant"}`), fault.Unreachable, true},
		"too many requests":   {answer(429, ""), fault.Unreachable, true},
		"Slack is unwell":     {answer(200, `{"ok": false, "error": "internal_error"}`), fault.Unreachable, true},
		"an empty token":      {answer(200, `{"access_token": "", "refresh_token": "new"}`), fault.Unreachable, true},
		"a captive portal":    {answer(200, "<html>Sign in to the Wi-Fi"), fault.Unreachable, true},
		"a broken connection": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, fault.Unreachable, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := loggedIn(t, oauthtest.Options{})
			before, client := w.stored(), w.client()
			w.issuer.Expire()
			w.issuer.Intercept("refresh_token", test.reply)
			w.fails(w.call(client), test.kind)
			w.same(w.refusals.Load() == 1, test.kind == fault.NeedsAuth)
			w.same(w.stored() == before, test.kept)

			w.issuer.Intercept("refresh_token", nil)
			w.same(w.call(client) == nil, test.kept)
		})
	}
}

func TestEmptyTokenIsNeverStored(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.issuer.Intercept("authorization_code", answer(200, `{"ok": false, "error": "bad_client_secret"}`))
	w.fails(w.login(Request{}), fault.NeedsAuth, "bad_client_secret", "--client-secret")
	w.same(w.stored(), secrets{})
}

func TestStaleProcessLeavesANewerLoginAlone(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	stale := w.client()
	w.must(w.call(stale))
	w.issuer.Revoke()
	w.must(w.login(Request{}))
	newer := w.stored()
	w.must(w.call(stale))
	w.same(w.stored(), newer)
}

func TestTokenThatExpiredInTheStoreIsRefreshed(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	idle := w.client()
	w.must(w.call(idle))
	w.issuer.Expire()
	w.must(w.call(w.client()))
	w.issuer.Expire()
	w.must(w.call(idle))
	w.saw(2, "refresh_token")
}

func TestEndingASessionSpendsNoRefreshToken(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{Lifetime: 1e-9})
	w.issuer.Expire()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodDelete, w.launch.URL, nil)
	_, err := w.client().Do(request) //nolint:bodyclose // It fails.
	w.fails(err, fault.NeedsAuth)
	w.saw(0, "refresh_token")
}

func TestRefreshLeavesNoConnectionOpen(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	closing := make(chan bool, 1)
	w.issuer.Intercept("refresh_token", func(_ http.ResponseWriter, r *http.Request) { closing <- r.Close })
	w.issuer.Expire()
	w.must(w.call(w.client()))
	w.same(<-closing, true)
}

func TestOnlyOneRetry(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	attempts := make(chan string, 8)
	w.routes.HandleFunc("/mcp", func(to http.ResponseWriter, r *http.Request) {
		attempts <- r.Header.Get("Authorization")
		answer(401, "", "WWW-Authenticate", `Bearer error_description="not `+r.Header.Get("Authorization")+`"`)(to, r)
	})
	w.fails(w.call(w.client()), fault.NeedsAuth, "no longer accepts", "not Bearer ")
	w.same(len(attempts), 2)
	w.saw(1, "refresh_token")
}

func TestCancelledCallStillStoresTheRotatedToken(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	before := w.stored()
	w.issuer.Expire()
	ctx, cancel := context.WithCancel(t.Context())
	w.issuer.Intercept("refresh_token", func(http.ResponseWriter, *http.Request) { cancel() })
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, w.launch.URL, nil)
	_, err := w.client().Do(request) //nolint:bodyclose // It fails.
	w.same(errors.Is(err, context.Canceled), true)
	w.must(w.call(w.client()))
	w.same(w.stored() == before, false)
	w.saw(1, "refresh_token")
}

func TestRefreshTokenFollowsNoRedirectToAnotherOrigin(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other origin got the request") })
	w.issuer.Expire()
	w.issuer.Intercept("refresh_token", answer(307, "", "Location", other))
	w.fails(w.call(w.client()), fault.Unreachable, "redirects to "+other)
}
