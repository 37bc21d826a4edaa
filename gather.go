package patchbay

import (
	"context"
	"errors"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/text"
	"github.com/patchbay-mcp/patchbay/internal/upstream"
)

const (
	// stragglerPatience is how long a list of all servers waits after the last one to answer,
	// so that a server that hangs does not hold up the rest. It goes on starting in the background.
	stragglerPatience = 5 * time.Second
	// retryFailedAfter is how long a list of all servers leaves one alone that has failed.
	retryFailedAfter = 30 * time.Second
)

// A gathering is the servers that a filter means, with their lists brought up to date as far as could be.
type gathering struct {
	*roster
	chosen      []*member
	unavailable []Unavailable
}

func (h *Host) gather(ctx context.Context, filter Filter, kinds ...mcp.Kind) (gathering, error) {
	r, err := h.current()
	if err != nil {
		return gathering{}, err
	}
	g := gathering{roster: r, chosen: r.members, unavailable: []Unavailable{}}
	var failures map[*member]error
	if filter.Server != "" {
		m, err := r.find(filter.Server)
		if err == nil {
			err = m.refusal()
		}
		if err == nil && !filter.Cached {
			err = m.list(ctx, kinds, h.elicits(ctx))
		}
		if g.chosen = []*member{m}; err != nil {
			return gathering{}, err
		}
	} else if !filter.Cached {
		if failures, err = h.listAll(ctx, r.members, kinds); err != nil {
			return gathering{}, err
		}
	}
	for _, m := range g.chosen {
		standing := m.standing(failures[m])
		usable := standing.Status.Usable()
		if usable && m.hasList(kinds[0]) {
			continue
		}
		if usable {
			standing.Detail, standing.Hint = "it has not listed its "+kinds[0].String()+" yet", "to wait for it, run: "+text.Command("tools", m.Name)
		}
		g.unavailable = append(g.unavailable, standing)
	}
	return g, nil
}

func (m *member) hasList(kind mcp.Kind) bool {
	list, _ := m.upstream.Known(kind)
	return list != nil
}

// list brings the member's lists up to date. Only the first kind is essential.
func (m *member) list(ctx context.Context, kinds []mcp.Kind, elicits bool) error {
	for i, kind := range kinds {
		if _, err := m.upstream.List(ctx, kind, elicits); err != nil && (i == 0 || !errors.Is(err, ErrFailure)) {
			return err
		}
	}
	return nil
}

func (m *member) isCurrent(kinds []mcp.Kind) bool {
	for _, kind := range kinds {
		if _, current := m.upstream.Known(kind); !current {
			return false
		}
	}
	return true
}

type listed struct {
	member *member
	err    error
}

func (h *Host) listAll(ctx context.Context, members []*member, kinds []mcp.Kind) (map[*member]error, error) {
	results := make(chan listed, len(members))
	elicits, awaited, haveAny := h.elicits(ctx), 0, false
	var newest time.Time
	for _, m := range members {
		if m.upstream == nil {
			continue
		}
		if m.isCurrent(kinds) {
			haveAny = true
			continue
		}
		switch state := m.upstream.State(); {
		case state.Err == nil:
			if state.Status != upstream.Connecting {
				state.Since = time.Now()
			}
			if state.Since.After(newest) {
				newest = state.Since
			}
			if h.spawn(func() { results <- listed{m, m.list(h.life, kinds, elicits)} }) {
				awaited++
			}
		case state.Status == upstream.Failed && time.Since(state.Since) > retryFailedAfter:
			h.spawn(func() { _ = m.list(h.life, kinds, elicits) }) // Its status tells how that went.
		}
	}
	return awaitLists(ctx, results, awaited, haveAny, newest)
}

// awaitLists collects failures until all have answered or, once there is anything to show, patience runs out.
func awaitLists(ctx context.Context, results <-chan listed, awaited int, haveAny bool, since time.Time) (map[*member]error, error) {
	failures := map[*member]error{}
	for range awaited {
		var impatient <-chan time.Time
		if haveAny {
			impatient = time.After(stragglerPatience - time.Since(since))
		}
		select {
		case result := <-results:
			failures[result.member], haveAny, since = result.err, haveAny || result.err == nil, time.Now()
		case <-impatient:
			return failures, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return failures, nil
}
