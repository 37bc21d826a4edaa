package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/schema"
	"github.com/patchbay-mcp/patchbay/internal/service"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupUse, (*app).toolsCommand) }

func (a *app) toolsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tools [SERVER[.TOOL]]",
		Short: "List tools with their signatures, or print one tool's manual",
		Example: `  patchbay tools
  patchbay tools memory
  patchbay tools memory.create_entities`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := a.withCaller(cmd.Context())
			host, err := a.host(ctx)
			switch {
			case err != nil:
				return err
			case len(args) == 0:
				return a.listTools(ctx, host, "")
			case len(args) == 1 && meansServer(ctx, host, args[0]):
				return a.listTools(ctx, host, args[0])
			}
			tool, rest, err := a.findTool(ctx, host, args)
			if err != nil {
				return err
			}
			if len(rest) > 0 {
				return usageError(cmd, fault.New(fault.Usage, "unexpected %q after the tool's name", rest[0]))
			}
			a.printManual(tool)
			return nil
		},
	}
}

func (a *app) listTools(ctx context.Context, host service.Host, server string) error {
	var list patchbay.ToolList
	err := a.withConsent(ctx, func() (err error) {
		list, err = host.Tools(ctx, patchbay.Filter{Server: server})
		return err
	})
	if err != nil {
		return err
	}
	a.printTools(list, briefSummary)
	if len(list.Tools)+len(list.Unavailable)+len(list.Omitted) == 0 && !a.json {
		a.remark("There are no tools.")
		a.hint("see the servers with: patchbay list")
	}
	return nil
}

// meansServer reports whether a word is a server's name, or could be no tool's.
func meansServer(ctx context.Context, host service.Host, name string) bool {
	if !strings.Contains(name, ".") && !strings.Contains(name, "__") {
		return true
	}
	listing, _ := host.Servers(ctx) // The request that follows reports what is wrong.
	return slices.ContainsFunc(listing.Servers, func(server patchbay.Server) bool { return server.Name == name })
}

// toolName takes a tool's name from the start of args, where it is one word or SERVER TOOL.
func toolName(ctx context.Context, host service.Host, args []string) (name string, rest []string) {
	if len(args) > 1 && args[1] != "-" && !strings.ContainsAny(args[1], "=@{") && meansServer(ctx, host, args[0]) {
		return args[0] + "." + args[1], args[2:]
	}
	return args[0], args[1:]
}

// findTool looks up the tool that args start with, asking for its server's approval if that is in the way.
func (a *app) findTool(ctx context.Context, host service.Host, args []string) (tool patchbay.Tool, rest []string, err error) {
	name, rest := toolName(ctx, host, args)
	err = a.withConsent(ctx, func() (err error) {
		tool, err = host.Tool(ctx, name)
		return err
	})
	return tool, rest, err
}

func dottedName(tool patchbay.Tool) string { return tool.Server + "." + tool.Name }

// printTools prints one tool a line, and on stderr what is missing from the list.
func (a *app) printTools(list patchbay.ToolList, summaryLength int) {
	if a.json {
		a.printJSON(list)
		return
	}
	rows := a.stdout.rows()
	for _, tool := range list.Tools {
		rows.add(a.signature(tool), summary(tool.Description, summaryLength))
	}
	rows.end()
	for _, tool := range list.Omitted {
		a.warn("%s", text.Line(tool.Server+"."+tool.Name+" is left out: "+tool.Reason))
	}
	for _, name := range list.Unknown {
		a.warn("no tool is named %q", text.Cut(name, briefSummary))
	}
	a.warnUnavailable(list.Unavailable)
}

func (a *app) signature(tool patchbay.Tool) string {
	line := a.stdout.paint(text.Bold, text.Line(dottedName(tool))) + schema.Parse(tool.InputSchema).Signature("")
	if tool.ReadOnly {
		line += " " + a.stdout.paint(text.Green, "[read-only]")
	} else if rawjson.True(rawjson.Get(tool.Definition, "annotations", "destructiveHint")) {
		line += " " + a.stdout.paint(text.Red, "[destructive]")
	}
	if tool.NeedsConfirm {
		line += " " + a.stdout.paint(text.Yellow, "[asks first]")
	}
	return line
}

// printManual prints everything about one tool, with nothing cut.
func (a *app) printManual(tool patchbay.Tool) {
	if a.json {
		whole := rawjson.Open(rawjson.Encode(tool))
		for _, key := range []string{"title", "outputSchema", "annotations", "_meta"} {
			whole = whole.With(key, rawjson.Get(tool.Definition, key))
		}
		a.printJSON(map[string][]rawjson.Value{"tools": {whole.Bytes()}, "unavailable": {}})
		return
	}
	a.stdout.printf("%s\n", a.signature(tool))
	if description := strings.TrimSpace(text.Printable(tool.Description)); description != "" {
		a.stdout.printf("\n%s\n", description)
	}
	section := func(heading, body string) {
		if body != "" {
			a.stdout.printf("\n%s\n%s", a.stdout.paint(text.Bold, heading), body)
		}
	}
	input := schema.Parse(tool.InputSchema)
	section("Arguments:", input.Manual())
	section("Returns:", schema.Parse(rawjson.Get(tool.Definition, "outputSchema")).Manual())
	example := append([]string{text.Command("call", dottedName(tool))}, input.Example()...)
	section("Usage:", "  "+strings.Join(example, " ")+"\n")
}
