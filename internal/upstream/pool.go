package upstream

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/safefile"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Pool hands the same Upstream to all who ask for the same server. The zero value is ready for use.
type Pool struct {
	Shared    bool          // it serves callers that come and go
	IdleAfter time.Duration // how long a server that has been called may go unused; zero is for ever

	mu     sync.Mutex
	leases map[identity]*lease
}

type lease struct {
	upstream *Upstream
	holders  int
}

// Acquire returns the server that spec describes, and starts nothing. Each Acquire needs a Release.
func (p *Pool) Acquire(spec Spec) *Upstream {
	id := spec.identity()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.leases == nil {
		p.leases = map[identity]*lease{}
	}
	if p.leases[id] == nil {
		p.leases[id] = &lease{upstream: newUpstream(p, spec, id)}
	}
	p.leases[id].holders++
	return p.leases[id].upstream
}

// Release gives a server back. The last to do so shuts it down, and waits for it to end.
func (p *Pool) Release(u *Upstream) {
	p.mu.Lock()
	held := p.leases[u.id]
	held.holders--
	last := held.holders == 0
	if last {
		delete(p.leases, u.id)
	}
	p.mu.Unlock()
	if last {
		u.close()
	}
}

// All returns the servers that are held, running or not.
func (p *Pool) All() []*Upstream {
	p.mu.Lock()
	defer p.mu.Unlock()
	var all []*Upstream
	for _, held := range p.leases {
		all = append(all, held.upstream)
	}
	return all
}

// Spec returns what the server was made from.
func (u *Upstream) Spec() *Spec { return &u.spec }

// introduce returns what the first caller of a new process should know if an earlier command used another.
func (p *Pool) introduce(u *Upstream) string {
	if !p.Shared {
		return ""
	}
	// On disk, since the earlier process may have ended with an earlier pool.
	marker := filepath.Join(u.spec.CacheDir, "called", digest([]string{u.spec.Root, u.spec.Name}))
	before, err := os.ReadFile(marker)
	_ = safefile.WriteCache(marker, []byte(u.id.definition+" "+u.id.environment)) // It costs only a remark if it fails.
	definition, environment, _ := strings.Cut(string(before), " ")
	if environment == u.id.environment && definition != u.id.definition {
		return u.spec.Name + " was started again because its definition changed; any state it held is gone"
	}
	if names := p.setsApart(u); names != nil {
		return fmt.Sprintf("%s runs as a separate instance here, because the environment differs in %s",
			u.spec.Name, text.Cut(strings.Join(names, ", "), 200))
	}
	if err != nil {
		return ""
	}
	return u.spec.Name + " had stopped and was started again; any state it held is gone"
}

// setsApart names the variables that keep u from sharing a process that is in use, the nearest if there are several.
func (p *Pool) setsApart(u *Upstream) (fewest []string) {
	for _, other := range p.All() {
		state := other.State()
		if other.spec.Name != u.spec.Name || other.spec.Root != u.spec.Root || state.Status != Connected || state.Calls == 0 {
			continue
		}
		if names := u.spec.Env.differences(other.spec.Env); names != nil && (fewest == nil || len(names) < len(fewest)) {
			fewest = names
		}
	}
	return fewest
}
