package patchbay

import (
	"cmp"
	"slices"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/upstream"
)

// Pool lets Hosts share servers. Two share one only if project, entry, account and environment all agree.
// A server ends when the last Host that has it is closed.
type Pool struct{ servers upstream.Pool }

// NewPool returns a pool whose servers stop after going unused for idle, or never if that is zero.
func NewPool(idle time.Duration) *Pool {
	return &Pool{upstream.Pool{Shared: true, IdleAfter: idle}}
}

// Running is a server that is connected.
type Running struct {
	Name    string    `json:"name"`
	Project string    `json:"project"`
	Type    string    `json:"type"`
	PID     int       `json:"pid,omitzero"`    // of a local server
	Memory  int64     `json:"memory,omitzero"` // bytes, in its whole process tree
	Since   time.Time `json:"since"`
	Calls   int64     `json:"calls"`
}

// Running lists the pool's connected servers by project and name.
func (p *Pool) Running() []Running {
	running := []Running{}
	for _, u := range p.servers.All() {
		if state, spec := u.State(), u.Spec(); state.Status == upstream.Connected {
			server := Running{Name: spec.Name, Project: spec.Root, Type: string(spec.Launch.Type), Since: state.Since, Calls: state.Calls}
			server.PID, server.Memory = u.Process()
			running = append(running, server)
		}
	}
	slices.SortFunc(running, func(a, b Running) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Name, b.Name), a.Since.Compare(b.Since))
	})
	return running
}
