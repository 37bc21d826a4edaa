package patchbay

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/upstream"
)

// Host is the servers of one project. Its methods may be called from many goroutines.
type Host struct {
	options Options
	pool    *upstream.Pool

	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup

	loading  sync.Mutex
	roster   atomic.Pointer[roster]
	looks    allowance
	catalog  atomic.Pointer[catalog]
	watchers sync.Map // a set of mailboxes
}

// Open reads the configuration and starts nothing. A bad file or entry is not an error here:
// it is among the problems that [Host.Servers] reports. ctx bounds only Open.
func Open(ctx context.Context, options Options) (*Host, error) {
	for name, dir := range map[string]string{
		"Dir": options.Dir, "Home": options.Home, "ManagedDir": options.ManagedDir,
		"StateDir": options.StateDir, "CacheDir": options.CacheDir,
	} {
		if !filepath.IsAbs(dir) {
			return nil, fault.New(fault.Usage, "Options.%s is %q, not an absolute path", name, dir).
				WithHint("start from patchbay.ProcessOptions()")
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	h := &Host{options: options, pool: new(upstream.Pool)}
	if options.Pool != nil {
		h.pool = &options.Pool.servers
	}
	h.life, h.end = context.WithCancel(context.Background())
	if err := h.reload(); err != nil {
		h.end()
		return nil, err
	}
	return h, nil
}

// Close ends the servers that no other Host shares, and returns when their whole process trees are gone.
func (h *Host) Close() error {
	h.loading.Lock()
	if h.life.Err() == nil {
		h.end()
		h.dismiss(h.roster.Load(), &roster{})
	}
	h.loading.Unlock()
	h.background.Wait()
	return nil
}

var errClosed = fault.New(fault.Failure, "the host is closed")

// current returns the servers as the files have them now.
func (h *Host) current() (*roster, error) { return h.currentIf(h.looks.take()) }

// currentIf looks at the files only if it is told to, or they are known to have changed.
func (h *Host) currentIf(look bool) (*roster, error) {
	if h.life.Err() != nil {
		return nil, errClosed
	}
	r := h.roster.Load()
	if r.outdated.Load() || look && r.stamps.Changed() {
		r.outdated.Store(true) // So that nobody goes on with it for want of an allowance.
		return h.replace(r)
	}
	return r, nil
}

// reload reads the files again whether or not they seem to have changed.
func (h *Host) reload() error {
	_, err := h.replace(nil)
	return err
}

// replace loads a new roster, unless another goroutine has just replaced the outdated one.
func (h *Host) replace(outdated *roster) (*roster, error) {
	h.loading.Lock()
	defer h.loading.Unlock()
	old := h.roster.Load()
	switch {
	case h.life.Err() != nil:
		return nil, errClosed
	case outdated != nil && old != outdated && !old.stamps.Changed():
		return old, nil
	}
	loaded, err := load(&h.options)
	if err != nil {
		return nil, err
	}
	r := h.enrol(loaded)
	if old != nil {
		h.dismiss(old, r)
	}
	h.roster.Store(r)
	h.announce(Event{Kind: EventConfig})
	return r, nil
}

// spawn runs work in the background, and reports whether it does: it does not once the host is closed.
func (h *Host) spawn(work func()) bool {
	h.loading.Lock()
	defer h.loading.Unlock()
	if h.life.Err() != nil {
		return false
	}
	h.background.Go(work)
	return true
}

// member finds a server by name, whether or not it may run.
func (h *Host) member(name string) (*member, error) {
	r, err := h.current()
	if err != nil {
		return nil, err
	}
	return r.find(name)
}

// running finds a server that is allowed to run.
func (h *Host) running(name string) (*member, error) {
	m, err := h.member(name)
	if err != nil {
		return nil, err
	}
	return m, m.refusal()
}

func (h *Host) caller(ctx context.Context) *Caller {
	if caller := CallerFrom(ctx); caller != nil {
		return caller
	}
	return &h.options.Caller
}

func (h *Host) elicits(ctx context.Context) bool {
	return h.options.Caller.Elicit != nil || h.caller(ctx).Elicit != nil
}
