package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupConfigure, (*app).listCommand) }

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the servers and check them, all at once",
		Args:  cobra.ArbitraryArgs, // claude mcp list ignores them too.
	}
	noCheck := addNoCheck(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		listing, err := a.listing(cmd.Context(), *noCheck)
		if err != nil {
			return err
		}
		// A blocked server is named among the problems, with the rule that blocks it.
		listing.Servers = slices.DeleteFunc(slices.Clone(listing.Servers), func(s patchbay.Server) bool { return s.Status == patchbay.StatusBlocked })
		if a.json {
			a.printJSON(listing)
		} else {
			a.printListing(listing)
		}
		return nil
	}
	return cmd
}

func (a *app) printListing(listing patchbay.Listing) {
	switch {
	case len(listing.Servers) > 0:
	case len(listing.Problems) > 0:
		a.stdout.printf("No MCP server can be used here.\n")
	default:
		a.stdout.printf("No MCP servers configured.\n")
		a.printHint("", "run: patchbay add NAME -- COMMAND, or patchbay import CLIENT")
	}
	var hints []string
	seen := map[string]bool{"": true}
	for _, server := range listing.Servers {
		target, detail := text.Line(server.Target), issue(server)
		if server.Type != string(config.Stdio) {
			target = strings.TrimSpace(target + " (" + strings.ToUpper(server.Type) + ")")
		}
		if server.Status == patchbay.StatusConnected {
			detail = text.Count(server.Tools, "tool")
		}
		if detail != "" {
			detail = " — " + text.Cut(detail, 300)
		}
		status := strings.Replace(a.status(server), "- Not", "Not", 1) // One dash will do.
		a.stdout.printf("%s: %s - %s%s\n", a.stdout.paint(text.Bold, text.Line(server.Name)), target, status, detail)

		hint := server.Hint
		switch server.Status {
		case patchbay.StatusFailed:
			hint = "for the cause of each failure and its fix, run: patchbay doctor"
		case patchbay.StatusRejected, patchbay.StatusDisabled:
			hint = "" // Somebody wants it so.
		}
		if !seen[hint] {
			seen[hint], hints = true, append(hints, hint)
		}
	}
	if len(hints) > 0 {
		a.stdout.printf("\n")
	}
	for _, hint := range hints {
		a.printHint("", hint)
	}
	a.printProblems(listing.Problems)
}
