package patchbay

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcptest"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// quoting is a server whose every call fails with an error that quotes the request's credentials.
func quoting() http.Handler {
	web := new(mcptest.Web)
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if m, err := jsonrpc.Parse(body); err == nil && m.Method == "tools/call" {
			said := r.Header.Get("Authorization") + " " + r.Header.Get("X-Key")
			out.Header().Set("Content-Type", "application/json")
			_, _ = out.Write(jsonrpc.Response(m.ID, nil, &jsonrpc.Error{Code: 1, Message: said, Data: rawjson.Quote(said)}).Bytes())
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		web.ServeHTTP(out, r)
	})
}

func TestAServersErrorIsMaskedInEveryPart(t *testing.T) {
	issuer := oauthtest.New(oauthtest.Options{})
	t.Cleanup(issuer.Close)
	server := httptest.NewServer(issuer.Protect(quoting()))
	t.Cleanup(server.Close)
	w := newWorld(t, map[string]entry{"s": {"type": "http", "url": server.URL + "/mcp", "headers": entry{"X-Key": "hunter22"}}})
	host := w.open()
	w.login(host, "s")

	_, err := host.Call(w.Context(), "s.counter", nil)
	w.fails(err, ErrFailure, "s: Bearer *** *** (error 1)")
	relayed, _ := errors.AsType[*jsonrpc.Error](err)
	w.equal(relayed, jsonrpc.Error{Code: 1, Message: "Bearer *** ***", Data: rawjson.Quote("Bearer *** ***")})
}

func TestASecretThatIsCutShortIsMasked(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		http.Error(out, "bad key "+r.Header.Get("X-Key"), http.StatusTeapot)
	}))
	t.Cleanup(server.Close)
	w := newWorld(t, map[string]entry{"s": {"type": "http", "url": server.URL, "headers": entry{"X-Key": strings.Repeat("hunter2", 50)}}})
	_, err := w.open().Call(w.Context(), "s.counter", nil)
	w.fails(err, ErrUnreachable, "bad key ***…")
}
