package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/setup"
)

func init() { register(groupDecide, (*app).trustCommand) }

func (a *app) trustCommand() *cobra.Command {
	var recursive, revoke bool
	cmd := &cobra.Command{
		Use:   "trust [DIR]",
		Short: "Let your servers start in a folder, and its settings approve its own",
		Long: `Trust the project that a folder belongs to. Your own stdio servers may then start there, its settings may
approve its servers and enable plugins, and its headersHelper commands may run. A folder that Claude Code
trusts is trusted already; Claude Code's own record is left alone.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.trust(cmd.Context(), a.path(append(args, ".")[0]), recursive, revoke)
		},
	}
	cmd.Flags().BoolVar(&recursive, "recursive", false, "trust every project below the folder too")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	return cmd
}

// trust opens no Host: a folder's broken settings must not keep its trust from being taken back.
func (a *app) trust(ctx context.Context, dir string, recursive, revoke bool) error {
	var err error
	if revoke {
		err = setup.RevokeTrust(ctx, a.options.StateDir, dir)
	} else {
		err = setup.Trust(ctx, a.options.StateDir, dir, recursive)
	}
	if err != nil {
		return err
	}
	places := a.places()
	places.Dir = dir
	folders, trusted := config.FindFolders(dir), !revoke
	switch {
	case revoke:
		a.done("Took back patchbay's trust in %s", folders.Key)
		if s, err := setup.Load(places, config.Selection{}); err == nil && s.Trust.Folder {
			trusted = true
			a.warn("the folder is still trusted: by Claude Code, through a folder above it, or as your home")
		}
	case recursive:
		a.done("Trusted %s and every project below it", folders.Dir)
	default:
		a.done("Trusted %s", folders.Key)
	}
	if a.json {
		a.printJSON(map[string]any{"folder": folders.Key, "trusted": trusted, "recursive": recursive && !revoke})
	}
	return nil
}
