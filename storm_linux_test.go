package patchbay

import (
	"context"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/mcptest"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

// Each server is named for its transport.
var stormServers = []string{"stdio", "http", "sse", "ws"}

// A storm is the soak's servers, and the faults that it can bring on them.
type storm struct {
	*world
	issuer  *oauthtest.Issuer
	remotes []*fragile
	faults  atomic.Int64
	outages atomic.Int64 // how many more refreshes the provider will fail

	editing sync.Mutex
	entries map[string]entry
}

func newStorm(t *testing.T) *storm {
	s := &storm{world: newWorld(t, nil), issuer: oauthtest.New(oauthtest.Options{}), entries: map[string]entry{"stdio": testServer()}}
	t.Cleanup(s.issuer.Close)
	s.issuer.Intercept("refresh_token", func(out http.ResponseWriter, _ *http.Request) {
		if s.outages.Add(-1) >= 0 {
			out.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	for _, at := range [][3]string{{"http", "http://", "/mcp"}, {"sse", "http://", "/sse"}, {"ws", "ws://", "/ws"}} {
		remote := new(fragile)
		remote.web.Journal = filepath.Join(s.Dir, "journal")
		server := httptest.NewUnstartedServer(&remote.web)
		if at[0] != "ws" {
			server.Config.Handler = s.issuer.Protect(&remote.web)
		}
		remote.Listener, server.Listener = server.Listener, remote
		server.Start()
		t.Cleanup(server.Close)
		s.remotes, s.entries[at[0]] = append(s.remotes, remote), entry{"type": at[0], "url": at[1] + remote.Addr().String() + at[2]}
	}
	s.configure(s.entries)
	return s
}

func (s *storm) strike(ctx context.Context, dice *rand.Rand, host *Host) {
	s.faults.Add(1)
	server, remote := stormServers[dice.IntN(len(stormServers))], s.remotes[dice.IntN(len(s.remotes))]
	switch dice.IntN(8) {
	case 0:
		_, _ = host.Call(ctx, "stdio.crash", nil)
	case 1: // A remote server dies, and may be slow to return.
		remote.refusals.Store(dice.Int64N(2))
		remote.cut()
		remote.web.ForgetSessions()
	case 2:
		remote.cut()
	case 3:
		remote.web.ForgetSessions()
	case 4:
		s.outages.Store(dice.Int64N(4) / 3)
		s.issuer.Expire()
	case 5:
		s.rewrite(server, dice.IntN(1000))
	case 6:
		_ = host.Restart(ctx, server)
	case 7: // A caller gives up.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		_, _ = host.Call(WithCaller(ctx, Caller{Progress: func(Progress) { cancel() }}), server+".hang", nil)
	}
}

func (s *storm) rewrite(server string, edition int) {
	s.editing.Lock()
	defer s.editing.Unlock()
	if server == "stdio" {
		s.entries[server] = testServer("-instructions", strconv.Itoa(edition))
	} else {
		s.entries[server]["headers"] = entry{"X-Edition": strconv.Itoa(edition)}
	}
	s.configure(s.entries)
}

// calm ends the faults and leaves each host with one fresh connection to each server, with no new login.
func (s *storm) calm(hosts []*Host) {
	s.outages.Store(0)
	for _, remote := range s.remotes {
		remote.refusals.Store(0)
	}
	for _, host := range hosts {
		for _, server := range stormServers {
			_ = host.Restart(s.Context(), server) // It may join an attempt that the last fault has doomed.
			s.must(host.Restart(s.Context(), server))
			s.equal(s.call(host, server+".echo", `{"text":"calm"}`), "calm")
		}
	}
}

// A fragile is a remote server whose connections can be cut, WebSockets included.
type fragile struct {
	net.Listener
	web      mcptest.Web
	open     sync.Map     // a set of connections
	refusals atomic.Int64 // how many more it will close at once
}

type fragileConn struct {
	net.Conn
	open *sync.Map
}

func (c *fragileConn) Close() error {
	c.open.Delete(c)
	return c.Conn.Close()
}

func (f *fragile) Accept() (net.Conn, error) {
	accepted, err := f.Listener.Accept()
	if err != nil {
		return nil, err
	}
	conn := &fragileConn{accepted, &f.open}
	if f.open.Store(conn, nil); f.refusals.Add(-1) >= 0 {
		conn.Close()
	}
	return conn, nil
}

func (f *fragile) cut() {
	for conn := range f.open.Range {
		conn.(*fragileConn).Close()
	}
}
