package patchbay

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcptest"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

func (w *world) login(host *Host, server string) {
	w.Helper()
	browsed := make(chan error, 1)
	_, err := host.Login(w.Context(), server, LoginOptions{Show: func(address string) {
		go func() {
			_, err := oauthtest.Browse(address)
			browsed <- err
		}()
	}})
	w.must(err)
	w.must(<-browsed)
}

// eachLogin runs a test on a host that has logged in to the server "s", and called it.
func eachLogin(t *testing.T, test func(w *world, host *Host, issuer *oauthtest.Issuer)) {
	for kind, path := range map[string]string{"http": "/mcp", "sse": "/sse"} {
		t.Run(kind, func(t *testing.T) {
			issuer := oauthtest.New(oauthtest.Options{})
			t.Cleanup(issuer.Close)
			server := httptest.NewServer(issuer.Protect(new(mcptest.Web)))
			t.Cleanup(server.Close)
			w := newWorld(t, map[string]entry{"s": {"type": kind, "url": server.URL + path}})
			host := w.open()
			w.login(host, "s")
			w.equal(w.call(host, "s.counter", ""), "count 1")
			test(w, host, issuer)
		})
	}
}

func (w *world) status(host *Host) Status {
	w.Helper()
	listing, err := host.Servers(w.Context())
	w.must(err)
	return listing.Servers[0].Status
}

func TestRefusedRefreshReachesWatchers(t *testing.T) {
	eachLogin(t, func(w *world, host *Host, issuer *oauthtest.Issuer) {
		events := host.Watch(w.Context())
		issuer.Revoke()
		_, err := host.Call(w.Context(), "s.counter", nil)
		w.fails(err, ErrNeedsAuth, "s: the login cannot be renewed", "patchbay login s")
		for (<-events).Kind != EventStatus {
			continue
		}
		w.equal(w.status(host), StatusNeedsAuth)
		w.equal(len(issuer.Seen("refresh_token")), 1)

		w.login(w.open(), "s")
		w.equal(w.call(host, "s.counter", ""), "count 2")
	})
}

func TestProviderThatIsDownCostsNeitherLoginNorSession(t *testing.T) {
	eachLogin(t, func(w *world, host *Host, issuer *oauthtest.Issuer) {
		issuer.Expire()
		issuer.Intercept("refresh_token", func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(http.StatusBadGateway) })
		_, err := host.Call(w.Context(), "s.counter", nil)
		w.fails(err, ErrUnreachable, "s: no new token could be had", "HTTP 502", "try again later")
		w.equal(w.status(host), StatusConnected)

		issuer.Intercept("refresh_token", nil)
		w.equal(w.call(host, "s.counter", ""), "count 2")
	})
}

func TestRejectedHeaderIsNotTriedAgain(t *testing.T) {
	var withdrawn atomic.Bool
	var rejections atomic.Int64
	w, _ := remoteWorld(t, "sse", "/sse", func(out http.ResponseWriter, _ *http.Request, _ *jsonrpc.Message) bool {
		if withdrawn.Load() {
			rejections.Add(1)
			out.WriteHeader(http.StatusUnauthorized)
		}
		return withdrawn.Load()
	})
	listing, err := w.open().Servers(t.Context())
	w.must(err)
	w.configure(map[string]entry{"s": {"type": "sse", "url": listing.Servers[0].Target, "headers": entry{"Authorization": "Bearer key"}}})
	host := w.open()
	w.call(host, "s.counter", "")
	withdrawn.Store(true)
	_, err = host.Call(t.Context(), "s.counter", nil)
	w.fails(err, ErrUnreachable, "s: the server rejected the Authorization header")
	w.equal(rejections.Load(), 1)
	w.equal(w.status(host), StatusFailed)
}
