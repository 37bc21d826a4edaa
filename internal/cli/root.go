package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
	"github.com/patchbay-mcp/patchbay/internal/text"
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

func (a *app) addGlobalFlags(root *cobra.Command) {
	var dir, sources string
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print JSON")
	flags.StringVarP(&dir, "directory", "C", "", "run as if started in `DIR`")
	flags.StringArrayVar(&a.options.MCPConfigs, "mcp-config", nil, "load more servers from a `FILE` or JSON text (repeatable)")
	flags.BoolVar(&a.options.Strict, "strict-mcp-config", false, "use no servers but those of --mcp-config")
	flags.StringVar(&a.options.Settings, "settings", "", "load one more settings `FILE` or JSON text")
	flags.StringVar(&sources, "setting-sources", "", "read only this `LIST` of user,project,local")
	flags.BoolVar(&a.options.ApproveProjectServers, "approve-project-servers", false, "let project servers start unapproved, for this run")
	flags.BoolVar(&a.noDaemon, "no-daemon", false, "keep all work in this process")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		a.noDaemon = a.noDaemon || a.env().Positive("PATCHBAY_NO_DAEMON", 0) > 0
		if flags.Changed("setting-sources") {
			if err := a.setSources(sources); err != nil {
				return err
			}
		}
		if err := a.takeInStreams(); err != nil {
			return err
		}
		return a.changeDir(dir)
	}
}

// takeInStreams turns a file such as /dev/stdin or a shell's <(…) into its text. Such a file can be
// read only once, and means another one in the daemon.
func (a *app) takeInStreams() error {
	given := []*string{&a.options.Settings}
	for i := range a.options.MCPConfigs {
		given = append(given, &a.options.MCPConfigs[i])
	}
	for _, value := range given {
		if *value != "/dev/stdin" && !strings.HasPrefix(*value, "/dev/fd/") && !strings.HasPrefix(*value, "/proc/self/") {
			continue
		}
		stream, err := os.Open(*value)
		if err != nil {
			return err
		}
		content, err := io.ReadAll(io.LimitReader(stream, safefile.MaxSize+1))
		if err = errors.Join(err, stream.Close()); err != nil {
			return err
		} else if len(content) > safefile.MaxSize {
			return fault.New(fault.Usage, "%s is larger than the limit of 256 MiB", *value)
		}
		*value = string(content)
	}
	return nil
}

func (a *app) setSources(list string) error {
	a.options.SettingSources = []string{}
	for source := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		if !slices.Contains([]string{"user", "project", "local"}, source) {
			return fault.New(fault.Usage, "unknown setting source %q", source).WithHint("use any of user,project,local")
		}
		a.options.SettingSources = append(a.options.SettingSources, source)
	}
	return nil
}

func (a *app) changeDir(dir string) error {
	if dir == "" {
		return nil
	}
	a.options.Dir = a.path(dir)
	if info, err := os.Stat(a.options.Dir); err != nil || !info.IsDir() {
		return fault.New(fault.Usage, "-C %s: there is no such folder", dir)
	}
	return nil
}

// path resolves a path that the user typed. The process never changes its own directory, even for -C.
func (a *app) path(typed string) string {
	if filepath.IsAbs(typed) {
		return filepath.Clean(typed)
	}
	return filepath.Join(a.options.Dir, typed)
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	err := fault.New(fault.Usage, "unknown command %q", args[0])
	if near := text.Nearest(args[0], names); near != "" {
		return err.WithHint("did you mean: %s %s", cmd.CommandPath(), near)
	}
	return err.WithHint("run: %s --help", cmd.CommandPath())
}

func usageError(cmd *cobra.Command, err error) error {
	return fault.New(fault.Usage, "%w", err).WithHint("usage: %s", cmd.UseLine())
}

// markUsageErrors gives cobra's complaints about the number of arguments their kind, and plain words.
func markUsageErrors(cmd *cobra.Command) *cobra.Command {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			err := check(cmd, args)
			if err == nil || fault.From(err).Kind == fault.Usage {
				return err
			}
			for taken, surplus := range slices.Backward(args) {
				if check(cmd, args[:taken]) == nil {
					return usageError(cmd, fmt.Errorf("unexpected argument %q", surplus))
				}
			}
			if strings.Contains(err.Error(), "arg(s)") {
				err = errors.New("an argument is missing")
			}
			return usageError(cmd, err)
		}
	}
	for _, sub := range cmd.Commands() {
		markUsageErrors(sub)
	}
	return cmd
}
