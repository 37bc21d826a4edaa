package upstream

import (
	"context"
	"errors"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
)

// uncalledIdle is how long a server stays up that was started only to list what it has.
const uncalledIdle = time.Minute

// A link is one connection. Once retired it takes no new requests, and it is closed when those under way
// are done: over HTTP each of them may yet be answered, or turn out not to have been delivered.
type link struct {
	client  *mcp.Client
	drained chan struct{} // closed when it is retired and has no users
	abandon func()        // has it closed without waiting for that
	closed  chan struct{}

	// Guarded by Upstream.mu.
	users    int
	lastUsed time.Time
	called   bool // a tool has run on it, so it may hold state
	retired  bool
}

// adoptLocked makes a fresh connection the current one, and watches over it until it is closed.
func (u *Upstream) adoptLocked(client *mcp.Client) *link {
	l := &link{client: client, drained: make(chan struct{}), closed: make(chan struct{}), lastUsed: time.Now()}
	wanted, abandon := context.WithCancel(u.life)
	u.link, u.ending, l.abandon = l, l.closed, abandon
	u.setStatusLocked(Connected, nil)
	u.background.Go(func() { // The attempt that calls this is itself background work, so close is still waiting.
		defer abandon()
		u.tend(l)
		select {
		case <-l.drained:
		case <-wanted.Done():
		}
		client.Close()
		close(l.closed)
	})
	return l
}

// tend returns when the link has been retired, and retires it if it is lost, idle or no longer wanted.
func (u *Upstream) tend(l *link) {
	for wait := u.idleLimit(false); wait > 0; wait = u.retireIfIdle(l) {
		select {
		case <-l.drained:
			return
		case <-l.client.Done():
			u.drop(l, l.client.Err())
			return
		case <-u.life.Done():
			u.mu.Lock()
			defer u.mu.Unlock()
			u.retireLocked(l, nil, "")
			return
		case <-time.After(wait):
		}
	}
}

func (u *Upstream) idleLimit(called bool) time.Duration {
	switch limit := u.pool.IdleAfter; {
	case called && limit == 0:
		return 100 * 365 * 24 * time.Hour
	case called || limit > 0 && limit < uncalledIdle:
		return limit
	}
	return uncalledIdle
}

// retireIfIdle returns how long to wait before looking again, or nothing if it has retired the link.
func (u *Upstream) retireIfIdle(l *link) time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	limit := u.idleLimit(l.called)
	if l.users > 0 || u.subscriptions.held.Load() > 0 {
		return limit
	}
	if left := limit - time.Since(l.lastUsed); left > 0 {
		return left
	}
	u.retireLocked(l, nil, "it had been idle")
	return 0
}

// retireLocked reports whether the link was still in service. why is for the next caller, if state is lost by it.
func (u *Upstream) retireLocked(l *link, failure error, why string) bool {
	if l.retired {
		return false
	}
	l.retired, u.link = true, nil
	if l.users == 0 {
		close(l.drained)
	}
	if l.called && (u.spec.Launch.Type == config.Stdio || l.client.Info.Protocol != mcp.Modern) {
		u.lost = why
	}
	if failure != nil {
		u.setStatusLocked(Failed, failure)
	} else {
		u.setStatusLocked(Idle, nil)
	}
	return true
}

// drop retires a link that has failed. A remote server is then sought again in the background;
// a local one waits for its next call.
func (u *Upstream) drop(l *link, cause error) {
	failure := u.explain(cause)
	u.mu.Lock()
	dropped := u.retireLocked(l, failure, u.secrets.mask(cause.Error()))
	if dropped && u.spec.Launch.Type != config.Stdio && !unauthorized(cause) {
		u.spawnLocked(u.reconnect)
	}
	u.mu.Unlock()
	if dropped {
		u.log.note("%s", cause)
	}
}

// refused is called when the provider turns down the refresh token, so that watchers can offer a login at once.
func (u *Upstream) refused(cause error) {
	u.mu.Lock()
	l := u.link
	u.mu.Unlock()
	if l != nil {
		u.drop(l, cause)
	}
}

// use returns the current link, connecting if there is none. The caller must release it.
func (u *Upstream) use(ctx context.Context, how opening) (*link, error) {
	for {
		u.mu.Lock()
		l := u.link
		if l != nil && l.client.Err() == nil {
			l.users++
			u.mu.Unlock()
			return l, nil
		}
		if l != nil {
			u.mu.Unlock()
			u.drop(l, l.client.Err())
			continue
		}
		a := u.attemptLocked(how)
		u.mu.Unlock()
		if err := a.wait(ctx); err != nil {
			return nil, err
		}
		if err := a.link.client.Err(); err != nil { // Starting it again for this caller could go on for ever.
			return nil, u.explain(jsonrpc.Undelivered(err))
		}
	}
}

func (u *Upstream) release(l *link) {
	u.mu.Lock()
	defer u.mu.Unlock()
	l.lastUsed = time.Now()
	if l.users--; l.users == 0 && l.retired {
		close(l.drained)
	}
}

// Restart ends the connection, with any requests that are under way on it, and makes a new one.
func (u *Upstream) Restart(ctx context.Context, elicits bool) error {
	u.mu.Lock()
	l := u.link
	if l != nil {
		u.retireLocked(l, nil, "")
	}
	u.lost = ""
	u.mu.Unlock()
	if l != nil {
		l.client.Abort(errors.New("the server was restarted"))
		l.abandon()
	}
	l, err := u.use(ctx, opening{elicits: elicits})
	if err != nil {
		return u.named(err)
	}
	u.release(l)
	return nil
}
