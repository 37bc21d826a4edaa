package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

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
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		a.noDaemon = a.noDaemon || a.env().Positive("PATCHBAY_NO_DAEMON", 0) > 0
		if flags.Changed("setting-sources") {
			if err := a.setSources(sources); err != nil {
				return err
			}
		}
		if err := a.takeInStreams(cmd.Context()); err != nil {
			return err
		}
		return a.changeDir(dir)
	}
}

// takeInStreams turns a file such as /dev/stdin or a shell's <(…) into its text. Such a file can be
// read only once, and means another one in the daemon.
func (a *app) takeInStreams(ctx context.Context) error {
	given := []*string{&a.options.Settings}
	for i := range a.options.MCPConfigs {
		given = append(given, &a.options.MCPConfigs[i])
	}
	for _, value := range given {
		if *value != "/dev/stdin" && !strings.HasPrefix(*value, "/dev/fd/") && !strings.HasPrefix(*value, "/proc/self/") {
			continue
		}
		content, err := interruptible(ctx, func() ([]byte, error) {
			stream, err := os.Open(*value)
			if err != nil {
				return nil, err
			}
			defer stream.Close()
			return readConfig(*value, stream)
		})
		if err != nil {
			return err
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
	a.options.Dir, a.dirGiven = a.path(dir), true
	if info, err := os.Stat(a.options.Dir); err != nil || !info.IsDir() {
		return fault.New(fault.Usage, "-C %s: there is no such folder", dir)
	}
	return nil
}

// path resolves a path that the user typed. The process never changes its own directory, even for -C.
func (a *app) path(typed string) string { return config.Within(a.options.Dir, typed) }
