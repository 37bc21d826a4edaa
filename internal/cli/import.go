package cli

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/clients"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/manage"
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
		sources, err := a.importSources(append(args, clients.ClaudeDesktop)[0])
		if err != nil {
			return err
		}
		return a.importServers(cmd.Context(), sources, manage.ImportOptions{Scope: scope.value, DryRun: *dryRun})
	}
	return cmd
}

// importSources reads all that there is to import before anything is written.
func (a *app) importSources(word string) ([]clients.Source, error) {
	if client, known := clients.Find(word); known {
		return client.Sources(a.places())
	}
	source, err := clients.ReadFile(a.path(word))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unknownClient(word, "client or file", "import", clients.Names())
	}
	return []clients.Source{source}, err
}

func unknownClient(word, what, command string, names []string) error {
	err := fault.New(fault.Usage, "there is no %s named %q", what, word)
	if near := text.Nearest(word, names); near != "" {
		return err.WithHint("did you mean: patchbay %s %s", command, near)
	}
	return err.WithHint("the clients are %s", strings.Join(names, ", "))
}

type skippedServer struct {
	Name    string `json:"name"`
	Source  string `json:"source"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

// importServers fails if a server could not be carried over. A name that is taken is no failure, so an import can be repeated.
func (a *app) importServers(ctx context.Context, sources []clients.Source, options manage.ImportOptions) (failure error) {
	var imported []stored
	var skipped []skippedServer
	for _, source := range sources {
		result, err := a.manager().Import(ctx, source, options)
		if err != nil {
			return err
		}
		a.printImport(result, options.DryRun)
		for _, added := range result.Added {
			imported = append(imported, storedAs(added.Definition))
		}
		for _, skip := range result.Skipped {
			reason := fault.From(skip.Reason)
			if skipped = append(skipped, skippedServer{skip.Name, source.File, reason.Message, reason.Hint}); !skip.Taken {
				failure = errReported
			}
		}
	}
	if a.json {
		a.printJSON(map[string]any{"imported": imported, "skipped": skipped})
	}
	return failure
}

func (a *app) printImport(result manage.Import, dryRun bool) {
	if len(result.Added)+len(result.Skipped) == 0 {
		a.remark("%s has no servers to import", result.File)
	}
	verb := "Imported"
	if dryRun {
		verb = "Would import"
	}
	for _, added := range result.Added {
		a.done("%s %s to %s config", verb, describeEntry(added.Definition), added.Scope)
		a.warnOf(added.Name+": ", added.Notes)
	}
	for _, skip := range result.Skipped {
		if reason := fault.From(skip.Reason); !a.json {
			a.remark("Skipped %q: %s", skip.Name, reason.Message)
			a.hint(reason.Hint)
		}
	}
	if len(result.Added) == 0 || dryRun {
		return
	}
	to := result.Added[0].To
	a.printModified(to)
	a.warnAboutFile(result.Warning)
	if to.Scope == config.Project {
		a.hint("a project's servers start only once they are approved: patchbay approve")
	}
}
