package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/mention"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/service"
)

func init() { register(groupUse, (*app).expandCommand) }

func (a *app) expandCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "expand TEXT",
		Short: "Print a text with the resources that it mentions attached",
		Long: `Print a text, and after it each resource that it mentions as @server:uri.
E-mail addresses and other @words are left alone. With - the text comes from stdin.`,
		Example: `  patchbay expand 'Compare @db:postgres://schema with @docs:page://schema'`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, prose := a.withCaller(cmd.Context()), strings.Join(args, " ")
			if prose == "-" {
				typed, err := a.argumentReader(ctx)("-")
				if prose = string(typed); err != nil {
					return err
				}
			}
			var attachments []mention.Attachment
			err := a.usingHost(ctx, func(host service.Host) (err error) {
				attachments, err = mention.Fetch(ctx, host, prose)
				return err
			})
			switch {
			case err != nil:
				return err
			case a.json:
				a.stdout.json(rawjson.Object{{Key: "text", Value: rawjson.Quote(prose)}, {Key: "attachments", Value: rawjson.Encode(attachments)}}.Bytes())
			default:
				a.printContent(mention.Attach(prose, attachments, nil))
			}
			return nil
		},
	}
}
