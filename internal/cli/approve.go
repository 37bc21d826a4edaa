package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupDecide, (*app).approveCommand) }

func (a *app) approveCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "approve [NAME...]",
		Short: "Show what a project's server would run, and let it start",
		Long: `Show what a server of .mcp.json would run, and let it start. The approval covers the entry as it is now:
after an edit you are asked again. With no name, ask about each server that awaits approval.`,
		ValidArgsFunction: a.completeConfigured(func(s *resolve.Server) bool { return s.Verdict == resolve.Pending || s.Verdict == resolve.Rejected }),
		RunE: func(cmd *cobra.Command, names []string) error {
			if all && len(names) > 0 {
				return fault.New(fault.Usage, "give names or --all, not both")
			}
			return a.approve(cmd.Context(), names, !all && len(names) == 0)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "approve every server that awaits approval")
	return cmd
}

func (a *app) approve(ctx context.Context, names []string, askEach bool) error {
	host, err := a.local(ctx)
	if err != nil {
		return err
	}
	reviews, err := host.Review(names...)
	if err != nil {
		return err
	}
	if len(reviews) == 0 {
		a.done("No server awaits approval")
	} else if askEach && a.interactive() {
		reviews = slices.DeleteFunc(reviews, func(review patchbay.Review) bool { return !a.confirmReview(ctx, review) })
	} else if a.printReviews(reviews); askEach {
		return fault.New(fault.Usage, "nothing was approved: there is no terminal on which to ask about %s", text.Count(len(reviews), "server")).
			WithHint("ask the user to run: patchbay approve NAME, or patchbay approve --all")
	}
	if len(reviews) > 0 && ctx.Err() == nil {
		err = host.Approve(ctx, reviews...)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	for _, review := range reviews {
		a.done("Approved %s", review.Name)
	}
	if a.json {
		a.printJSON(map[string]any{"approved": reviews})
	}
	return nil
}

func (a *app) printReviews(reviews []patchbay.Review) {
	for _, review := range reviews {
		if !a.json {
			a.stdout.printf("%s\n", review)
		}
	}
}
