package manage

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/clients"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/setup"
)

// ImportOptions say where another client's servers go.
type ImportOptions struct {
	Scope  config.Scope // "" for local, or for project if the servers were found in the project
	DryRun bool
}

// An Import is what became of the servers of one file.
type Import struct {
	File    string
	Added   []*Addition
	Skipped []Skip
	Warning *config.Problem // why Claude Code will not see what was added
}

// A Skip is a server that was not copied.
type Skip struct {
	Name   string // as the other client has it
	Reason error
	Taken  bool // only its name stood in the way
}

// Import copies the servers of one file, in one write.
func (m Manager) Import(ctx context.Context, source clients.Source, options ImportOptions) (result Import, err error) {
	current, err := m.load()
	if err != nil {
		return result, err
	}
	scope, unasked := cmp.Or(options.Scope, config.Local), options.Scope == "" && source.OfProject
	if unasked { // A clone's servers must not get round approval.
		scope = config.Project
	}
	result.File = source.File
	ready := result.check(current, source.Servers, scope, unasked)

	var entries rawjson.Object
	for _, a := range ready {
		entries = append(entries, rawjson.Member{Key: a.Name, Value: a.Raw})
	}
	var kept map[string]rawjson.Value
	if to := current.Destination(scope); options.DryRun {
		kept, err = to.Taken(entries)
	} else {
		kept, result.Warning, err = to.Add(ctx, entries)
	}
	if err != nil {
		return result, err
	}
	for _, a := range ready {
		if old, taken := kept[a.Name]; taken {
			result.Skipped = append(result.Skipped, Skip{a.Name, a.takenBy(old), true})
			continue
		}
		if !options.DryRun {
			if err := m.keepClientSecret(ctx, a); err != nil {
				return result, err
			}
		}
		result.Added = append(result.Added, a)
	}
	return result, nil
}

func (a *Addition) takenBy(old rawjson.Value) error {
	if bytes.Equal(rawjson.Compact(old), rawjson.Compact(a.Raw)) {
		return fault.New(fault.Failure, "%s config has it already", a.Scope)
	}
	return a.taken()
}

// check returns the servers that can be stored, and skips the others.
func (i *Import) check(current *setup.Setup, servers []clients.Server, scope config.Scope, unasked bool) (ready []*Addition) {
	owners := map[string]string{}
	for _, server := range servers {
		if server.Name == server.Original { // It has the first claim on a name that another is renamed to.
			owners[server.Name] = server.Original
		}
	}
	for _, server := range servers {
		a, err := prepareImported(current, server, scope, unasked)
		if owner, claimed := owners[server.Name]; claimed && owner != server.Original {
			err = fault.New(fault.Failure, "it would get the name %s, as %q does", server.Name, owner).WithHint("rename one of them in %s", i.File)
		}
		if err != nil {
			i.Skipped = append(i.Skipped, Skip{Name: server.Original, Reason: err})
			continue
		}
		owners[server.Name], ready = server.Original, append(ready, a)
	}
	return ready
}

func prepareImported(current *setup.Setup, server clients.Server, scope config.Scope, unasked bool) (*Addition, error) {
	if server.Err != nil {
		return nil, server.Err
	}
	a, err := prepare(current, server.Name, scope, server.Entry)
	if err != nil {
		return nil, err
	}
	if secrets := a.Entry.LiteralSecrets(a.Name); unasked && len(secrets) > 0 {
		return nil, fault.New(fault.Failure, "%s looks like a secret, which is not copied into the shared .mcp.json unasked", secrets[0].Field).
			WithHint("run the import again with -s local")
	}
	remarks := slices.Clone(server.Notes)
	if server.Name != server.Original {
		remarks = append(remarks, fmt.Sprintf("renamed from %q, since a name can hold only letters, digits, hyphens and underscores", server.Original))
	}
	if a.ClientSecret = server.ClientSecret; a.ClientSecret != "" {
		remarks = append(remarks, "its OAuth client secret goes to patchbay's own store, where Claude Code does not look")
	}
	for _, remark := range remarks {
		a.Notes = append(a.Notes, config.Note{Message: remark})
	}
	return a, nil
}
