package oauth

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

// A world is a provider, a server at /mcp that it protects and that echoes what is posted, and an empty store.
type world struct {
	*testing.T
	issuer  *oauthtest.Issuer
	routes  *http.ServeMux // add to it to override a path of the server
	origin  string
	store   Store
	account Account
	launch  config.Launch

	page     string // where the last login's browser ended
	refusals atomic.Int32
}

func newWorld(t *testing.T, options oauthtest.Options) *world {
	w := &world{T: t, issuer: oauthtest.New(options), routes: http.NewServeMux(), store: Store{Dir: t.TempDir()}}
	t.Cleanup(w.issuer.Close)
	w.routes.Handle("/", w.issuer.Protect(http.HandlerFunc(echo)))
	w.origin = serve(t, w.routes.ServeHTTP)
	w.at(w.origin + "/mcp")
	return w
}

func loggedIn(t *testing.T, options oauthtest.Options) *world {
	w := newWorld(t, options)
	w.must(w.login(Request{}))
	return w
}

func (w *world) at(address string) {
	w.launch.Type, w.launch.URL, w.account = config.HTTP, address, Account{Server: "docs", URL: address}
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func echo(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }

// answer makes a handler that gives a fixed reply. header holds names and values in turn.
func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Add(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// describe serves resource metadata that names the world's issuer, with more members.
func (w *world) describe(path, members string) {
	w.routes.Handle(path, answer(200, `{"authorization_servers": ["`+w.issuer.URL+`"], `+members+`}`))
}

// login plays the browser too, unless the request shows the address itself.
func (w *world) login(request Request) error {
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	var pages chan string
	if request.Show == nil {
		request.Show = func(address string) {
			pages = make(chan string, 1)
			go func() {
				page, _ := oauthtest.Browse(address)
				pages <- page
				if !strings.Contains(page, "ogged in to") { // A person would give up.
					cancel()
				}
			}()
		}
	}
	_, err := Login(ctx, w.store, w.account, w.launch, request)
	if pages != nil {
		w.page = <-pages
	}
	return err
}

// client stands for one process: it shares only the store with any other.
func (w *world) client() *http.Client {
	client, err := NewClient(w.store, w.account, w.launch, func(error) { w.refusals.Add(1) }, func([]string) {})
	w.must(err)
	w.Cleanup(client.CloseIdleConnections)
	return client
}

func (w *world) post(client *http.Client, address string) (string, error) {
	response, err := client.Post(address, "application/json", strings.NewReader("hello"))
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return "", wrapped.Err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// call succeeds only if the server got the whole request.
func (w *world) call(client *http.Client) error {
	body, err := w.post(client, w.launch.URL)
	if err == nil && body != "hello" {
		return errors.New("the server answered: " + body)
	}
	return err
}

func (w *world) stored() secrets {
	r, err := w.store.load(w.Context(), w.account)
	w.must(errors.Join(err, r.locked))
	return r.Secrets
}

// last returns a parameter of the latest request of a kind.
func (w *world) last(kind, name string) string {
	w.Helper()
	seen := w.issuer.Seen(kind)
	if len(seen) == 0 {
		w.Fatalf("the provider saw no %s", kind)
	}
	return seen[len(seen)-1].Get(name)
}

func (w *world) saw(count int, kind string) {
	w.Helper()
	if seen := w.issuer.Seen(kind); len(seen) != count {
		w.Fatalf("the provider saw %d of %s, want %d", len(seen), kind, count)
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) same(got, want any) {
	w.Helper()
	if got != want {
		w.Fatalf("got %#v, want %#v", got, want)
	}
}

// fails checks an error's kind, that its message and hint hold the words, and that they hold no secret.
func (w *world) fails(err error, kind fault.Kind, words ...string) {
	w.Helper()
	if err == nil {
		w.Fatalf("got no error, want %s", kind)
	}
	failure := fault.From(err)
	said := failure.Message + "\n" + failure.Hint
	if failure.Kind != kind || strings.Contains(said, oauthtest.Marker) || strings.Contains(said, oauthtest.ClientSecret) {
		w.Fatalf("got %s: %s\nwant %s, and no secret", failure.Kind, said, kind)
	}
	for _, word := range words {
		if !strings.Contains(said, word) {
			w.Fatalf("want %q in: %s", word, said)
		}
	}
}
