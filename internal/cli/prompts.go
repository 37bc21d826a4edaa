package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/service"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupUse, (*app).promptsCommand) }

func (a *app) promptsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "prompts [SERVER]",
		Short: "List prompts with their arguments",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := a.withCaller(cmd.Context())
			var list patchbay.PromptList
			err := a.usingHost(ctx, func(host service.Host) (err error) {
				list, err = host.Prompts(ctx, patchbay.Filter{Server: strings.Join(args, "")})
				return err
			})
			if err == nil {
				a.printPrompts(list)
			}
			return err
		},
	}
}

func (a *app) printPrompts(list patchbay.PromptList) {
	if a.json {
		a.printJSON(list)
		return
	}
	rows := a.stdout.rows()
	for _, prompt := range list.Prompts {
		rows.add(a.stdout.paint(text.Bold, promptUsage(prompt)), summary(prompt.Description, briefSummary))
	}
	rows.end()
	if a.warnUnavailable(list.Unavailable); len(list.Prompts) == 0 {
		a.remark("There are no prompts.")
	}
}

// promptUsage gives a prompt as it is typed: notes.greet who=… [style=…]
func promptUsage(prompt patchbay.Prompt) string {
	words := []string{text.ShellWord(prompt.Server + "." + prompt.Name)}
	for _, argument := range prompt.Arguments {
		if word := text.ShellWord(argument.Name) + "=…"; argument.Required {
			words = append(words, word)
		} else {
			words = append(words, "["+word+"]")
		}
	}
	return text.Line(strings.Join(words, " "))
}
