package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/mcptest"
	"github.com/patchbay-mcp/patchbay/internal/oauth"
)

// A flaky server is real and outside the test's bubble. It keeps no idle connection, which would stop the bubble's clock.
type flaky struct {
	mcptest.Web
	url      string
	status   atomic.Int64 // what it answers with while it is down
	requests atomic.Int64
}

func newFlaky(t *testing.T) *flaky {
	f := new(flaky)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		if status := f.status.Load(); status != 0 {
			out.WriteHeader(int(status))
			return
		}
		f.ServeHTTP(out, r)
	}))
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	t.Cleanup(server.Close)
	f.url = server.URL + "/sse"
	return f
}

func (f *flaky) upstream(t *testing.T) *Upstream {
	pool, dir := new(Pool), t.TempDir()
	u := pool.Acquire(Spec{
		Name: "s", Launch: config.Launch{Type: config.SSE, URL: f.url}, Env: NewEnvironment(nil),
		CacheDir: dir, Store: oauth.Store{Dir: dir}, Account: oauth.Account{Server: "s", URL: f.url},
	})
	t.Cleanup(func() { pool.Release(u) })
	return u
}

func near(got, want time.Duration) bool { return (got - want).Abs() <= want/10 }

func TestFirstConnectionIsRetriedOnlyAfterPassingErrors(t *testing.T) {
	for status, tries := range map[int64]int64{503: 4, 500: 4, 404: 1, 429: 1, 401: 1, 403: 1} {
		f := newFlaky(t)
		f.status.Store(status)
		synctest.Test(t, func(t *testing.T) {
			u, began := f.upstream(t), time.Now()
			_, err := u.Connect(t.Context(), false)
			if took := time.Since(began); err == nil || f.requests.Load() != tries || took > 2*time.Second || (took > 0) != (tries > 1) {
				t.Errorf("after %d: %d tries in %s, %v", status, f.requests.Load(), took, err)
			}
			if _, err := u.Check(t.Context(), false); err == nil || f.requests.Load() != tries+1 {
				t.Errorf("after %d: a check made %d tries, %v", status, f.requests.Load()-tries, err)
			}
		})
	}
}

func TestDroppedServerIsSoughtFiveTimesAndThenByTheNextCall(t *testing.T) {
	for status, want := range map[int64][]time.Duration{503: {1, 2, 4, 8, 16}, 401: {1}} {
		f := newFlaky(t)
		drop := make(chan struct{})
		go func() {
			<-drop
			f.status.Store(status)
			f.ForgetSessions()
		}()
		synctest.Test(t, func(t *testing.T) {
			u := f.upstream(t)
			if _, err := u.Connect(t.Context(), false); err != nil {
				t.Fatal(err)
			}
			var waits []time.Duration
			last := time.Now()
			stop := u.Watch(func(Change) {
				if u.state.Status == Connecting {
					waits, last = append(waits, time.Since(last)), time.Now()
				}
			})
			close(drop)
			time.Sleep(time.Hour)
			stop()
			for i, wait := range waits {
				if len(waits) != len(want) || !near(wait, want[i]*time.Second) {
					t.Fatalf("after %d: waited %v, want %v seconds", status, waits, want)
				}
			}
			if state := u.State(); waits == nil || state.Status != Failed || errors.Is(state.Err, fault.NeedsAuth) != (status == 401) {
				t.Errorf("after %d: %+v", status, state)
			}
			f.status.Store(0)
			if _, err := u.Do(context.Background(), mcp.Request{Method: "ping"}, nil); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestRequestThatARestartKeptFromLeavingSaysSo(t *testing.T) {
	u := newFlaky(t).upstream(t)
	err := u.onLink(t.Context(), opening{}, func(*link) error {
		return errors.Join(u.Restart(t.Context(), false), jsonrpc.Undelivered(context.Canceled))
	})
	if err == nil || err.Error() != "the server was restarted" || errors.Is(err, errUncertain) {
		t.Errorf("got %v", err)
	}
}

func TestLogMasksASecretHoweverItIsSplit(t *testing.T) {
	const secret = "correct-horse-battery"
	for _, filler := range []int{0, maxLogLine - 10, 3 * maxLogLine} {
		for cut := range len(secret) {
			log := &logFile{path: filepath.Join(t.TempDir(), "log"), secrets: &secretSet{configured: []string{secret}}}
			fmt.Fprint(log, strings.Repeat(".", filler), secret[:cut])
			fmt.Fprint(log, secret[cut:], "!")
			tail := log.tail()
			log.close()
			written, err := os.ReadFile(log.path)
			if err != nil || strings.Trim(string(written), ".\n") != "***!" || !strings.HasSuffix(tail, "***!") {
				t.Fatalf("filler %d, cut %d: %q, tail %q, %v", filler, cut, strings.Trim(string(written), ".\n"), tail, err)
			}
		}
	}
}

func TestOldCacheFilesArePruned(t *testing.T) {
	dir := t.TempDir()
	for name, age := range map[string]time.Duration{"old": keepFor + time.Hour, "new": keepFor - time.Hour} {
		path, then := filepath.Join(dir, "logs", name), time.Now().Add(-age)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600), os.Chtimes(path, then, then)); err != nil {
			t.Fatal(err)
		}
	}
	prune(dir)
	if left, _ := filepath.Glob(filepath.Join(dir, "logs", "*")); len(left) != 1 || filepath.Base(left[0]) != "new" {
		t.Errorf("left %q", left)
	}
}
