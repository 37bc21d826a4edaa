package oauth

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/environ"
)

// tunnel puts the world's server and provider behind a proxy and a private CA, as mcp.example.com and
// login.example.com, and returns the environment that reaches them.
func tunnel(t *testing.T, w *world) environ.Env {
	rename := strings.NewReplacer(w.origin, "https://mcp.example.com", w.issuer.URL, "https://login.example.com")
	inside := map[string]string{"mcp.example.com": w.origin, "login.example.com": w.issuer.URL}
	front := httptest.NewTLSServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			target, _ := url.Parse(inside[r.In.Host])
			r.SetURL(target)
		},
		ModifyResponse: func(r *http.Response) error {
			body, err := io.ReadAll(r.Body)
			r.Body.Close()
			r.Body = io.NopCloser(strings.NewReader(rename.Replace(string(body))))
			r.Header.Del("Content-Length")
			r.Header.Set("WWW-Authenticate", rename.Replace(r.Header.Get("WWW-Authenticate")))
			return err
		},
	})
	t.Cleanup(front.Close)
	proxy := serve(t, func(to http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", front.Listener.Addr().String())
		if err != nil {
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(to).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(near, far) //nolint:errcheck // Either side's end is the tunnel's.
		_, _ = io.Copy(far, near)
	})
	authority := filepath.Join(t.TempDir(), "ca.pem")
	w.must(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))
	return environ.Env{"HTTPS_PROXY=" + proxy, "NODE_EXTRA_CA_CERTS=" + authority}
}
