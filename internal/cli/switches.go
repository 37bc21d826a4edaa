package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
)

// reject, disable and enable differ only in these.
type switchCommand struct {
	verb, past, short, done string
	offered                 func(*resolve.Server) bool
	apply                   func(*patchbay.Host, context.Context, string) error
}

func init() {
	for _, c := range []switchCommand{{
		verb: "reject", past: "rejected", short: "Keep a project's server from starting, in Claude Code too",
		done: "Rejected %s, in Claude Code too", offered: inProject, apply: (*patchbay.Host).Reject,
	}, {
		verb: "disable", past: "disabled", short: "Switch a server off for this project, in Claude Code too",
		done: "Disabled %s for this project", apply: (*patchbay.Host).Disable,
		offered: func(s *resolve.Server) bool { return s.Verdict != resolve.Disabled },
	}, {
		verb: "enable", past: "enabled", short: "Switch a disabled server on again",
		done: "Enabled %s for this project", apply: (*patchbay.Host).Enable,
		offered: func(s *resolve.Server) bool { return s.Verdict == resolve.Disabled },
	}} {
		register(groupDecide, c.build)
	}
}

func (c switchCommand) build(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               c.verb + " NAME...",
		Short:             c.short,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeConfigured(c.offered),
		RunE: func(cmd *cobra.Command, names []string) error {
			host, err := a.local(cmd.Context())
			if err != nil {
				return err
			}
			for _, name := range names {
				if err := c.apply(host, cmd.Context(), name); err != nil {
					return err
				}
				a.done(c.done, name)
			}
			if a.json {
				a.printJSON(map[string][]string{c.past: names})
			}
			return nil
		},
	}
}

func inProject(s *resolve.Server) bool { return s.Definition.Scope == config.Project }
