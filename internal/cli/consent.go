package cli

import (
	"context"
	"errors"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// withConsent runs a request. If that is refused because one server awaits approval or trust, and there is
// a terminal, it asks once, in place, and after a yes runs the request again.
func (a *app) withConsent(ctx context.Context, request func() error) error {
	refusal := request()
	if !errors.Is(refusal, fault.NotAllowed) || !a.interactive() {
		return refusal
	}
	agreed, err := a.askConsent(ctx, fault.From(refusal).Server)
	if err != nil {
		return err
	}
	if !agreed {
		return refusal
	}
	return request()
}

func (a *app) askConsent(ctx context.Context, name string) (agreed bool, err error) {
	s, err := a.setup()
	if err != nil {
		return false, err
	}
	server := s.Plan.Server(name)
	if server == nil || server.Verdict != resolve.Pending && server.Verdict != resolve.Untrusted {
		return false, nil
	}
	if server.Verdict == resolve.Pending {
		return a.askApproval(ctx, name)
	}
	host, err := a.local(ctx)
	if err != nil {
		return false, err
	}
	a.remark("%s would start in %s, which is not trusted.", text.Line(name), s.Folders.Root)
	a.remark("Trust also lets the folder's settings approve its own servers and run their helpers.")
	if !a.confirm(ctx, "Trust "+s.Folders.Key+"?") {
		return false, nil
	}
	return true, host.Trust(ctx, "", false)
}

func (a *app) confirmReview(ctx context.Context, review patchbay.Review) bool {
	if ctx.Err() != nil {
		return false
	}
	a.remark("%s", review)
	return a.confirm(ctx, "Approve "+text.Line(review.Name)+"?")
}

// askApproval, unlike askConsent, also asks about a server that was rejected.
func (a *app) askApproval(ctx context.Context, server string) (agreed bool, err error) {
	host, err := a.local(ctx)
	if err != nil {
		return false, err
	}
	reviews, err := host.Review(server)
	if err != nil || !a.confirmReview(ctx, reviews[0]) {
		return false, err
	}
	return true, host.Approve(ctx, reviews[0])
}
