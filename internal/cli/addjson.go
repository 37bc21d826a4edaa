package cli

import (
	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/config"
)

func init() { register(groupConfigure, (*app).addJSONCommand) }

func (a *app) addJSONCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add-json NAME JSON|-",
		Short: "Add a server from its JSON entry",
		Long:  "Add a server from its entry, which is what stands under its name in mcpServers. A dash reads it from stdin.",
		Example: `  patchbay add-json docs '{"type":"http","url":"https://mcp.example.com/mcp"}'
  patchbay add-json -s user db - < db.json`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	scope := addScopeFlag(cmd, config.Local, config.WritableScopes())
	wantSecret := cmd.Flags().Bool("client-secret", false, clientSecretUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		entry := []byte(args[1])
		if args[1] == "-" {
			if entry, err = interruptible(cmd.Context(), func() ([]byte, error) { return readConfig("the entry", a.stdin) }); err != nil {
				return err
			}
		}
		return a.addServer(cmd.Context(), args[0], scope.value, entry, *wantSecret)
	}
	return cmd
}
