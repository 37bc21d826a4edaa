package cli

import (
	"bytes"
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/schema"
	"github.com/patchbay-mcp/patchbay/internal/service"
)

func init() { register(groupUse, (*app).callCommand) }

type callFlags struct {
	help      quietFlag
	maxTokens int
	unchecked bool
}

func (a *app) callCommand() *cobra.Command {
	var flags callFlags
	cmd := &cobra.Command{
		Use:   "call SERVER.TOOL [ARG...]",
		Short: "Call a tool",
		Long: `Call a tool and print its result. With --help after a tool's name, print that tool's manual.

  key=text    typed by the tool's schema; repeat a key to fill an array; a.b=text nests
  key:=JSON   sent as it is
  key@path    the text of a file, or of stdin for key@-
  '{…}' or -  one JSON object, or one on stdin, that gives them all`,
		Example: `  patchbay call memory.search_nodes query=Ada
  patchbay call github.create_issue title=Crash labels=bug labels=p1 body@report.md
  patchbay call memory.read_graph | jq '.entities[].name'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0 && bool(flags.help):
				return cmd.Help()
			case len(args) == 0:
				return fault.New(fault.Usage, "name the tool to call").WithHint("list them with: patchbay tools")
			case cmd.Flags().Changed("max-tokens") && flags.maxTokens <= 0:
				return fault.New(fault.Usage, "--max-tokens must be above zero").WithHint("leave it out for the whole result")
			}
			return a.call(cmd.Context(), args, flags)
		},
	}
	cmd.Flags().VarPF(&flags.help, "help", "h", "print the tool's manual, or this help").NoOptDefVal = "true"
	cmd.Flags().IntVar(&flags.maxTokens, "max-tokens", 0, "save a result of more than `N` tokens to a file, and print a preview")
	cmd.Flags().BoolVar(&flags.unchecked, "unchecked", false, "send the arguments even if the tool's schema forbids them")
	return cmd
}

// A quietFlag always reads as false to cobra, which would otherwise answer --help itself, with no
// global flags applied and no way to fail.
type quietFlag bool

func (*quietFlag) String() string { return "false" }
func (*quietFlag) Type() string   { return "bool" }

func (f *quietFlag) Set(value string) error {
	on, err := strconv.ParseBool(value)
	*f = quietFlag(on)
	return err
}

func (a *app) call(ctx context.Context, args []string, flags callFlags) error {
	host, err := a.host(ctx)
	if err != nil {
		return err
	}
	ctx, settle := a.withProgress(ctx)
	defer settle()
	tool, words, err := a.findTool(ctx, host, args)
	if err != nil {
		return err
	}
	if flags.help {
		a.printManual(tool)
		return nil
	}
	read := a.argumentReader(ctx)
	arguments, warnings, err := prepareArguments(tool, words, read, flags.unchecked)
	if err != nil {
		if fresh, changed := refreshed(ctx, host, tool); changed {
			arguments, warnings, err = prepareArguments(fresh, words, read, flags.unchecked)
		}
	}
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		a.warn("%s", warning)
	}
	result, err := host.Call(ctx, tool.ID, arguments)
	settle()
	if err != nil {
		return err
	}
	return a.printToolResult(tool, result, flags.maxTokens)
}

func prepareArguments(tool patchbay.Tool, words []string, read func(string) ([]byte, error), unchecked bool) (arguments rawjson.Value, warnings []string, err error) {
	input := schema.Parse(tool.InputSchema)
	if arguments, err = input.Arguments(words, read); err == nil && !unchecked {
		warnings, err = input.Check(dottedName(tool), arguments)
	}
	return arguments, warnings, err
}

// refreshed asks the server itself for a tool, so that a cached schema does not refuse what a newer one takes.
func refreshed(ctx context.Context, host service.Host, cached patchbay.Tool) (fresh patchbay.Tool, changed bool) {
	_, _ = host.Check(ctx, cached.Server) // If the server is down, the cached schema's verdict stands.
	fresh, err := host.Tool(ctx, cached.ID)
	return fresh, err == nil && !bytes.Equal(fresh.InputSchema, cached.InputSchema)
}

func (a *app) printToolResult(tool patchbay.Tool, result rawjson.Value, maxTokens int) (failure error) {
	if rawjson.True(rawjson.Get(result, "isError")) {
		failure = fault.New(fault.Failure, "%s reported an error", dottedName(tool))
	}
	if maxTokens > 0 {
		var err error
		limit := output.Limit{Tokens: maxTokens, ToolChars: tool.MaxResultChars}
		if result, err = output.NewStore(a.options.CacheDir).Limit(result, limit); err != nil {
			a.warn("%v", err)
		} else if warning := output.Warning(result); warning != "" {
			a.warn("%s", warning)
		}
	}
	if a.json {
		a.stdout.json(result)
		return failure
	}
	if a.printContent(result); failure != nil && !a.stdout.terminal {
		a.stdout.printf("\n") // With 2>&1, our own message follows.
	}
	return failure
}
