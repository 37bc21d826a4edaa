package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func addNoCheck(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("no-check", false, "start and contact nothing")
}

// listing returns the servers after a check of the named ones, or of all.
func (a *app) listing(ctx context.Context, noCheck bool, names ...string) (patchbay.Listing, error) {
	if noCheck {
		host, err := a.local(ctx)
		if err != nil {
			return patchbay.Listing{}, err
		}
		return host.Servers(ctx)
	}
	host, err := a.hostIfRunning(ctx)
	if err != nil {
		return patchbay.Listing{}, err
	}
	return host.Check(ctx, names...)
}

// status words a server's status as claude mcp does.
func (a *app) status(server patchbay.Server) string {
	colour, words := text.Dim, "- Not checked"
	switch server.Status {
	case patchbay.StatusConnected:
		colour, words = text.Green, "✔ Connected"
	case patchbay.StatusConnecting:
		words = "… Connecting"
	case patchbay.StatusNeedsAuth:
		colour, words = text.Yellow, "! Needs authentication"
	case patchbay.StatusFailed:
		colour, words = text.Red, "✘ Failed to connect"
	case patchbay.StatusPending:
		colour, words = text.Yellow, "⏸ Pending approval"
	case patchbay.StatusRejected:
		colour, words = text.Red, "✘ Rejected"
	case patchbay.StatusBlocked:
		colour, words = text.Red, "✘ Blocked"
	case patchbay.StatusDisabled:
		words = "⊘ Disabled for this project"
	case patchbay.StatusNotConfigured:
		words = "- Not configured"
	}
	return a.stdout.paint(colour, words)
}

// issue says why a server cannot be used, or "" if nothing stands in the way.
func issue(server patchbay.Server) string {
	if server.Status == patchbay.StatusConnected || server.Status == patchbay.StatusIdle {
		return ""
	}
	return text.Line(server.Detail)
}
