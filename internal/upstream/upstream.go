// Package upstream is one server's life: starting it when it is needed, what it is known to offer,
// timeouts, reconnection and its log. Whether it may run at all is decided before it gets here.
package upstream

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/transport"
)

// Status is how the connection stands.
type Status int

// The statuses.
const (
	Idle Status = iota
	Connecting
	Connected
	Failed // State.Err says how, and may be a need to log in
)

// State is a snapshot of one server.
type State struct {
	Status Status
	Since  time.Time // when the status was taken on
	Err    error     // the last failure, until a connection succeeds; a *fault.Error that does not name the server
	Calls  int64
}

// Change is what a watcher is told: the method of a notification, or "" for a new status.
type Change struct{ Method, URI string }

// errStopped is the failure of a request to a server that was shut down, as happens when its entry changes.
var errStopped = errors.New("the server was stopped")

// Upstream is one server as one definition, environment and account see it.
// Its methods may be called from many goroutines.
type Upstream struct {
	spec    Spec
	id      identity
	pool    *Pool
	log     *logFile
	secrets secretSet

	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup
	gone       chan struct{} // closed when life has ended and all its work too
	loaded     sync.Once
	saving     sync.Mutex
	fetching   [mcp.Kinds]chan struct{} // held while a list is fetched

	mu       sync.Mutex
	state    State
	link     *link           // nil unless connected
	attempt  *attempt        // nil unless connecting
	ending   <-chan struct{} // closed once the last link is gone
	lost     string          // why a link that had been called ended, until a caller has been told
	elicits  bool            // someone has been there to answer questions
	known    known
	saved    time.Time // when known was last written to the cache
	watchers map[*func(Change)]struct{}

	subscriptions subscriptions
}

func newUpstream(pool *Pool, spec Spec, id identity) *Upstream {
	u := &Upstream{spec: spec, id: id, pool: pool, gone: make(chan struct{}), watchers: map[*func(Change)]struct{}{}}
	u.secrets.configured = spec.Launch.Secrets
	u.log = &logFile{path: LogPath(spec.CacheDir, spec.Root, spec.Name), secrets: &u.secrets}
	u.life, u.end = context.WithCancel(context.Background())
	for kind := range u.fetching {
		u.fetching[kind] = make(chan struct{}, 1)
	}
	return u
}

// State returns how the server stands now.
func (u *Upstream) State() State {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.state
}

// Process returns the id and the memory of a running local server, and zeros for any other.
func (u *Upstream) Process() (pid int, memory int64) {
	u.mu.Lock()
	l := u.link
	u.mu.Unlock()
	if l != nil {
		if local, ok := l.client.Transport().(*transport.Stdio); ok {
			return local.Process().Pid(), local.Process().Memory()
		}
	}
	return 0, 0
}

// StartAfter holds back a server that has not run yet until its predecessor's process has ended,
// provided that all who hold the predecessor release it within patience.
func (u *Upstream) StartAfter(predecessor *Upstream, patience time.Duration) {
	predecessor.mu.Lock()
	used := predecessor.ending != nil || predecessor.attempt != nil
	predecessor.mu.Unlock()
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.ending != nil || !used {
		return
	}
	ended := make(chan struct{})
	wait := func() {
		defer close(ended)
		select {
		case <-predecessor.life.Done():
			<-predecessor.gone
		case <-time.After(patience):
		case <-u.life.Done():
		}
	}
	if u.spawnLocked(wait) {
		u.ending = ended
	}
}

// Watch calls changed for each change until stop is called. changed must not block or call back.
func (u *Upstream) Watch(changed func(Change)) (stop func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.watchers[&changed] = struct{}{}
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.watchers, &changed)
	}
}

func (u *Upstream) announceLocked(change Change) {
	for changed := range u.watchers {
		(*changed)(change)
	}
}

// setStatusLocked is the only place where the status changes.
func (u *Upstream) setStatusLocked(status Status, err error) {
	u.state.Status, u.state.Since = status, time.Now()
	if status != Connecting || err != nil {
		u.state.Err = err
	}
	u.announceLocked(Change{})
}

// spawnLocked runs work in the background unless the server has been shut down, and reports whether it does.
func (u *Upstream) spawnLocked(work func()) bool {
	if u.life.Err() != nil {
		return false
	}
	u.background.Go(work)
	return true
}

// close returns when the server and all work on its behalf have ended.
func (u *Upstream) close() {
	u.mu.Lock()
	u.end()
	u.mu.Unlock()
	u.background.Wait()
	u.log.close()
	close(u.gone)
}
