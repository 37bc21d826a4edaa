package cli

import (
	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupConfigure, logoutCommand) }

func logoutCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "logout NAME",
		Short: "Delete and revoke a remote server's tokens",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			host, err := a.local(cmd.Context())
			if err != nil {
				return err
			}
			result, err := host.Logout(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if result.WasLoggedIn && !result.Revoked {
				a.warn("the tokens are deleted here, but not revoked: %s", result.Detail)
			}
			switch name := text.Line(args[0]); {
			case a.json:
				a.printJSON(result)
			case result.WasLoggedIn:
				a.stdout.printf("Logged out of %s\n", name)
			default:
				a.stdout.printf("Not logged in to %s\n", name)
			}
			return nil
		},
	}
}
