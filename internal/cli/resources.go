package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/mention"
	"github.com/patchbay-mcp/patchbay/internal/service"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupUse, (*app).resourcesCommand) }

func (a *app) resourcesCommand() *cobra.Command {
	var server string
	cmd := &cobra.Command{
		Use:   "resources [QUERY]",
		Short: "List resources and templates, or find some by a few letters",
		Example: `  patchbay resources
  patchbay resources usr schema`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.listResources(a.withCaller(cmd.Context()), server, strings.Join(args, " "))
		},
	}
	cmd.Flags().StringVar(&server, "server", "", "list only the resources of the server called `NAME`")
	return cmd
}

func (a *app) listResources(ctx context.Context, server, query string) error {
	var list patchbay.ResourceList
	err := a.usingHost(ctx, func(host service.Host) (err error) {
		list, err = host.Resources(ctx, patchbay.Filter{Server: server})
		return err
	})
	if err != nil {
		return err
	}
	total := len(list.Resources)
	if list.Resources = mention.Search(list.Resources, query); a.json {
		a.printJSON(list)
		return nil
	}
	rows := a.stdout.rows()
	for _, resource := range list.Resources {
		head := a.stdout.paint(text.Bold, text.Line(mention.Of(resource).String()))
		if resource.Template {
			head += " " + a.stdout.paint(text.Cyan, "[template]")
		}
		rows.add(head, summary(strings.Trim(resource.Name+": "+resource.Description, ": "), briefSummary))
	}
	rows.end()
	a.warnUnavailable(list.Unavailable)
	if total == 0 {
		a.remark("There are no resources.")
	} else if len(list.Resources) == 0 {
		a.remark("No resource matches %q.", text.Cut(query, briefSummary))
		a.hint("list all with: patchbay resources")
	}
	return nil
}
