// Package httpclient reaches the network as an environment says to: through its proxy, and trusting its extra CAs.
package httpclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/version"
)

// idleConnections is how many callers at once can each find an open connection.
const idleConnections = 64

const idleTimeout = 90 * time.Second

// Transport is an http.RoundTripper with no time limits: a request ends when its context does.
type Transport struct {
	inner *http.Transport
	// trust loads the extra CAs before the first request, so that a server that is never contacted costs nothing.
	trust    func() error
	closings atomic.Int64
}

// New returns a transport that follows env's HTTPS_PROXY, HTTP_PROXY, NO_PROXY and NODE_EXTRA_CA_CERTS.
// A relative path in the last starts from dir.
func New(env environ.Env, dir string) *Transport {
	setting := func(name string) string { return cmp.Or(env.Get(strings.ToLower(name)), env.Get(name)) }
	proxyFor := (&httpproxy.Config{
		HTTPProxy: setting("HTTP_PROXY"), HTTPSProxy: setting("HTTPS_PROXY"), NoProxy: setting("NO_PROXY"),
	}).ProxyFunc()

	t := &Transport{inner: &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) },
		TLSClientConfig:     &tls.Config{},
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     idleTimeout,

		OnProxyConnectResponse: checkTunnel,
	}}
	t.trust = sync.OnceValue(func() (err error) {
		t.inner.TLSClientConfig.RootCAs, err = roots(env.Get(extraCAs), dir)
		return err
	})
	return t
}

// RoundTrip sends one request. A failure that a setting would fix names that setting.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	// As in Node, a bad CA file does not stop a request that has no need of it.
	badCAs := t.trust()
	if r.Header.Get("User-Agent") == "" {
		r = r.Clone(r.Context())
		r.Header.Set("User-Agent", "patchbay/"+version.String())
	}
	closings := t.closings.Load()
	response, err := t.inner.RoundTrip(r)
	if t.closings.Load() != closings { // In looking for a connection, this request may have undone the closing.
		t.inner.CloseIdleConnections()
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		if badCAs != nil {
			return nil, fault.New(fault.Unreachable, "%w, and %w", err, badCAs)
		}
		return nil, fault.New(fault.Unreachable, "%w", err).
			WithHint("if %s uses a private CA, set %s to a PEM file that holds it", r.URL.Host, extraCAs)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		return nil, fault.New(fault.Unreachable, "%w", err).WithHint("%s", proxyHint(r.URL))
	}
	return response, err
}

// CloseIdleConnections is what http.Client's method of that name calls. It also covers the requests under way.
func (t *Transport) CloseIdleConnections() {
	t.closings.Add(1)
	t.inner.CloseIdleConnections()
}

// checkTunnel says that a refusal is the proxy's, which net/http reports as a bare "Forbidden".
func checkTunnel(_ context.Context, _ *url.URL, request *http.Request, response *http.Response) error {
	if response.StatusCode == http.StatusOK {
		return nil
	}
	return fault.New(fault.Unreachable, "the proxy answered HTTP %d", response.StatusCode).
		WithHint("%s", proxyHint(&url.URL{Scheme: "https", Host: request.Host}))
}

func proxyHint(target *url.URL) string {
	return "check " + strings.ToUpper(target.Scheme) + "_PROXY, or add " + target.Hostname() + " to NO_PROXY"
}

// SameOrigin reports whether two URLs share scheme, host and port. A WebSocket's origin is that of its handshake.
func SameOrigin(a, b *url.URL) bool {
	return secure(a) == secure(b) && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

func secure(u *url.URL) bool { return u.Scheme == "https" || u.Scheme == "wss" }

func port(u *url.URL) string {
	if secure(u) {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// Bare returns u without the parts in which secrets travel: user, query and fragment.
func Bare(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}
