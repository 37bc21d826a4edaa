package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/demo"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupRun, (*app).demoCommand) }

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Take a tour, offline and in a temporary home",
		Long: `Run the main commands against a small built-in server, and print each with its output.
The tour needs no network, uses none of your servers or logins, and leaves nothing behind.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.tour(cmd.Context()) },
	}
	cmd.AddCommand(&cobra.Command{
		Use: "server note|issue", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return demo.Serve(cmd.Context(), args[0], a.stdin, a.stdout)
		},
	})
	return cmd
}

func (a *app) tour(ctx context.Context) error {
	if a.json {
		return fault.New(fault.Usage, "the demo has no JSON form")
	}
	a.stdout.printf("A tour of patchbay, in a temporary home and project.\n")
	err := demo.Tour(ctx, a.env(), func(options patchbay.Options, step demo.Step) int {
		if step.Remark != "" {
			a.stdout.printf("\n%s\n", a.stdout.paint(text.Cyan, "# "+step.Remark))
		}
		a.stdout.printf("%s\n", a.stdout.paint(text.Bold, "$ patchbay "+commandLine(step.Args)))
		inner := newApp(options, strings.NewReader(""), nil, nil)
		inner.stdout = &stream{to: a.stdout, terminal: true, colour: a.stdout.colour} // A person reads it, even from a pipe.
		inner.stderr = inner.stdout
		return inner.run(ctx, step.Args)
	})
	if err == nil {
		a.stdout.printf("\nAll of that is gone again. For your own servers, run: patchbay list, or patchbay panel\n")
	}
	return err
}

// commandLine quotes words as a person would: in key=value, only the value.
func commandLine(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if key, value, assigns := strings.Cut(arg, "="); assigns {
			words[i] = key + "=" + text.ShellWord(value)
		} else {
			words[i] = text.ShellWord(arg)
		}
	}
	return strings.Join(words, " ")
}
