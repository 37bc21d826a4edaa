package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/httpclient"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// providerTimeout bounds each request for metadata, a registration or a token.
const providerTimeout = 30 * time.Second

// permit checks an address that a server or its provider named. Nothing that they name may be reached
// in the clear, and only a server on this machine may point at plain HTTP on it.
func (s *remote) permit(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http":
		return nil, fault.New(fault.Failure, "%s names %q for its login, which is no web address", s.account.Server, quote(address, nil))
	case u.Scheme == "http" && (!loopback(u) || !loopback(s.url)):
		return nil, fault.New(fault.Failure, "%s names %s for its login, which is not encrypted", s.account.Server, httpclient.Bare(u)).
			WithHint(`set the entry's "oauth.authServerMetadataUrl" to the provider's https metadata`)
	}
	return u, nil
}

func loopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return err == nil && address.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}

// gated sends a provider's requests. Those to the server's own origin carry the entry's headers,
// which a gateway in front of both may demand.
type gated struct{ *remote }

func (g gated) RoundTrip(r *http.Request) (*http.Response, error) {
	if httpclient.SameOrigin(r.URL, g.url) {
		h, err := g.helper.headers(r.Context(), nil)
		if err != nil {
			return nil, err
		}
		r = h.addTo(r, false)
	}
	return g.network.RoundTrip(r)
}

// A reply is a provider's whole answer.
type reply struct {
	from   string // the endpoint, fit to be shown
	status int
	body   []byte
}

// ask sends one request to a provider. An answer that says to try later is an error, like no answer.
func (s *remote) ask(ctx context.Context, method, address string, header http.Header, body string) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return reply{}, fault.New(fault.Failure, "%q is no web address", quote(address, s.launch.Secrets))
	}
	request.Header = header
	request.Close = true // A refresh can outlast the client, and then nothing would close its connection.
	header.Set("Accept", "application/json")
	answer := reply{from: quote(httpclient.Bare(request.URL), s.launch.Secrets)}
	response, err := (&http.Client{Transport: gated{s}, CheckRedirect: s.checkProviderRedirect}).Do(request)
	if err == nil {
		defer response.Body.Close()
		answer.status = response.StatusCode
		answer.body, err = io.ReadAll(io.LimitReader(response.Body, maxDocument+1))
	}
	switch {
	case err != nil:
		return answer, unreachable(answer.from, err)
	case answer.status >= 500 || answer.status == http.StatusTooManyRequests || answer.status == http.StatusRequestTimeout:
		return answer, fault.New(fault.Unreachable, "%s answered HTTP %d", answer.from, answer.status).WithHint("try again later")
	case len(answer.body) > maxDocument:
		return answer, fault.New(fault.Failure, "the answer of %s is past the limit of 1 MiB", answer.from)
	}
	return answer, nil
}

// unreachable describes a failed request without the full URL that http.Client puts in its errors.
func unreachable(what string, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return fault.New(fault.Unreachable, "cannot reach %s: %w", what, err)
}

func (s *remote) checkProviderRedirect(next *http.Request, earlier []*http.Request) error {
	first := earlier[0]
	switch sameOrigin := httpclient.SameOrigin(first.URL, next.URL); {
	case len(earlier) >= maxRedirects:
		return errors.New("it redirects in a loop")
	case sameOrigin && first.Method == next.Method:
		return nil
	case first.Method != http.MethodGet: // The body holds codes, tokens and secrets.
		return fmt.Errorf("it redirects to %s, where credentials do not follow", httpclient.Bare(next.URL))
	}
	_, err := s.permit(next.URL.String())
	return err
}

// fields reads an answer as JSON or, as GitHub sends it, as a form.
func (r reply) fields() url.Values {
	if rawjson.Kind(r.body) != '{' {
		form, _ := url.ParseQuery(strings.TrimSpace(string(r.body)))
		return form
	}
	fields := url.Values{}
	for name, value := range rawjson.Members(r.body) {
		switch rawjson.Kind(value) {
		case '"':
			fields.Set(name, rawjson.String(value))
		case '0':
			fields.Set(name, string(value))
		}
	}
	return fields
}

// A providerError is a provider's considered no, which asking again would not change.
type providerError struct{ code, message string }

func (e *providerError) Error() string { return e.message }

// grantIsDead recognises invalid_grant, also as GitHub and Slack spell it.
func (e *providerError) grantIsDead() bool {
	return slices.Contains([]string{"invalid_grant", "bad_refresh_token", "invalid_refresh_token"}, e.code)
}

// failure describes an answer that lacks what was asked for. Slack and GitHub send errors with status 200,
// so the body decides; one with no OAuth error in it is more likely a proxy's than the provider's.
func (r reply) failure(lacking string, secrets []string) error {
	fields := r.fields()
	code := fields.Get("error")
	said := quote(strings.TrimSuffix(code+": "+fields.Get("error_description"), ": "), secrets)
	passing := []string{"server_error", "temporarily_unavailable", "slow_down", "internal_error", "ratelimited", "service_unavailable"}
	switch {
	case slices.Contains(passing, code):
		return fault.New(fault.Unreachable, "%s answered %s", r.from, said).WithHint("try again later")
	case code == "" && r.status != http.StatusBadRequest && r.status != http.StatusUnauthorized:
		return fault.New(fault.Unreachable, "%s answered HTTP %d with no %s", r.from, r.status, lacking)
	}
	return &providerError{code: code, message: r.from + " answered " + cmp.Or(said, fmt.Sprintf("HTTP %d", r.status))}
}

// advise adds the setting that fixes a provider's refusal.
func (s *remote) advise(err error) error {
	refusal, ok := errors.AsType[*providerError](err)
	if !ok {
		return err
	}
	failure := s.needsLogin("the login to %s failed: %w", s.account.Server, err)
	switch {
	case refusal.code == "invalid_scope":
		return failure.WithHint(`name the scopes in the entry's "oauth.scopes"`)
	case refusal.code == "invalid_target" || refusal.code == "invalid_resource" || strings.Contains(refusal.message, "AADSTS9010010"):
		return failure.WithHint(`set the entry's "oauth.resource" to what the provider expects, or to "" to leave it out`)
	case slices.Contains([]string{"invalid_client", "unauthorized_client", "incorrect_client_credentials", "bad_client_secret"}, refusal.code):
		return failure.WithHint(`check the entry's "oauth.clientId"; to give its secret, run: %s`, s.loginCommand("--client-secret"))
	}
	return failure
}
