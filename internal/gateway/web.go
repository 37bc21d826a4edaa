package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/mcpserver"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
)

// TokenVariable sets the bearer token in place of the stored one.
const TokenVariable = "PATCHBAY_TOKEN"

const (
	shortestToken = 16
	endpointPath  = "/mcp"
)

// Token returns what a client has to send over HTTP. It is made on first use and then kept,
// so that a client's configuration outlasts a restart.
func Token(ctx context.Context, env environ.Env, stateDir string) (token string, err error) {
	if token = strings.TrimSpace(env.Get(TokenVariable)); len(token) >= shortestToken {
		return token, nil
	} else if token != "" {
		return "", fault.New(fault.Usage, "%s has fewer than %d characters", TokenVariable, shortestToken).
			WithHint("unset it to have a token made")
	}
	store := safefile.Store[string]{Path: filepath.Join(stateDir, "gateway-token.json"), Version: 1}
	err = store.Update(ctx, func(stored *string) error {
		*stored = cmp.Or(*stored, rand.Text())
		token = *stored
		return nil
	})
	return token, err
}

// Web is the socket on which a gateway serves HTTP.
type Web struct {
	listener net.Listener
	hosts    []string
}

// Listen opens an address. One without a host is on loopback. hosts are further names to answer to.
func Listen(address string, hosts []string) (*Web, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fault.New(fault.Usage, "--http %s: %w", address, err).WithHint("give a free port, or HOST:PORT; port 0 picks one")
	}
	return &Web{listener, append(hosts, host)}, nil
}

// URL is what a client connects to.
func (w *Web) URL() string { return "http://" + w.listener.Addr().String() + endpointPath }

// IsLoopback reports whether only this machine can connect.
func (w *Web) IsLoopback() bool { return w.listener.Addr().(*net.TCPAddr).IP.IsLoopback() }

// Serve answers those who have the token, until ctx ends.
func (w *Web) Serve(ctx context.Context, server *mcpserver.Server, token string) error {
	endpoint := server.Endpoint(ctx)
	route := func(out http.ResponseWriter, r *http.Request) {
		if strings.TrimSuffix(r.URL.Path, "/") == endpointPath {
			endpoint.ServeHTTP(out, r)
		} else {
			http.Error(out, "MCP is served at "+endpointPath, http.StatusNotFound)
		}
	}
	web := &http.Server{
		Handler:           mcpserver.Guard{Next: http.HandlerFunc(route), Token: token, Hosts: w.hosts},
		ReadHeaderTimeout: 30 * time.Second,
	}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	if err := web.Serve(w.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
