package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/config"
)

func init() { register(groupConfigure, (*app).removeCommand) }

func (a *app) removeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a server and forget its credentials",
		Long:  "Remove a server and forget its credentials. --scope is needed only if several scopes have the name.",
		Args:  cobra.ExactArgs(1),
	}
	scope := addScopeFlag(cmd, "", config.WritableScopes())
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.remove(cmd.Context(), args[0], scope.value) }
	return cmd
}

func (a *app) remove(ctx context.Context, name string, scope config.Scope) (err error) {
	if scope == "" {
		var unsearched error
		if scope, unsearched, err = a.manager().ScopeOf(name); err != nil {
			return err
		} else if unsearched != nil {
			a.warn("not searched: %v", unsearched)
		}
	}
	from, err := a.manager().Remove(ctx, name, scope)
	if err != nil {
		return err
	}
	if a.json {
		a.printJSON(stored{Name: name, Scope: scope, Source: from.File})
	}
	a.done("Removed MCP server %s from %s config", name, scope)
	a.printModified(from)
	return nil
}
