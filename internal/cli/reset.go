package cli

import (
	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/resolve"
)

func init() { register(groupConfigure, (*app).resetCommand) }

func (a *app) resetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reset-project-choices",
		Short: "Forget your approvals and rejections of this project's servers",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			host, err := a.local(cmd.Context())
			if err != nil {
				return err
			}
			if err := host.ResetProjectChoices(cmd.Context()); err != nil {
				return err
			}
			a.done("Reset your approvals and rejections of this project's servers")
			return a.printStillDecided()
		},
	}
}

// printStillDecided names the servers on which settings other than the user's own for the project have a say.
func (a *app) printStillDecided() error {
	s, err := a.setup()
	if err != nil {
		return err
	}
	type decided struct {
		Server string `json:"server"`
		Reason string `json:"reason"`
	}
	var still []decided
	for _, c := range s.ProjectEntries() {
		if c.Verdict == resolve.Rejected {
			c.Reason = "rejected " + c.Reason
		}
		if c.Verdict != resolve.Pending {
			still = append(still, decided{c.Name, c.Reason})
			a.done("%s is still %s", c.Name, c.Reason)
		}
	}
	if a.json {
		a.printJSON(map[string]any{"stillDecided": still})
	}
	return nil
}
