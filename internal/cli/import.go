package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/clients"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/setup"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() {
	register(groupConnect, func(a *app) *cobra.Command {
		return a.importing(&cobra.Command{
			Use:   "import CLIENT|FILE",
			Short: "Copy servers from another client",
			Long: "Copy servers from " + strings.Join(clients.Names(), ", ") + ", or from a file in the form of one of them.\n" +
				"No entry is overwritten, and what cannot be carried over is named. Without --scope they go to local scope,\n" +
				"but those that a client's name finds in the project's own folder go to project scope, where they need approval.",
			Example: "  patchbay import cursor -s user\n  patchbay import .vscode/mcp.json -s project",
			Args:    cobra.ExactArgs(1), ValidArgsFunction: cobra.FixedCompletions(clients.Names(), cobra.ShellCompDirectiveDefault),
		})
	})
	register(groupConfigure, func(a *app) *cobra.Command {
		return a.importing(&cobra.Command{Use: "add-from-claude-desktop", Short: "Copy servers from Claude Desktop", Args: cobra.NoArgs})
	})
}

func (a *app) importing(cmd *cobra.Command) *cobra.Command {
	scope := addScopeFlag(cmd, "", config.WritableScopes())
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would be imported, and write nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		current, err := a.setup()
		if err != nil {
			return err
		}
		sources, err := a.importSources(append(args, clients.ClaudeDesktop)[0], current.Folders.Root)
		if err != nil {
			return err
		}
		run := importRun{app: a, setup: current, scope: scope.value, dryRun: *dryRun}
		for _, source := range sources {
			if err := run.importFile(cmd.Context(), source); err != nil {
				return err
			}
		}
		return run.finish()
	}
	return cmd
}

type importSource struct {
	file      string
	ofProject bool // found in the project, and not named by the user
	servers   []clients.Server
}

// importSources reads all that there is to import before anything is written.
func (a *app) importSources(word, root string) (found []importSource, err error) {
	client, isClient := clients.Find(word)
	sources := []importSource{{file: a.path(word)}}
	if isClient {
		sources = []importSource{{file: client.UserFile(a.places())}}
		if file := client.ProjectFile(root); file != "" && file != config.RealPath(sources[0].file) {
			sources = slices.Insert(sources, 0, importSource{file: file, ofProject: true}) // It wins in the client too.
		}
	} else if _, err := os.Stat(a.path(word)); errors.Is(err, fs.ErrNotExist) {
		return nil, unknownClient(word, "client or file", "import", clients.Names())
	} else {
		client = clients.ForFile(a.path(word))
	}
	var missing []string
	for _, source := range sources {
		if source.servers, err = client.Read(source.file); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, source.file)
		} else if err != nil {
			return nil, err
		} else {
			found = append(found, source)
		}
	}
	if found == nil {
		return nil, fault.New(fault.Failure, "found no configuration of %s at %s", client.Title, strings.Join(missing, " or ")).
			WithHint("if it is somewhere else, run: patchbay import FILE")
	}
	return found, nil
}

func unknownClient(word, what, command string, names []string) error {
	err := fault.New(fault.Usage, "there is no %s named %q", what, word)
	if near := text.Nearest(word, names); near != "" {
		return err.WithHint("did you mean: patchbay %s %s", command, near)
	}
	return err.WithHint("the clients are %s", strings.Join(names, ", "))
}

type importRun struct {
	*app
	setup  *setup.Setup
	scope  config.Scope // "" if the user named none
	dryRun bool

	imported []stored
	skipped  []skippedServer
	failed   bool
}

type skippedServer struct {
	Name    string `json:"name"`
	Source  string `json:"source"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

// An importable is a server that has passed every check but that of its name being free.
type importable struct {
	clients.Server
	entry config.NewEntry
}

func (r *importRun) importFile(ctx context.Context, source importSource) error {
	if len(source.servers) == 0 {
		r.remark("%s has no servers to import", source.file)
		return nil
	}
	scope := cmp.Or(r.scope, config.Local)
	if r.scope == "" && source.ofProject { // A clone's servers must not get round approval.
		scope = config.Project
	}
	to := r.setup.Destination(scope)
	ready, entries := r.check(source, scope)
	kept, err := r.add(ctx, to, entries)
	if err != nil {
		return err
	}
	for _, server := range ready {
		if old, taken := kept[server.Name]; !taken {
			if err := r.announce(ctx, to, server); err != nil {
				return err
			}
		} else if bytes.Equal(rawjson.Compact(old), rawjson.Compact(server.Entry)) {
			r.skip(source, server.Original, fault.New(fault.Failure, "%s config has it already", scope))
		} else {
			r.skip(source, server.Original, fault.New(fault.Failure, "another entry named %s already exists in %s config", server.Name, scope).
				WithHint("to replace it, first run: %s", resolve.Command("remove -s "+string(scope), server.Name)))
		}
	}
	if len(ready) > len(kept) && !r.dryRun {
		if !r.json {
			r.printModified(to)
		}
		if scope == config.Project {
			r.hint("a project's servers start only once they are approved: patchbay approve")
		}
	}
	return nil
}

func (r *importRun) check(source importSource, scope config.Scope) (ready []importable, entries rawjson.Object) {
	owners := map[string]string{}
	for _, server := range source.servers {
		if server.Name == server.Original { // It has the first claim on a name that another is renamed to.
			owners[server.Name] = server.Original
		}
	}
	for _, server := range source.servers {
		entry, err := r.admit(server, scope)
		if owner, claimed := owners[server.Name]; claimed && owner != server.Original {
			err = fault.New(fault.Failure, "it would get the name %s, as %q does", server.Name, owner).WithHint("rename one of them in %s", source.file)
		}
		if err != nil {
			r.skip(source, server.Original, err)
			r.failed = true
			continue
		}
		owners[server.Name] = server.Original
		ready, entries = append(ready, importable{server, entry}), append(entries, rawjson.Member{Key: server.Name, Value: entry.Raw})
	}
	return ready, entries
}

func (r *importRun) admit(server clients.Server, scope config.Scope) (entry config.NewEntry, err error) {
	if err := cmp.Or(server.Err, config.CheckName(server.Name)); err != nil {
		return entry, err
	}
	if entry, err = config.ParseNewEntry(server.Entry); err != nil {
		return entry, err
	}
	if secrets := entry.LiteralSecrets(server.Name); len(secrets) > 0 && scope == config.Project && r.scope == "" {
		return entry, fault.New(fault.Failure, "%s looks like a secret, which is not copied into the shared .mcp.json unasked", secrets[0].Field).
			WithHint("run the import again with -s local")
	}
	return entry, resolve.Admit(r.setup.Sources, server.Name, scope, entry.Entry)
}

// add returns the entries that were there already under the names of the new ones.
func (r *importRun) add(ctx context.Context, to config.Destination, entries rawjson.Object) (map[string]rawjson.Value, error) {
	if r.dryRun {
		return to.Taken(entries)
	}
	kept, warning, err := to.Add(ctx, entries)
	r.warnAboutFile(warning)
	return kept, err
}

func (r *importRun) announce(ctx context.Context, to config.Destination, server importable) error {
	draft := r.setup.Draft(server.Name, to.Scope, server.entry.Entry)
	verb := "Would import"
	if !r.dryRun {
		if verb = "Imported"; server.ClientSecret != "" {
			server.Notes = append(server.Notes, "its OAuth client secret is kept in patchbay's own store, where Claude Code does not look")
		}
		if err := r.keepClientSecret(ctx, to, draft, server.ClientSecret); err != nil {
			return err
		}
	}
	if r.imported = append(r.imported, storedAs(draft)); !r.json {
		r.stdout.printf("%s %s to %s config\n", verb, describeEntry(draft), to.Scope)
	}
	if server.Name != server.Original {
		r.warn("%s: renamed from %q, since a name can hold only letters, digits, hyphens and underscores", server.Name, server.Original)
	}
	for _, note := range server.Notes {
		r.warn("%s: %s", server.Name, text.Line(note))
	}
	r.warnAboutEntry(r.setup, draft, server.entry.Notes)
	return nil
}

func (r *importRun) skip(source importSource, name string, reason error) {
	failure := fault.From(reason)
	r.skipped = append(r.skipped, skippedServer{name, source.file, failure.Message, failure.Hint})
	if !r.json {
		r.remark("Skipped %q: %s", name, failure.Message)
		r.hint(failure.Hint)
	}
}

// finish fails if a server could not be carried over. A name that is taken is no failure, so an import can be repeated.
func (r *importRun) finish() error {
	if r.json {
		r.printJSON(map[string]any{"imported": r.imported, "skipped": r.skipped})
	}
	if r.failed {
		return errReported
	}
	return nil
}
