package cli

import (
	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/version"
)

// The headings of the help page.
const (
	groupConfigure  = "Configure, as with claude mcp"
	groupDecide     = "Decide what may run"
	groupUnderstand = "Understand"
	groupUse        = "Use"
	groupConnect    = "Connect other agents"
	groupRun        = "Run"
)

type registered struct {
	group string
	build func(*app) *cobra.Command
}

var commands []registered

// register adds a command; each command's file calls it from init. A hidden command has no group.
func register(group string, build func(*app) *cobra.Command) {
	commands = append(commands, registered{group, build})
}

func (a *app) rootCommand() *cobra.Command {
	root := a.bareRoot()
	for _, group := range []string{groupConfigure, groupDecide, groupUnderstand, groupUse, groupConnect, groupRun} {
		root.AddGroup(&cobra.Group{ID: group, Title: group + ":"})
	}
	root.SetHelpCommandGroupID(groupRun)
	root.SetCompletionCommandGroupID(groupRun)
	for _, command := range commands {
		cmd := command.build(a)
		cmd.GroupID = command.group
		root.AddCommand(markUsageErrors(cmd))
	}
	a.addCompletion(root)
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = knownTopic
	}
	return root
}

// rootForUse returns a tree with only the command that args start with, or nil if that is not one for using servers.
// Agents run those in loops, and building the others would be a twentieth of a warm call.
func (a *app) rootForUse(args []string) *cobra.Command {
	for len(args) > 0 && (args[0] == "--json" || args[0] == "--no-daemon") {
		args = args[1:]
	}
	for _, command := range commands {
		if command.group != groupUse || len(args) == 0 {
			continue
		}
		if cmd := command.build(a); cmd.Name() == args[0] {
			root := a.bareRoot()
			root.CompletionOptions.DisableDefaultCmd = true
			root.AddCommand(markUsageErrors(cmd))
			return root
		}
	}
	return nil
}

func (a *app) bareRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "patchbay",
		Short: "Claude Code's MCP servers, for the shell and for every other agent",
		Example: `  patchbay add memory -- npx -y @modelcontextprotocol/server-memory
  patchbay tools memory
  patchbay call memory.search_nodes query=Ada`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          unknownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !a.json {
				a.stderr.printf("%s\n", cmd.UsageString())
			}
			return fault.New(fault.Usage, "name a command")
		},
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(usageError)
	a.addGlobalFlags(root)
	return root
}
