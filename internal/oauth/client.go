// Package oauth is all that lies between a transport and the network: configured headers, the headersHelper,
// and OAuth from discovery to revocation.
package oauth

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/httpclient"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	maxRedirects = 10
	maxDocument  = 1 << 20 // bytes of metadata, of a token reply or of a helper's output
)

// A remote is one remote server as one account sees it.
type remote struct {
	store   Store
	account Account
	launch  config.Launch
	url     *url.URL
	network *httpclient.Transport
	helper  *helper
}

func newRemote(store Store, account Account, launch config.Launch) (*remote, error) {
	address, err := url.Parse(launch.URL)
	if err != nil || address.Host == "" {
		return nil, fault.New(fault.Unreachable, "the url of %s is not valid", account.Server).
			WithHint("run: %s", text.Command("doctor", account.Server))
	}
	for name, value := range launch.Headers {
		if !validHeader(name, value) {
			return nil, fault.New(fault.Unreachable, "the header %q of %s holds a character that HTTP does not allow", name, account.Server)
		}
	}
	if kind := launch.OAuth.GrantType; kind != "" && kind != "authorization_code" && kind != clientCredentials {
		return nil, fault.New(fault.Usage, `the "oauth.grantType" of %s is %q`, account.Server, kind).
			WithHint(`use "authorization_code" or %q`, clientCredentials)
	}
	return &remote{
		store: store, account: account, launch: launch, url: address,
		network: httpclient.New(launch.Env, launch.Dir),
		helper:  newHelper(launch),
	}, nil
}

func validHeader(name, value string) bool {
	return httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
}

// NewClient returns the client for one remote server. It reads nothing and contacts nothing until its first request.
// A final 401 or 403 comes back as an error, and refused is called when the provider refuses the refresh token.
// sending gets the secrets of each request that launch does not hold, so that the caller can mask them in answers.
func NewClient(store Store, account Account, launch config.Launch, refused func(error), sending func([]string)) (*http.Client, error) {
	server, err := newRemote(store, account, launch)
	if err != nil {
		return nil, err
	}
	return &http.Client{
		Transport:     &authorizer{remote: server, tokens: keeper{remote: server, refused: refused}, sending: sending},
		CheckRedirect: checkRedirect,
	}, nil
}

// An authorizer adds credentials to each request, and renews them once if they are rejected.
type authorizer struct {
	*remote
	tokens   keeper
	sending  func(secrets []string)
	admitted atomic.Bool // whether the server has accepted any request
}

// credentials are what one attempt carries.
type credentials struct {
	*headers
	access
}

func (a *authorizer) RoundTrip(r *http.Request) (*http.Response, error) {
	if !httpclient.SameOrigin(r.URL, a.url) {
		return a.sendElsewhere(r)
	}
	// Ending a session is not worth a refresh, whose single-use answer the process may not live to store.
	mayRenew := r.Method != http.MethodDelete
	sent, err := a.credentials(r.Context(), mayRenew)
	if err != nil {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, jsonrpc.Undelivered(err)
	}
	response, refusal, err := a.attempt(r, r.Body, sent)
	// A rejected request did not run: it is safe to send again, and its outcome is not in doubt.
	for renewals := 1; refusal.status != 0 && mayRenew; renewals++ {
		renewed, changed, failure := a.renew(r.Context(), sent, refusal)
		if failure != nil {
			return nil, jsonrpc.Undelivered(failure)
		}
		body, ok := rewind(r)
		if !changed || !ok {
			break
		}
		// A token that was found in the store may have expired there, so its rejection says nothing of the login.
		sent, mayRenew = renewed, renewed.found && renewals == 1
		response, refusal, err = a.attempt(r, body, sent)
	}
	if refusal.status != 0 {
		return nil, jsonrpc.Undelivered(a.explain(r.Context(), sent, refusal))
	}
	return response, err
}

// CloseIdleConnections is what http.Client's method of that name calls.
func (a *authorizer) CloseIdleConnections() { a.network.CloseIdleConnections() }

func (a *authorizer) credentials(ctx context.Context, mayRenew bool) (c credentials, err error) {
	if c.headers, err = a.helper.headers(ctx, nil); err == nil && a.usesOAuth(c.headers) {
		c.token, err = a.tokens.current(ctx, mayRenew)
	}
	return c, err
}

// renew returns the credentials for a second attempt, and whether they are worth one.
func (a *authorizer) renew(ctx context.Context, old credentials, refusal challenge) (c credentials, changed bool, err error) {
	if c.headers, err = a.helper.headers(ctx, old.headers); err != nil {
		return c, false, err
	}
	changed = !c.equal(old.headers)
	if !a.usesOAuth(c.headers) {
		return c, changed, nil
	}
	c.token = old.token
	if refusal.status == http.StatusUnauthorized || a.machine() && (old.token == "" || refusal.lacksScope()) {
		c.access, err = a.tokens.renew(ctx, old.token, refusal)
		changed = changed || c.token != ""
	}
	return c, changed, err
}

// usesOAuth is false where the entry authorizes by itself, for which a stored token is no fall-back.
func (s *remote) usesOAuth(h *headers) bool {
	return s.launch.Type != config.WebSocket && !s.authorizes(h)
}

func (s *remote) authorizes(h *headers) bool {
	_, given := h.values["Authorization"]
	return given || s.url.User != nil
}

// attempt sends r once. If the server rejects it, there is a challenge in place of the response.
func (a *authorizer) attempt(r *http.Request, body io.ReadCloser, c credentials) (*http.Response, challenge, error) {
	r = c.addTo(r, true)
	r.Body = body
	if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	a.sending(c.secrets())
	response, err := a.network.RoundTrip(r)
	switch {
	case err != nil:
		return nil, challenge{}, err
	case rejected(response):
		response.Body.Close()
		return nil, challengeIn(response), nil
	case response.StatusCode >= http.StatusBadRequest:
		scrub(response, c.secrets())
	case response.StatusCode < http.StatusMultipleChoices:
		a.admitted.Store(true)
	}
	return response, challenge{}, nil
}

func rewind(r *http.Request) (body io.ReadCloser, ok bool) {
	if r.GetBody == nil {
		return r.Body, r.Body == nil || r.Body == http.NoBody
	}
	body, err := r.GetBody()
	return body, err == nil
}

// secrets lists the values that are not in the entry.
func (c credentials) secrets() []string {
	if c.token == "" {
		return c.printed
	}
	return append([]string{c.token}, c.printed...)
}

// scrub hides credentials in an error page, since some servers quote the request and the page ends up in messages.
func scrub(response *http.Response, secrets []string) {
	if len(secrets) == 0 {
		return
	}
	start, _ := io.ReadAll(io.LimitReader(response.Body, maxDocument)) // The next read meets the same error.
	response.ContentLength = -1
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewBufferString(config.Mask(string(start), secrets)), response.Body), response.Body}
}

// sendElsewhere follows the server to another origin, with no credentials.
func (a *authorizer) sendElsewhere(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Del("Authorization") // http.Client would keep it for another port or a subdomain.
	response, err := a.network.RoundTrip(r)
	if err == nil && rejected(response) {
		response.Body.Close()
		return nil, moved(r, "which wants credentials, and those never go to another origin")
	}
	return response, err
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Referer") // It would carry the first URL's query, where keys are often put.
	switch last := earlier[len(earlier)-1]; {
	case len(earlier) >= maxRedirects:
		return moved(next, "in what seems to be a loop")
	case last.URL.Scheme == "https" && next.URL.Scheme != "https":
		return moved(next, "which is not encrypted")
	case last.Method != next.Method:
		return moved(next, "in a way that drops the request")
	}
	return nil
}

func moved(to *http.Request, problem string) error {
	return fault.New(fault.Unreachable, "the server redirects to %s, %s", httpclient.Bare(to.URL), problem).
		WithHint(`if the server has moved there, put that address in its entry's "url"`)
}
