package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/upstream"
)

// maxUnused bounds the hosts kept for callers who may come back, and so the servers that a script
// can pile up by changing a variable for each call.
const maxUnused = 32

// hosts keeps a Host for each set of options that callers have come with. They share one pool.
type hosts struct {
	pool *patchbay.Pool

	mu  sync.Mutex
	all []*kept // the least recently used first
}

type kept struct {
	*patchbay.Host
	key     string
	env     environ.Env
	callers int
	left    time.Time
}

func (hs *hosts) acquire(ctx context.Context, options patchbay.Options) (*kept, error) {
	env := environ.Env(options.Env)
	keyed := options
	keyed.Env = upstream.Significant(env)
	key := string(encodeOptions(keyed))

	hs.mu.Lock()
	defer hs.mu.Unlock()
	for _, k := range hs.all {
		if k.key == key && k.expandsAlike(env) {
			k.callers++
			return k, nil
		}
	}
	options.Pool = hs.pool
	host, err := patchbay.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	// A watched host follows its files by itself, so a rejected server stops without waiting for a call.
	go func() {
		for range host.Watch(context.Background()) { //nolint:revive // the events themselves are of no use here
		}
	}()
	hs.all = append(hs.all, &kept{Host: host, key: key, env: env, callers: 1})
	return hs.all[len(hs.all)-1], nil
}

// expandsAlike covers the variables that do not tell callers apart, in case an entry refers to one, such as ${PWD}.
func (k *kept) expandsAlike(env environ.Env) bool {
	return !slices.ContainsFunc(k.Variables(), func(name string) bool {
		ours, weHave := k.env.Lookup(name)
		theirs, theyHave := env.Lookup(name)
		return ours != theirs || weHave != theyHave
	})
}

func (hs *hosts) release(k *kept) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	k.callers, k.left = k.callers-1, time.Now()
	if i := slices.Index(hs.all, k); i >= 0 {
		hs.all = append(slices.Delete(hs.all, i, i+1), k)
	}
}

// sweep closes the hosts that nobody has used for the given time, and reports whether any remain.
func (hs *hosts) sweep(idle time.Duration) (remain bool) {
	var closing sync.WaitGroup
	defer closing.Wait()
	hs.mu.Lock()
	defer hs.mu.Unlock()
	surplus := len(hs.all) - maxUnused
	hs.all = slices.DeleteFunc(hs.all, func(k *kept) bool {
		if k.callers > 0 || time.Since(k.left) < idle && surplus <= 0 {
			return false
		}
		surplus--
		closing.Go(func() { _ = k.Close() })
		return true
	})
	return len(hs.all) > 0
}
