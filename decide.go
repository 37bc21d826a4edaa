package patchbay

import (
	"context"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/setup"
)

// Review returns what the named servers of the project would run. With no names it covers all that await approval.
func (h *Host) Review(names ...string) ([]Review, error) {
	s, err := h.options.setup()
	if err != nil {
		return nil, err
	}
	reviews := []Review{}
	for _, name := range names {
		c, err := s.ProjectEntry(name)
		if err != nil {
			return nil, err
		}
		reviews = append(reviews, newReview(c))
	}
	for _, c := range s.ProjectEntries() {
		if len(names) == 0 && c.Verdict == resolve.Pending {
			reviews = append(reviews, newReview(c))
		}
	}
	return reviews, nil
}

// Approve lets a project's servers start for as long as their entries stay as reviewed. It lifts the user's own
// rejections, and approves none if one has changed since its review.
func (h *Host) Approve(ctx context.Context, reviews ...Review) error {
	digests := map[string]string{}
	for _, review := range reviews {
		digests[review.Name] = review.Digest
	}
	return h.decide(func(s *setup.Setup) error { return s.Approve(ctx, digests) })
}

// Reject stops a project's server from starting, in Claude Code too. An edit of the entry does not undo it.
func (h *Host) Reject(ctx context.Context, name string) error {
	return h.decide(func(s *setup.Setup) error { return s.Reject(ctx, name) })
}

// Disable switches a server of any scope off for this project, in Claude Code too.
func (h *Host) Disable(ctx context.Context, name string) error {
	return h.decide(func(s *setup.Setup) error { return s.Disable(ctx, name) })
}

// Enable undoes Disable.
func (h *Host) Enable(ctx context.Context, name string) error {
	return h.decide(func(s *setup.Setup) error { return s.Enable(ctx, name) })
}

// ResetProjectChoices forgets the user's approvals and rejections for this project. Those in the user's,
// the administrator's and the repository's shared settings stay in force.
func (h *Host) ResetProjectChoices(ctx context.Context) error {
	return h.decide(func(s *setup.Setup) error { return s.Reset(ctx) })
}

// Trust lets the user's servers start in the project of dir, and lets its settings approve its own.
// An empty dir means the Host's. With recursive, every project below dir is trusted too.
// Claude Code's own record of trust is left alone.
func (h *Host) Trust(ctx context.Context, dir string, recursive bool) error {
	defer h.takeEffect()
	return setup.Trust(ctx, h.options.StateDir, config.Within(h.options.Dir, dir), recursive)
}

// RevokeTrust undoes Trust. A folder that Claude Code trusts stays trusted.
func (h *Host) RevokeTrust(ctx context.Context, dir string) error {
	defer h.takeEffect()
	return setup.RevokeTrust(ctx, h.options.StateDir, config.Within(h.options.Dir, dir))
}

// decide records a decision against the files as they are now, and puts it into effect.
func (h *Host) decide(record func(*setup.Setup) error) error {
	s, err := h.options.setup()
	if err != nil {
		return err
	}
	defer h.takeEffect()
	return record(s)
}

// takeEffect puts a decision into effect at once. Files that have become unreadable fail the next request, not the decision.
func (h *Host) takeEffect() { _ = h.reload() }
