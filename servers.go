package patchbay

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/text"
	"github.com/patchbay-mcp/patchbay/internal/upstream"
)

// Servers describes every configured server as it stands. It starts and contacts nothing.
func (h *Host) Servers(context.Context) (Listing, error) {
	r, err := h.current()
	if err != nil {
		return Listing{}, err
	}
	return r.listing(r.members, func(*member) error { return nil }), nil
}

// Check is [Host.Servers] for the named servers, or for all, after asking each that may run for its tools.
// They are asked at the same time, and once. A server that fails is no error: its status says so.
func (h *Host) Check(ctx context.Context, names ...string) (Listing, error) {
	r, err := h.current()
	if err != nil {
		return Listing{}, err
	}
	members := r.members
	if len(names) > 0 {
		members = make([]*member, len(names))
	}
	for i, name := range names {
		if members[i], err = r.find(name); err != nil {
			return Listing{}, err
		}
	}
	listing := r.listing(members, func(m *member) error {
		_, err := m.upstream.Check(ctx, h.elicits(ctx))
		return err
	})
	return listing, context.Cause(ctx)
}

func (r *roster) listing(members []*member, check func(*member) error) Listing {
	servers := make([]Server, len(members))
	var all sync.WaitGroup
	for i, m := range members {
		all.Go(func() {
			var failure error
			if m.upstream != nil {
				failure = check(m)
			}
			servers[i] = m.describe(failure)
		})
	}
	all.Wait()
	return Listing{Servers: servers, Problems: append([]Problem{}, r.plan.Problems...)}
}

func (m *member) describe(failure error) Server {
	standing := m.standing(failure)
	server := Server{
		Name: m.Name, Scope: m.Scope, Source: m.Source, Line: m.Line, Type: string(m.Launch.Type), Target: m.Target,
		Status: standing.Status, Detail: standing.Detail, Hint: standing.Hint,
	}
	if m.upstream != nil {
		info := m.upstream.Info()
		server.Instructions, server.Capabilities, server.Tools = info.Instructions, info.Capabilities, m.countTools()
	}
	return server
}

// standing gives the member's status with its reason. failure is that of a request just made, or nil.
func (m *member) standing(failure error) Unavailable {
	if m.upstream == nil {
		return Unavailable{Server: m.Name, Status: verdicts[m.Verdict].status, Detail: m.Reason, Hint: m.Hint}
	}
	state := m.upstream.State()
	if failure == nil && state.Status == upstream.Failed {
		failure = state.Err
	}
	if failure == nil {
		statuses := [...]Status{upstream.Idle: StatusIdle, upstream.Connecting: StatusConnecting, upstream.Connected: StatusConnected}
		return Unavailable{Server: m.Name, Status: statuses[state.Status]}
	}
	cause := fault.From(failure)
	standing := Unavailable{Server: m.Name, Status: StatusFailed, Detail: strings.TrimPrefix(cause.Message, m.Name+": "), Hint: cause.Hint}
	if errors.Is(failure, ErrNeedsAuth) {
		standing.Status = StatusNeedsAuth
	}
	if standing.Hint == "" {
		standing.Hint = "run: " + text.Command("doctor", m.Name)
	}
	return standing
}

// Variables names the environment variables that the servers' entries refer to, as ${NAME}.
// It looks at the files however busy the host is, so every request after it sees every edit before it.
func (h *Host) Variables() []string {
	var names []string
	if r, err := h.currentIf(true); err == nil {
		for _, m := range r.members {
			names = append(names, m.variables()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Env returns [Options.Env] with what "env" in the user's and managed settings adds, as Claude Code would see it.
func (h *Host) Env() []string { return slices.Clone(h.roster.Load().env) }

// Restart ends a server's process or connection, with any calls under way on it, and connects afresh.
func (h *Host) Restart(ctx context.Context, server string) error {
	m, err := h.running(server)
	if err != nil {
		return err
	}
	return m.upstream.Restart(ctx, h.elicits(ctx))
}

// LogPath returns the file that takes a server's stderr and log messages, with secrets masked. It does not
// exist until there is something to log. When it is full it moves to the same path with ".old" added.
func (h *Host) LogPath(server string) (string, error) {
	r, err := h.current()
	if err != nil {
		return "", err
	}
	m, err := r.find(server)
	if err != nil {
		return "", err
	}
	return upstream.LogPath(h.options.CacheDir, r.plan.Root, m.Name), nil
}
