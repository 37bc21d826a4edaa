package patchbay

import (
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauth"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/upstream"
)

// A roster is one reading of the files, with each verdict joined to the server that it is about.
type roster struct {
	*configuration
	members  []*member
	byName   map[string]*member
	byPrefix map[string]*member
	outdated atomic.Bool
}

type member struct {
	*resolve.Server
	prefix   string             // of its tools' IDs
	upstream *upstream.Upstream // nil unless it is allowed to run, so that nothing can start it by mistake
	unwatch  func()

	tools   atomic.Pointer[toolTable]
	tabling sync.Mutex // so that callers who come together make one table
}

func (h *Host) enrol(loaded *configuration) *roster {
	// A login or a logout changes which connection and which cached lists a server has.
	loaded.stamps.Watch(filepath.Join(h.options.StateDir, "credentials"))
	r := &roster{configuration: loaded, byName: map[string]*member{}, byPrefix: map[string]*member{}}
	env := upstream.NewEnvironment(loaded.env)
	var names []string
	for _, server := range loaded.plan.Servers {
		names = append(names, server.Name)
	}
	for i, prefix := range serverPrefixes(names) {
		m := &member{Server: &loaded.plan.Servers[i], prefix: prefix}
		r.members, r.byName[m.Name], r.byPrefix[prefix] = append(r.members, m), m, m
		if m.Verdict != resolve.Allowed {
			continue
		}
		m.upstream = h.pool.Acquire(upstream.Spec{
			Name: m.Name, Root: loaded.plan.Root, Launch: m.Launch, Env: env, CacheDir: h.options.CacheDir,
			Variables: m.variables(), Store: h.credentials(), Account: oauth.AccountOf(m.Definition),
		})
		m.unwatch = m.upstream.Watch(func(change upstream.Change) { h.announce(eventOf(m.Name, change)) })
	}
	return r
}

func (m *member) variables() (names []string) {
	for _, variable := range m.Definition.Variables {
		names = append(names, variable.Name)
	}
	return names
}

func (h *Host) credentials() oauth.Store {
	return oauth.Store{Dir: h.options.StateDir, Keychain: h.options.Keychain}
}

// dismiss lets go of a roster's servers. Those that its successor holds too run on undisturbed.
func (h *Host) dismiss(old, successor *roster) {
	for _, m := range old.members {
		if m.upstream == nil {
			continue
		}
		m.unwatch()
		if next := successor.byName[m.Name]; next != nil && next.upstream != nil && next.upstream != m.upstream {
			// Other hosts in the pool hold the old one until they too have looked at the files.
			next.upstream.StartAfter(m.upstream, 4*pollEvery)
		}
		h.background.Go(func() { h.pool.Release(m.upstream) })
	}
}

func (r *roster) find(name string) (*member, error) {
	if m := r.byName[name]; m != nil {
		return m, nil
	}
	if m := r.byPrefix[name]; m != nil {
		return m, nil
	}
	return nil, r.plan.Unknown(name)
}

var verdicts = [...]struct {
	status Status
	words  string
}{
	resolve.Pending:       {StatusPending, "is not approved"},
	resolve.Rejected:      {StatusRejected, "was rejected"},
	resolve.Blocked:       {StatusBlocked, "is blocked"},
	resolve.Disabled:      {StatusDisabled, "is disabled"},
	resolve.Untrusted:     {StatusUntrusted, "may not start here"},
	resolve.NotConfigured: {StatusNotConfigured, "is not configured"},
	resolve.Allowed:       {StatusIdle, ""},
}

// refusal returns why the server may not run, or nil.
func (m *member) refusal() error {
	if m.upstream != nil {
		return nil
	}
	err := fault.New(fault.NotAllowed, "server %q %s: %s", m.Name, verdicts[m.Verdict].words, m.Reason).WithHint("%s", m.Hint)
	if err.Server = m.Name; m.Verdict == resolve.NotConfigured {
		err.Kind = fault.Unreachable
	}
	return err
}

// A configuration is the verdict on every server, good until one of the files behind it changes.
// Unlike a setup, it does not hold on to the user's file, which may be many megabytes.
type configuration struct {
	plan   *resolve.Plan
	env    environ.Env // with what the settings add
	stamps config.Stamps
}

func load(o *Options) (*configuration, error) {
	s, err := o.setup()
	if err != nil {
		return nil, err
	}
	return &configuration{plan: s.Plan, env: s.Env, stamps: s.Stamps}, nil
}
