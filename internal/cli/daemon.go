package cli

import (
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/daemon"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupRun, (*app).daemonCommand) }

func (a *app) daemonCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "daemon",
		Short: "Look at or stop the process that keeps servers warm",
		Long: `The daemon keeps servers running from one command to the next. It starts when it is
first needed and goes when it has been idle for 30 minutes; it needs no setting up.`,
		Args: unknownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use: "status", Short: "Show the daemon and its servers", Args: cobra.NoArgs, RunE: a.daemonStatus,
	}, &cobra.Command{
		Use: "stop", Short: "Stop the daemon, and wait until its servers have ended", Args: cobra.NoArgs, RunE: a.daemonStop,
	}, &cobra.Command{
		Use: "run CACHE", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			idle := a.env().Positive("PATCHBAY_IDLE_TIMEOUT", int(daemon.DefaultIdle.Milliseconds()))
			return daemon.Run(cmd.Context(), args[0], time.Duration(idle)*time.Millisecond, func() { a.stdout.printf("\n") })
		},
	})
	return cmd
}

func (a *app) daemonStatus(cmd *cobra.Command, _ []string) error {
	status, err := daemon.Describe(cmd.Context(), a.options.CacheDir)
	switch {
	case errors.Is(err, daemon.ErrUnavailable) && a.json:
		a.printJSON(map[string]any{"running": false, "servers": []patchbay.Running{}})
	case errors.Is(err, daemon.ErrUnavailable):
		a.stdout.printf("The daemon is not running.\n")
	case err != nil:
		return err
	case a.json:
		a.printJSON(struct {
			Running bool `json:"running"`
			daemon.Status
		}{true, status})
	default:
		a.printDaemon(status)
	}
	return nil
}

func (a *app) printDaemon(status daemon.Status) {
	uptime := func(since time.Time) time.Duration { return time.Since(since).Round(time.Second) }
	megabytes := func(bytes int64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }
	a.stdout.printf("The daemon is running: pid %d, %s, up %s, %s.\n",
		status.PID, megabytes(status.Memory), uptime(status.Since), text.Count(int(status.Calls), "call"))
	if len(status.Servers) == 0 {
		return
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nSERVER\tTYPE\tPID\tMEMORY\tUP\tCALLS\tPROJECT\n")
	for _, server := range status.Servers {
		process := "-\t-"
		if server.PID != 0 {
			process = fmt.Sprintf("%d\t%s", server.PID, megabytes(server.Memory))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\n",
			text.Line(server.Name), server.Type, process, uptime(server.Since), server.Calls, text.Line(server.Project))
	}
	_ = table.Flush() // The stream keeps the error.
}

func (a *app) daemonStop(cmd *cobra.Command, _ []string) error {
	stopped, err := daemon.Stop(cmd.Context(), a.options.CacheDir)
	switch {
	case err != nil:
		return err
	case a.json:
		a.printJSON(map[string]bool{"stopped": stopped > 0})
	case stopped == 0:
		a.stdout.printf("The daemon is not running.\n")
	default:
		a.stdout.printf("Stopped the daemon and its servers.\n")
	}
	return nil
}
