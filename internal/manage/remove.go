package manage

import (
	"context"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauth"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// ScopeOf returns the one scope that has a name, and why another could not be searched, if one could not.
// It looks at the files themselves, so that an entry which does not load can be removed too.
func (m Manager) ScopeOf(name string) (scope config.Scope, unsearched, err error) {
	var holders, commands []string
	for _, scope := range config.WritableScopes() {
		if entries, err := m.Places.Destination(scope).Entries(); err != nil {
			unsearched = err
		} else if entries.Get(name) != nil {
			holders, commands = append(holders, string(scope)), append(commands, resolve.RemoveCommand(scope, name))
		}
	}
	switch {
	case len(holders) > 1:
		return "", nil, fault.New(fault.Usage, "MCP server %q exists in several scopes: %s", name, strings.Join(holders, ", ")).
			WithHint("run one of:\n  %s", strings.Join(commands, "\n  "))
	case len(holders) == 1:
		return config.Scope(holders[0]), unsearched, nil
	case unsearched != nil:
		return "", nil, unsearched
	}
	return "", nil, m.notRemovable(name, "local, project or user")
}

// Remove deletes an entry and forgets its credentials.
func (m Manager) Remove(ctx context.Context, name string, scope config.Scope) (from config.Destination, err error) {
	from = m.Places.Destination(scope)
	entry, err := from.Remove(ctx, name)
	if err != nil {
		return from, err
	}
	if entry == nil {
		return from, m.notRemovable(name, string(scope))
	}
	if err := m.forgetCredentials(ctx, name, scope, entry); err != nil {
		return from, fault.New(fault.Failure, "the entry is removed, but any credentials of it are still stored: %w", err)
	}
	return from, nil
}

// notRemovable says where the name is defined instead, or what it may be a slip for.
func (m Manager) notRemovable(name, searched string) error {
	missing := fault.New(fault.Usage, "no MCP server named %q in %s config", name, searched)
	var names []string
	if current, err := m.load(); err == nil {
		for _, d := range slices.Concat(current.Definitions, current.Skipped) {
			if names = append(names, d.Name); d.Name != name {
				continue
			}
			if slices.Contains(config.WritableScopes(), d.Scope) && d.File == current.Destination(d.Scope).File {
				return missing.WithHint("run: %s", resolve.RemoveCommand(d.Scope, name))
			}
			return missing.WithHint("it comes from %s; to switch it off here, run: %s", d.File, text.Command("disable", name))
		}
	}
	if near := text.Nearest(name, names); near != "" {
		return missing.WithHint("did you mean: %s", text.Command("remove", near))
	}
	return missing.WithHint("run: patchbay list --no-check")
}

// forgetCredentials leaves them alone if an entry in another scope still logs in with them.
func (m Manager) forgetCredentials(ctx context.Context, name string, scope config.Scope, removed rawjson.Value) error {
	entry, _, _ := config.ParseEntry(removed)
	if entry.Type != config.HTTP && entry.Type != config.SSE {
		return nil
	}
	current, err := m.load()
	if err != nil {
		return err
	}
	account := oauth.AccountOf(current.Suppose(name, scope, entry))
	if slices.ContainsFunc(current.Definitions, func(d *config.Definition) bool { return oauth.AccountOf(d) == account }) {
		return nil
	}
	return m.Credentials.Forget(ctx, account)
}
