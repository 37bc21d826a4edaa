package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/panel"
)

func init() { register(groupUnderstand, (*app).panelCommand) }

func (a *app) panelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "panel",
		Short: "Browse, switch and try the servers on one screen",
		Long: `Show every server with its status, tools and cost in context. Approve, switch and log in to servers,
search all tools and try them. Servers that may run are started. Press ? for the keys.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.showPanel(cmd.Context()) },
	}
}

func (a *app) showPanel(ctx context.Context) error {
	if !a.stdout.terminal || !isTerminal(a.stdin) || a.env().Get("TERM") == "dumb" || a.json {
		return fault.New(fault.Usage, "the panel needs a terminal, and has no JSON form").WithHint("run: patchbay list")
	}
	// Both hosts are opened now, so that the panel's commands share them.
	host, err := a.host(ctx)
	if err != nil {
		return err
	}
	env, err := a.settingsEnv(ctx)
	if err != nil {
		return err
	}
	return panel.Run(ctx, panel.Options{
		Host: host, Actions: panelActions{*a, host}, Dir: a.options.Dir, Home: a.options.Home, Env: env,
		Input: a.stdin, Output: a.stdout.to, Colour: a.stdout.colour,
	})
}
