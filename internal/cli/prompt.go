package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/service"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupUse, (*app).promptCommand) }

func (a *app) promptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "prompt SERVER.NAME [ARG...]",
		Short: "Fill in a prompt and print it",
		Long: `Fill in a prompt and print it. An argument is name=value, or just a value, which goes to
the first argument that has none. Claude Code's /mcp__server__name names a prompt too.`,
		Example: `  patchbay prompt github.review_pr 456
  patchbay prompt jira.create_issue priority=high 'Login fails'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := a.withCaller(cmd.Context())
			var result rawjson.Value
			err := a.usingHost(ctx, func(host service.Host) (err error) {
				result, err = fillPrompt(ctx, host, strings.TrimPrefix(args[0], "/"), args[1:])
				return err
			})
			switch {
			case err != nil:
				return err
			case a.json:
				a.stdout.json(result)
			default:
				a.printContent(promptContent(result))
			}
			return nil
		},
	}
}

func fillPrompt(ctx context.Context, host service.Host, name string, words []string) (rawjson.Value, error) {
	prompt, err := knownPrompt(ctx, host, name)
	if prompt == nil && err == nil {
		// The host's own look-up asks only the server in question, and says what is wrong with a name.
		// Getting a prompt has no effects, and leaves the server's list known.
		result, failure := host.Prompt(ctx, name, nil)
		if prompt, err = knownPrompt(ctx, host, name); prompt == nil && (failure != nil || len(words) == 0) {
			return result, failure
		}
	}
	if err != nil {
		return nil, err
	} else if prompt == nil {
		return nil, fault.New(fault.Usage, "write the prompt's name as it is listed").WithHint("run: patchbay prompts")
	}
	arguments, failure := promptArguments(prompt.Arguments, words)
	if failure != nil {
		return nil, failure.WithHint("usage: patchbay prompt %s", promptUsage(*prompt))
	}
	return host.Prompt(ctx, prompt.ID, arguments)
}

func knownPrompt(ctx context.Context, host service.Host, name string) (*patchbay.Prompt, error) {
	list, err := host.Prompts(ctx, patchbay.Filter{Cached: true})
	for _, prompt := range list.Prompts {
		if spells(name, prompt.Server, prompt.Name, prompt.ID) {
			return &prompt, nil
		}
	}
	return nil, err
}

// promptArguments takes a word for name=value only if the name is declared, so that a value may hold an equals sign.
func promptArguments(declared []patchbay.PromptArgument, words []string) (map[string]string, *fault.Error) {
	var names, positional []string
	for _, argument := range declared {
		names = append(names, argument.Name)
	}
	values := map[string]string{}
	for _, word := range words {
		name, value, named := strings.Cut(word, "=")
		if named && slices.Contains(names, name) {
			values[name] = value
		} else if near := text.Nearest(name, names); named && near != "" {
			return nil, fault.New(fault.Usage, "unknown argument %q (did you mean %q?)", name, near)
		} else {
			positional = append(positional, word)
		}
	}
	for _, argument := range declared {
		switch _, given := values[argument.Name]; {
		case given:
		case len(positional) > 0:
			values[argument.Name], positional = positional[0], positional[1:]
		case argument.Required:
			return nil, fault.New(fault.Usage, "missing argument %q", argument.Name)
		}
	}
	if len(positional) > 0 {
		return nil, fault.New(fault.Usage, "the prompt has no argument for %q; quote a value that has spaces", positional[0])
	}
	return values, nil
}

// promptContent joins a prompt's messages, and names their roles unless all are the user's.
func promptContent(result rawjson.Value) rawjson.Value {
	messages := slices.Collect(rawjson.Elements(rawjson.Get(result, "messages")))
	role := func(message rawjson.Value) string { return rawjson.String(rawjson.Get(message, "role")) }
	dialogue := slices.ContainsFunc(messages, func(message rawjson.Value) bool { return role(message) != "user" })
	var blocks []rawjson.Value
	for _, message := range messages {
		if dialogue {
			blocks = append(blocks, output.TextBlock("["+role(message)+"]"))
		}
		if content := rawjson.Get(message, "content"); content != nil {
			blocks = append(blocks, content)
		}
	}
	return output.Result(blocks...)
}
