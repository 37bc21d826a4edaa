package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/text"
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
		if scope, err = a.onlyScopeOf(name); err != nil {
			return err
		}
	}
	from := a.places().Destination(scope)
	entry, err := from.Remove(ctx, name)
	if err != nil {
		return err
	}
	if entry == nil {
		return a.notRemovable(name, string(scope))
	}
	if a.json {
		a.printJSON(stored{Name: name, Scope: scope, Source: from.File})
	} else {
		a.stdout.printf("Removed MCP server %s from %s config\n", text.Line(name), scope)
		a.printModified(from)
	}
	if err := a.forgetCredentials(ctx, name, scope, entry); err != nil {
		return fault.New(fault.Failure, "the entry is removed, but any credentials of it are still stored: %w", err)
	}
	return nil
}

// onlyScopeOf looks at the files themselves, so that an entry which does not load can be removed too.
func (a *app) onlyScopeOf(name string) (config.Scope, error) {
	var holders, commands []string
	var unreadable error
	for _, scope := range config.WritableScopes() {
		if entries, err := a.places().Destination(scope).Entries(); err != nil {
			unreadable = err
		} else if entries.Get(name) != nil {
			holders, commands = append(holders, string(scope)), append(commands, resolve.Command("remove -s "+string(scope), name))
		}
	}
	switch {
	case len(holders) > 1:
		return "", fault.New(fault.Usage, "MCP server %q exists in several scopes: %s", name, strings.Join(holders, ", ")).
			WithHint("run one of:\n  %s", strings.Join(commands, "\n  "))
	case len(holders) == 0 && unreadable != nil:
		return "", unreadable
	case len(holders) == 0:
		return "", a.notRemovable(name, "local, project or user")
	case unreadable != nil:
		a.warn("not searched: %v", unreadable)
	}
	return config.Scope(holders[0]), nil
}

// notRemovable says where the name is defined instead, or what it may be a slip for.
func (a *app) notRemovable(name, searched string) error {
	missing := fault.New(fault.Usage, "no MCP server named %q in %s config", name, searched)
	var names []string
	if current, err := a.setup(); err == nil {
		for _, d := range slices.Concat(current.Definitions, current.Skipped) {
			if names = append(names, d.Name); d.Name != name {
				continue
			}
			if slices.Contains(config.WritableScopes(), d.Scope) && d.File == a.places().File(d.Scope, current.Folders) {
				return missing.WithHint("run: %s", resolve.Command("remove -s "+string(d.Scope), name))
			}
			return missing.WithHint("it comes from %s; to switch it off here, run: %s", d.File, resolve.Command("disable", name))
		}
	}
	if near := text.Nearest(name, names); near != "" {
		return missing.WithHint("did you mean: %s", resolve.Command("remove", near))
	}
	return missing.WithHint("run: patchbay list --no-check")
}

// forgetCredentials leaves them alone if an entry in another scope still logs in with them.
func (a *app) forgetCredentials(ctx context.Context, name string, scope config.Scope, removed rawjson.Value) error {
	entry, _, _ := config.ParseEntry(removed)
	if entry.Type != config.HTTP && entry.Type != config.SSE {
		return nil
	}
	current, err := a.setup()
	if err != nil {
		return err
	}
	account := accountOf(current.Draft(name, scope, entry), current.Folders)
	if slices.ContainsFunc(current.Definitions, func(d *config.Definition) bool { return accountOf(d, current.Folders) == account }) {
		return nil
	}
	return a.credentials().Forget(ctx, account)
}
