package oauth

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

func listHeaders(w http.ResponseWriter, r *http.Request) { _ = r.Header.Write(w) }

func TestAuthorizationHeaderWinsOverAStoredToken(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	w.launch.Headers = map[string]string{"Authorization": "Bearer " + oauthtest.Marker}
	w.fails(w.call(w.client()), fault.Unreachable, "rejected the Authorization header", `"headers"`)
	w.fails(w.login(Request{}), fault.Usage, "Authorization header")
	w.saw(0, "refresh_token")
	w.saw(1, "authorize")
}

func TestWebSocketTakesHeadersOnly(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	w.launch.Type = config.WebSocket
	w.fails(w.call(w.client()), fault.NeedsAuth, "headersHelper")
}

func TestNoCredentialGoesToAnotherOrigin(t *testing.T) {
	other := serve(t, listHeaders)
	for _, authorization := range []map[string]string{{}, {"Authorization": "Bearer " + oauthtest.Marker}} {
		w := loggedIn(t, oauthtest.Options{})
		w.launch.Headers = authorization
		w.launch.Headers["X-Key"] = oauthtest.Marker
		w.routes.Handle("/away", answer(307, "", "Location", other))
		for _, address := range []string{w.origin + "/away?key=" + oauthtest.Marker, other} {
			got, err := w.post(w.client(), address)
			w.must(err)
			if !strings.Contains(got, "User-Agent: patchbay/") || strings.Contains(got, oauthtest.Marker) {
				t.Errorf("the other origin got:\n%s", got)
			}
		}
	}
}

func TestRedirects(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	guarded := serve(t, answer(401, ""))
	w.routes.Handle("/near", answer(308, "", "Location", "/mcp"))
	got, err := w.post(w.client(), w.origin+"/near")
	w.must(err)
	w.same(got, "hello")
	for words, reply := range map[string]http.HandlerFunc{
		"wants credentials": answer(307, "", "Location", guarded+"?key="+oauthtest.Marker),
		"drops the request": answer(302, "", "Location", "/sign-in"),
		"loop":              answer(307, "", "Location", "?again"),
	} {
		w.routes.Handle("/"+words[:4], reply)
		_, err := w.post(w.client(), w.origin+"/"+words[:4])
		w.fails(err, fault.Unreachable, words, `"url"`)
	}
	from, to := httptest.NewRequest(http.MethodPost, "https://mcp.test/", nil), httptest.NewRequest(http.MethodPost, "http://mcp.test/", nil)
	w.fails(checkRedirect(to, []*http.Request{from}), fault.Unreachable, "not encrypted")
}

func TestErrorPageThatQuotesTheTokenIsMasked(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	w.routes.HandleFunc("/mcp", func(to http.ResponseWriter, r *http.Request) {
		to.WriteHeader(http.StatusInternalServerError)
		listHeaders(to, r)
	})
	got, err := w.post(w.client(), w.launch.URL)
	w.must(err)
	w.same(strings.Contains(got, "Authorization: Bearer ") && !strings.Contains(got, oauthtest.Marker), true)
}

func TestEntryCannotBreakTheProtocolsHeaders(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.routes.HandleFunc("/mcp", listHeaders)
	w.launch.Headers = map[string]string{"Content-Type": "text/plain", "User-Agent": "mine"}
	got, err := w.post(w.client(), w.launch.URL)
	w.must(err)
	w.same(strings.Contains(got, "Content-Type: application/json") && strings.Contains(got, "User-Agent: mine"), true)

	w.launch.Headers = map[string]string{"X-Key": oauthtest.Marker + "\r\nX-More: 1"}
	_, err = NewClient(w.store, w.account, w.launch, nil, nil)
	w.fails(err, fault.Unreachable, "X-Key")
}

// The names are known only to the proxy, so any request that passes it by fails.
func TestEveryRequestTakesTheProxy(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.launch.Env = tunnel(t, w)
	w.at("https://mcp.example.com/mcp")
	w.must(w.login(Request{Show: func(address string) {
		go oauthtest.Browse(strings.Replace(address, "https://login.example.com", w.issuer.URL, 1)) //nolint:errcheck // The login tells.
	}}))
	w.issuer.Expire()
	w.must(w.call(w.client()))
	farewell, err := Logout(t.Context(), w.store, w.account, w.launch)
	w.must(err)
	w.same(farewell.Revoked, true)
	w.saw(1, "register")
	w.saw(1, "refresh_token")
}

func withHelper(t *testing.T, command string) (w *world, runs func() int) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
	w = newWorld(t, oauthtest.Options{})
	dir := t.TempDir()
	w.launch.Helper = &config.Helper{Command: "echo >>runs; " + command, Dir: dir, Env: environ.Env{"PATH=/usr/bin:/bin", "WHO=ada"}}
	return w, func() int {
		marks, _ := os.ReadFile(filepath.Join(dir, "runs"))
		return len(marks)
	}
}

func TestHelperOverridesHeadersWhateverTheirCase(t *testing.T) {
	w, runs := withHelper(t, `echo "{\"x-both\": \"$WHO\"}"`)
	w.launch.Headers = map[string]string{"X-Both": "static", "X-Kept": "static"}
	w.routes.HandleFunc("/mcp", func(to http.ResponseWriter, r *http.Request) { fmt.Fprint(to, r.Header["X-Both"], r.Header["X-Kept"]) })
	client := w.client()
	w.same(runs(), 0)
	for range 2 {
		got, err := w.post(client, w.launch.URL)
		w.must(err)
		w.same(got, "[ada] [static]")
	}
	w.same(runs(), 1)
}

func TestHelperRunsAgainOnceOnRejection(t *testing.T) {
	w, runs := withHelper(t, `echo "{\"Authorization\": \"Bearer `+oauthtest.Marker+`$(($(wc -l <runs)))\"}"`)
	w.routes.HandleFunc("/mcp", func(to http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.Header.Get("Authorization"), "-2") {
			to.WriteHeader(http.StatusForbidden)
		}
		echo(to, r)
	})
	client := w.client()
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if err := w.call(client); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	w.same(runs(), 2)

	w.fails(w.call(w.client()), fault.Unreachable, "Authorization", "headersHelper")
	w.same(runs(), 4)
}

func TestFailedHelperLeavesTheStaticHeaders(t *testing.T) {
	for command, words := range map[string]string{
		`echo '{"X-Kept": "lost"}'; echo ` + oauthtest.Marker + ` >&2; exit 3`: "exit status 3",
		"echo " + oauthtest.Marker: "JSON object",
		`echo '{"X-Kept": 1}'`:     "JSON object of strings",
		`echo '{"X Kept": "a"}'`:   "HTTP does not allow",
		"exec yes":                 "1 MiB",
	} {
		w, _ := withHelper(t, command)
		w.launch.Headers = map[string]string{"X-Kept": "static"}
		w.routes.HandleFunc("/open", listHeaders)
		got, err := w.post(w.client(), w.origin+"/open")
		w.must(err)
		w.same(strings.Contains(got, "X-Kept: static"), true)
		w.fails(w.call(w.client()), fault.NeedsAuth, "headersHelper failed", words)
	}
}

func TestHelperThatHangs(t *testing.T) {
	w, _ := withHelper(t, "exec tail -f /dev/null")
	hanging := newHelper(w.launch)
	hanging.timeout = time.Millisecond
	got, err := hanging.headers(context.Background(), nil)
	w.must(err)
	w.fails(got.failure, fault.Failure, "took more than")
}
