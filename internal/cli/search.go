package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupUse, (*app).searchCommand) }

func (a *app) searchCommand() *cobra.Command {
	var query patchbay.Query
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Find tools by what they do",
		Example: `  patchbay search create an issue
  patchbay search +slack send a message --limit 3
  patchbay search select:memory.read_graph,memory.search_nodes`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if query.Limit <= 0 {
				return fault.New(fault.Usage, "--limit must be above zero").WithHint("for every tool, run: patchbay tools")
			}
			query.Text = strings.Join(args, " ")
			return a.search(a.withCaller(cmd.Context()), query)
		},
	}
	cmd.Flags().IntVarP(&query.Limit, "limit", "n", 5, "print at most `N` tools")
	cmd.Flags().StringVar(&query.Server, "server", "", "search only the server `NAME`")
	return cmd
}

func (a *app) search(ctx context.Context, query patchbay.Query) error {
	host, err := a.host(ctx)
	if err != nil {
		return err
	}
	var found patchbay.ToolList
	err = a.withConsent(ctx, func() (err error) {
		found, err = host.Search(ctx, query)
		return err
	})
	if err != nil {
		return err
	}
	a.printTools(found, searchSummary)
	if len(found.Tools) > 0 || a.json {
		return nil
	}
	a.remark("No tool matches %q.", text.Cut(query.Text, briefSummary))
	listing, err := host.Servers(ctx)
	var servers []string
	for _, server := range listing.Servers {
		if server.Tools > 0 {
			servers = append(servers, fmt.Sprintf("%s (%s)", text.Line(server.Name), text.Count(server.Tools, "tool")))
		}
	}
	if servers != nil {
		a.remark("Servers: %s", strings.Join(servers, ", "))
		a.hint("try other words, or run: patchbay tools SERVER")
	}
	return err
}
