package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/setup"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func (a *app) selection() config.Selection {
	o := &a.options
	return config.Selection{
		MCPConfigs: o.MCPConfigs, Strict: o.Strict, Settings: o.Settings,
		SettingSources: o.SettingSources, Connectors: o.Connectors, ApproveProjectServers: o.ApproveProjectServers,
	}
}

// setup reads the configuration for a command that shows more of it than a Host does.
func (a *app) setup() (*setup.Setup, error) { return setup.Load(a.places(), a.selection()) }

func addNoCheck(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("no-check", false, "start and contact nothing")
}

// listing returns the servers after a check of the named ones, or of all.
func (a *app) listing(ctx context.Context, noCheck bool, names ...string) (patchbay.Listing, error) {
	if noCheck {
		host, err := a.local(ctx)
		if err != nil {
			return patchbay.Listing{}, err
		}
		return host.Servers(ctx)
	}
	host, err := a.hostIfRunning(ctx)
	if err != nil {
		return patchbay.Listing{}, err
	}
	return host.Check(ctx, names...)
}

// status words a server's status as claude mcp does.
func (a *app) status(server patchbay.Server) string {
	colour, words := dim, "- Not checked"
	switch server.Status {
	case patchbay.StatusConnected:
		colour, words = green, "✔ Connected"
	case patchbay.StatusConnecting:
		words = "… Connecting"
	case patchbay.StatusNeedsAuth:
		colour, words = yellow, "! Needs authentication"
	case patchbay.StatusFailed:
		colour, words = red, "✘ Failed to connect"
	case patchbay.StatusPending:
		colour, words = yellow, "⏸ Pending approval"
	case patchbay.StatusRejected:
		colour, words = red, "✘ Rejected"
	case patchbay.StatusBlocked:
		colour, words = red, "✘ Blocked"
	case patchbay.StatusDisabled:
		words = "⊘ Disabled for this project"
	case patchbay.StatusNotConfigured:
		words = "- Not configured"
	}
	return a.stdout.paint(colour, words)
}

// issue says why a server cannot be used, or "" if nothing stands in the way.
func issue(server patchbay.Server) string {
	if server.Status == patchbay.StatusConnected || server.Status == patchbay.StatusIdle {
		return ""
	}
	return text.Line(server.Detail)
}

// printHint prints a hint on stdout. On a terminal the reader is the user whom it says to ask.
func (a *app) printHint(indent, hint string) {
	if a.stdout.terminal {
		hint = strings.TrimPrefix(hint, "ask the user to ")
	}
	if hint != "" {
		a.stdout.printf("%s%s %s\n", indent, a.stdout.paint(cyan, "hint:"), text.Line(hint))
	}
}

// printProblems prints problems under the files that they are about.
func (a *app) printProblems(problems []patchbay.Problem) {
	var files []string
	byFile := map[string][]patchbay.Problem{}
	for _, problem := range problems {
		if byFile[problem.File] == nil {
			files = append(files, problem.File)
		}
		byFile[problem.File] = append(byFile[problem.File], problem)
	}
	for _, file := range files {
		a.stdout.printf("\n%s\n", a.stdout.paint(bold, text.Line(file)))
		for _, problem := range byFile[file] {
			var place []string
			if problem.Server != "" {
				place = append(place, "["+problem.Server+"]")
			}
			if problem.Line > 0 {
				place = append(place, fmt.Sprintf("line %d:", problem.Line))
			}
			a.printProblem(strings.Join(place, " "), problem)
		}
	}
}

func (a *app) printProblem(place string, problem patchbay.Problem) {
	label := a.stdout.paint(yellow, "[Warning]")
	if problem.Severity == config.Error {
		label = a.stdout.paint(red, "[Error]")
	}
	message := strings.ReplaceAll(text.Printable(strings.TrimSpace(text.Line(place)+" "+problem.Message)), "\n", "\n    ")
	a.stdout.printf("  %s %s\n", label, message)
	a.printHint("    ", problem.Hint)
}
