package patchbay

import (
	"cmp"
	"context"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/text"
	"github.com/patchbay-mcp/patchbay/internal/upstream"
)

// A finder picks one tool or prompt from a server's list by the last part of its name.
// It returns nil if there is none, and an error if there is one that may not be used.
type finder[T any] func(m *member, list *upstream.List, name string) (*T, error)

// lookUp finds the one tool or prompt that a full name means. A name that is not in the known lists
// has them fetched again, since the server may have gained it.
func lookUp[T any](ctx context.Context, h *Host, r *roster, kind mcp.Kind, name string, find finder[T]) (*member, *T, error) {
	known := func(m *member) (*upstream.List, error) {
		if list, current := m.upstream.Known(kind); current {
			return list, nil
		}
		return nil, nil
	}
	if m, found, err := lookUpIn(r, name, known, find); found != nil || err != nil && m != nil {
		return m, found, err
	}
	fresh := func(m *member) (*upstream.List, error) { return m.upstream.Refresh(ctx, kind, h.elicits(ctx)) }
	m, found, err := lookUpIn(r, name, fresh, find)
	if found == nil && err == nil {
		err = r.notFound(kind, name)
	}
	return m, found, err
}

// lookUpIn tries each reading of a name. An error that comes with a member is final; one that comes without
// concerns a reading that could not be tried, and counts only if no other fits.
func lookUpIn[T any](r *roster, name string, listOf func(*member) (*upstream.List, error), find finder[T]) (owner *member, found *T, err error) {
	var obstacle error
	for m, rest := range r.readings(name) {
		var list *upstream.List
		unlisted := m.refusal()
		if unlisted == nil {
			list, unlisted = listOf(m)
		}
		if list == nil {
			obstacle = cmp.Or(obstacle, unlisted)
			continue
		}
		switch fit, err := find(m, list, rest); {
		case err != nil:
			return m, nil, err
		case fit != nil && found != nil && m != owner:
			return m, nil, fault.New(fault.Usage, "%q could belong to server %q or to server %q", name, owner.Name, m.Name).
				WithHint("write it as %s%sNAME or %s%sNAME", owner.prefix, separator, m.prefix, separator)
		case fit != nil:
			owner, found = m, fit
		}
	}
	if found != nil {
		return owner, found, nil
	}
	return nil, nil, obstacle
}

// notFound suggests what may have been meant. It never acts on a guess.
func (r *roster) notFound(kind mcp.Kind, name string) error {
	noun := strings.TrimSuffix(kind.String(), "s")
	for m, rest := range r.readings(name) {
		err := fault.New(fault.Usage, "server %q has no %s named %q", m.Name, noun, rest)
		if near := text.Nearest(rest, m.knownNames(kind)); near != "" {
			return err.WithHint("did you mean %s?", text.ShellWord(m.Name+"."+near))
		}
		return err.WithHint("run: %s", text.Command(kind.String(), m.Name))
	}
	bare := strings.TrimPrefix(name, "mcp"+separator)
	if server, _, divides := strings.Cut(strings.Replace(bare, separator, ".", 1), "."); divides {
		return r.plan.Unknown(server)
	}
	err := fault.New(fault.Usage, "%q names no %s: write SERVER.%s", name, noun, strings.ToUpper(noun))
	if m := r.byName[name]; m != nil {
		return err.WithHint("run: %s", text.Command(kind.String(), m.Name))
	}
	for _, m := range r.members {
		for _, known := range m.knownNames(kind) {
			if known == name {
				return err.WithHint("did you mean %s?", text.ShellWord(m.Name+"."+known))
			}
		}
	}
	return err.WithHint("run: patchbay %s", kind)
}

func (m *member) knownNames(kind mcp.Kind) (names []string) {
	if kind == mcp.Tools {
		for _, tool := range m.knownTools().tools { // Not the whole list: a hidden tool is not suggested.
			names = append(names, tool.Name)
		}
		return names
	}
	for _, item := range m.known(kind) {
		names = append(names, item.Name)
	}
	return names
}

// known returns what the server last listed, if it may run.
func (m *member) known(kind mcp.Kind) []mcp.Item {
	if m.upstream != nil {
		if list, _ := m.upstream.Known(kind); list != nil {
			return list.Items
		}
	}
	return nil
}
