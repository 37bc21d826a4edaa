package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/config"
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
	var approved []patchbay.Review
	for _, review := range reviews {
		if askEach && a.interactive() {
			if !a.confirmReview(ctx, review) {
				continue
			}
		} else if !a.json {
			a.stdout.printf("%s\n", review)
		}
		if askEach && !a.interactive() {
			continue
		}
		if err := host.Approve(ctx, review); err != nil {
			return err
		}
		approved = append(approved, review)
		a.done("Approved %s", review.Name)
	}
	switch {
	case len(reviews) > 0 && askEach && !a.interactive():
		return fault.New(fault.Usage, "nothing was approved: there is no terminal on which to ask about %s", text.Count(len(reviews), "server")).
			WithHint("ask the user to run: patchbay approve NAME, or patchbay approve --all")
	case a.json:
		a.printJSON(map[string]any{"approved": approved})
	case len(reviews) == 0:
		a.done("No server awaits approval")
	}
	return ctx.Err()
}

// done says what a command did, unless JSON is to say it.
func (a *app) done(format string, args ...any) {
	if !a.json {
		a.stdout.printf("%s\n", text.Line(fmt.Sprintf(format, args...)))
	}
}

func inProject(s *resolve.Server) bool { return s.Definition.Scope == config.Project }
