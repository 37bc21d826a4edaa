package cli

import (
	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/service"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupRun, (*app).restartCommand) }

func (a *app) restartCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restart NAME",
		Short: "Stop a server and start it afresh",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if err := a.usingHost(ctx, func(host service.Host) error { return host.Restart(ctx, args[0]) }); err != nil {
				return err
			}
			if a.json {
				a.printJSON(map[string]string{"restarted": args[0]})
			} else {
				a.stdout.printf("Restarted %s.\n", text.Line(args[0]))
			}
			if a.inDaemon == nil && !a.json {
				a.remark("With no daemon, it stops again when this command ends.")
			}
			return nil
		},
	}
}
