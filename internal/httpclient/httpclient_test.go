package httpclient

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// get returns "" if the request succeeds, and else its error's message and hint.
func get(env environ.Env, dir, address string) string {
	transport := New(env, dir)
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return err.Error() + "\n" + fault.From(err).Hint
	}
	response.Body.Close()
	return ""
}

func TestPrivateCA(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	clean := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	dir := t.TempDir()
	for name, content := range map[string]string{
		"clean": clean, "marked": "\ufeff" + clean, "joined": "# first\n\ufeff" + clean, "wide": wide, "der": string(server.Certificate().Raw),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for file, want := range map[string]string{
		"clean": "", "marked": "", "joined": "", "wide": "",
		"": "set NODE_EXTRA_CA_CERTS", "der": "openssl x509", "missing": "NODE_EXTRA_CA_CERTS cannot be read",
	} {
		if got := get(environ.Env{extraCAs + "=" + file}, dir, server.URL); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", file, got, want)
		}
	}
}

func TestProxySettings(t *testing.T) {
	env := environ.Env{"HTTPS_PROXY=secure.test:1", "HTTP_PROXY=http://loser.test", "http_proxy=http://plain.test", "NO_PROXY=.corp.test, 10.0.0.0/8"}
	for address, want := range map[string]string{
		"https://mcp.test": "secure.test:1", "http://mcp.test": "plain.test",
		"https://mcp.corp.test": "", "https://10.1.2.3": "", "https://localhost:1": "",
	} {
		got := ""
		if proxy, _ := New(env, "").inner.Proxy(httptest.NewRequest(http.MethodGet, address, nil)); proxy != nil {
			got = proxy.Host
		}
		if got != want {
			t.Errorf("%s goes through %q, want %q", address, got, want)
		}
	}
}

func TestProxyFailuresNameTheSetting(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) }))
	env := environ.Env{"HTTPS_PROXY=" + strings.Replace(proxy.URL, "//", "//ada:hunter2@", 1)}
	refused := get(env, "", "https://mcp.test")
	proxy.Close()
	for want, got := range map[string]string{"HTTP 407": refused, "proxyconnect": get(env, "", "https://mcp.test")} {
		if !strings.Contains(got, want) || !strings.Contains(got, "HTTPS_PROXY, or add mcp.test to NO_PROXY") || strings.Contains(got, "hunter2") {
			t.Errorf("want %q and the settings in: %s", want, got)
		}
	}
}

func TestSameOrigin(t *testing.T) {
	server, _ := url.Parse("https://mcp.test/a")
	for address, want := range map[string]bool{
		"https://MCP.test:443/b": true, "wss://mcp.test": true,
		"http://mcp.test:443": false, "https://mcp.test:8443": false, "https://a.mcp.test": false, "https://mcp.test@other.test": false,
	} {
		if other, _ := url.Parse(address); SameOrigin(server, other) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}
