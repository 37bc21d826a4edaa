package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/schema"
	"github.com/patchbay-mcp/patchbay/internal/service"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// A completer offers words for one press of Tab. It asks only for what is cached, so nothing starts,
// and ignores errors, which a shell has nowhere to show.
type completer struct {
	ctx  context.Context
	host service.Host
	args []string // the command's earlier arguments
	word string   // what there is of this one
}

type completions = []schema.Completion

// addCompletion gives each command that takes names a completer, unless it has its own.
func (a *app) addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		var offer func(completer) completions
		switch cmd.Name() {
		case "remove", "login", "logout", "logs", "restart", "prompts":
			offer = completer.oneServer
		case "tools":
			offer = completer.serverOrTool
		case "call":
			offer = a.callOrFile
		case "prompt":
			offer = completer.prompt
		case "read", "resources", "expand":
			offer = completer.mention
		case "completion":
			a.mendScripts(cmd)
		case "search":
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		if offer != nil && cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = a.completeWith(offer)
		}
		if cmd.ValidArgsFunction != nil {
			cmd.ValidArgsFunction = guardCompletion(cmd.ValidArgsFunction)
		}
		for _, flag := range []string{"server", "only"} {
			if cmd.Flags().Lookup(flag) != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag, guardCompletion(a.completeWith(completer.anyServer))) // Fails only if it has its own.
			}
		}
	}
}

// mendScripts makes an unknown shell an error, and corrects cobra's script for fish. That one strips the
// quotes from earlier words and then evaluates them, so it would run the second half of sql='a; b'.
func (a *app) mendScripts(completion *cobra.Command) {
	completion.Args = unknownCommand
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	fish, _, _ := completion.Find([]string{"fish"})
	fish.RunE = func(cmd *cobra.Command, _ []string) error {
		var script strings.Builder
		plain, _ := cmd.Flags().GetBool("no-descriptions")
		err := cmd.Root().GenFishCompletion(&script, !plain)
		const words = "set -l args (commandline -opc)"
		a.stdout.printf("%s", strings.Replace(script.String(), words, words+"\n    set args $args[1] (string escape -- $args[2..-1])", 1))
		return err
	}
}

// guardCompletion applies flags such as -C, which cobra parses only after its hooks have run,
// and keeps a name from becoming a command.
func guardCompletion(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if cmd.Root().PersistentPreRunE(cmd, args) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		offered, directive := complete(cmd, args, word)
		// bash inserts the common start of several matches unquoted, and the next Tab evaluates the line.
		return slices.DeleteFunc(slices.Clone(offered), func(offer string) bool {
			name, _, _ := strings.Cut(offer, "\t")
			return strings.ContainsAny(name, "$`;|&<>()'\"\\!")
		}), directive
	}
}

func (a *app) completeWith(offer func(completer) completions) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
		host, err := a.hostIfRunning(cmd.Context())
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		var words []cobra.Completion
		directive := cobra.ShellCompDirectiveNoFileComp
		for _, offered := range offer(completer{cmd.Context(), host, args, word}) {
			if !strings.HasPrefix(offered.Word, word) || text.Line(offered.Word) != offered.Word {
				continue
			}
			words = append(words, cobra.CompletionWithDesc(offered.Word, summary(offered.Description, briefSummary)))
			if offered.Partial {
				directive |= cobra.ShellCompDirectiveNoSpace
			}
		}
		return words, directive
	}
}

func (c completer) anyServer() (all completions) {
	listing, _ := c.host.Servers(c.ctx)
	for _, server := range listing.Servers {
		all = append(all, schema.Completion{Word: server.Name, Description: server.Target})
	}
	return all
}

func (c completer) oneServer() completions {
	if len(c.args) > 0 {
		return nil
	}
	return c.anyServer()
}

// byServer offers the servers, as the start of a word, until the word names one; and then what that one has.
func (c completer) byServer(before, after string, within func(server string) completions) (all completions) {
	for _, server := range c.anyServer() {
		start := before + server.Word + after
		if !strings.HasPrefix(c.word, start) {
			all = append(all, schema.Completion{Word: start, Description: server.Description, Partial: true})
			continue
		}
		for _, item := range within(server.Word) {
			item.Word = start + item.Word
			all = append(all, item)
		}
	}
	return all
}

func (c completer) cachedTools(server string) []patchbay.Tool {
	list, _ := c.host.Tools(c.ctx, patchbay.Filter{Server: server, Cached: true})
	return list.Tools
}

func (c completer) toolsOf(server string) (all completions) {
	for _, tool := range c.cachedTools(server) {
		all = append(all, schema.Completion{Word: tool.Name, Description: tool.Description})
	}
	return all
}

func (c completer) serverOrTool() completions {
	switch {
	case len(c.args) == 1:
		return c.toolsOf(c.args[0])
	case len(c.args) > 1:
		return nil
	case strings.Contains(c.word, "."):
		return append(c.anyServer(), c.byServer("", ".", c.toolsOf)...)
	}
	all := c.anyServer()
	for i := range all {
		all[i].Partial = true // .TOOL may follow.
	}
	return all
}

func (c completer) call() completions {
	switch {
	case len(c.args) == 0:
		return c.byServer("", ".", c.toolsOf)
	case len(c.args) == 1 && meansServer(c.ctx, c.host, c.args[0]):
		return c.toolsOf(c.args[0])
	}
	name, earlier := toolName(c.ctx, c.host, c.args)
	likely, _, _ := strings.Cut(name, ".")
	for _, server := range []string{likely, ""} { // All servers' tools are asked for only if need be.
		for _, tool := range c.cachedTools(server) {
			if spells(name, tool.Server, tool.Name, tool.ID) {
				return schema.Parse(tool.InputSchema).Complete(earlier, c.word)
			}
		}
	}
	return nil
}

// callOrFile does for key@path what a shell does only for a whole word.
func (a *app) callOrFile(c completer) (all completions) {
	key, start, reads := strings.Cut(c.word, "@")
	if !reads || key == "" || strings.Contains(key, "=") || len(c.args) == 0 {
		return c.call()
	}
	folder, name := filepath.Split(start)
	entries, _ := os.ReadDir(a.argumentPath(folder))
	for _, entry := range entries {
		offered := schema.Completion{Word: key + "@" + folder + entry.Name(), Partial: entry.IsDir()}
		if entry.IsDir() {
			offered.Word += "/"
		}
		if name != "" || !strings.HasPrefix(entry.Name(), ".") {
			all = append(all, offered)
		}
	}
	return all
}

// spells stands in for the host's own look-up, which may start a server.
func spells(typed, server, name, id string) bool {
	return typed == server+"."+name || typed == id || typed == "mcp__"+id
}

func (c completer) cachedPrompts(server string) []patchbay.Prompt {
	list, _ := c.host.Prompts(c.ctx, patchbay.Filter{Server: server, Cached: true})
	return list.Prompts
}

func (c completer) prompt() (all completions) {
	if len(c.args) == 0 {
		return c.byServer("", ".", func(server string) (names completions) {
			for _, prompt := range c.cachedPrompts(server) {
				names = append(names, schema.Completion{Word: prompt.Name, Description: prompt.Description})
			}
			return names
		})
	}
	for _, prompt := range c.cachedPrompts("") {
		if !spells(strings.TrimPrefix(c.args[0], "/"), prompt.Server, prompt.Name, prompt.ID) {
			continue
		}
		for _, argument := range prompt.Arguments {
			start := argument.Name + "="
			if !slices.ContainsFunc(c.args, func(given string) bool { return strings.HasPrefix(given, start) }) {
				all = append(all, schema.Completion{Word: start, Description: argument.Description, Partial: true})
			}
		}
	}
	return all
}

func (c completer) mention() completions {
	return c.byServer("@", ":", func(server string) (all completions) {
		list, _ := c.host.Resources(c.ctx, patchbay.Filter{Server: server, Cached: true})
		for _, resource := range list.Resources {
			uri := resource.URI
			if resource.Template {
				uri, _, _ = strings.Cut(uri, "{")
			}
			all = append(all, schema.Completion{Word: uri, Description: resource.Name, Partial: resource.Template})
		}
		return all
	})
}

// completeConfigured offers the names of the servers for which wanted, if given, is true.
func (a *app) completeConfigured(wanted func(*resolve.Server) bool) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if s, err := a.setup(); err == nil {
			for i := range s.Plan.Servers {
				if server := &s.Plan.Servers[i]; wanted == nil || wanted(server) {
					names = append(names, text.Line(server.Name))
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
