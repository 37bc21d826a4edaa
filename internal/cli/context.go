package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/agent"
	"github.com/patchbay-mcp/patchbay/internal/child"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupUnderstand, (*app).contextCommand) }

const (
	contextBarCells = 20
	heaviestShown   = 5
)

type contextReport struct {
	agent.Cost
	Alternatives []alternative          `json:"alternatives"`
	Unavailable  []patchbay.Unavailable `json:"unavailable"`
}

// An alternative is an installed command that does a server's job.
type alternative struct {
	Server  string `json:"server"`
	Command string `json:"command"`
}

func (a *app) contextCommand() *cobra.Command {
	var window int
	cmd := &cobra.Command{
		Use:   "context",
		Short: "Show how much of a model's context each server takes",
		Long: `Show how many tokens each server's tools take up front and how many are deferred until a search
finds them, as the gateway offers them under ENABLE_TOOL_SEARCH. Tokens are estimated as characters / 4.`,
		Example: `  patchbay context
  ENABLE_TOOL_SEARCH=false patchbay context`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if window <= 0 {
				return usageError(cmd, fault.New(fault.Usage, "--context-window must be above zero"))
			}
			report, err := a.measureContext(cmd.Context(), window)
			switch {
			case err != nil:
				return err
			case a.json:
				a.printJSON(report)
			default:
				a.printContext(report)
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&window, "context-window", agent.DefaultContextWindow, "the model's context, in `TOKENS`")
	return cmd
}

func (a *app) measureContext(ctx context.Context, window int) (report contextReport, err error) {
	host, err := a.host(ctx)
	if err != nil {
		return report, err
	}
	env, err := a.settingsEnv(ctx)
	if err != nil {
		return report, err
	}
	offer, err := agent.New(host, agent.Options{Env: env, ContextWindow: window}).Offer(ctx)
	if err != nil {
		return report, err
	}
	report = contextReport{Cost: offer.Cost(), Unavailable: offer.Unavailable}
	listing, err := host.Servers(ctx)
	for _, server := range listing.Servers {
		if command := commandInPlaceOf(server); command != "" && server.Tools > 0 {
			if _, missing := child.LookPath(config.Launch{Command: command, Env: a.env(), Dir: a.options.Dir}); missing == nil {
				report.Alternatives = append(report.Alternatives, alternative{server.Name, command})
			}
		}
	}
	return report, err
}

// commandInPlaceOf goes by a word of the server's name, or by the vendor's own package or address.
func commandInPlaceOf(server patchbay.Server) string {
	words := strings.FieldsFunc(strings.ToLower(server.Name), func(r rune) bool { return !unicode.IsLetter(r) })
	for _, known := range []struct{ command, names, targets string }{
		{"gh", "github", "api.githubcopilot.com github-mcp-server server-github"},
		{"aws", "aws", "aws-api-mcp-server"},
		{"gcloud", "gcloud gcp", "gcloud-mcp"},
		{"sentry-cli", "sentry", "mcp.sentry.dev @sentry/mcp-server"},
	} {
		if slices.ContainsFunc(strings.Fields(known.names), func(name string) bool { return slices.Contains(words, name) }) ||
			slices.ContainsFunc(strings.Fields(known.targets), func(part string) bool { return strings.Contains(server.Target, part) }) {
			return known.command
		}
	}
	return ""
}

func (a *app) printContext(report contextReport) {
	share := func(tokens int) string { return fmt.Sprintf("%.1f%%", 100*float64(tokens)/float64(report.Window)) }
	rows := append(slices.Clone(report.Servers), agent.ServerCost{Name: "(patchbay)", UpFront: report.Own})
	longest, nameWidth := 1, len("(patchbay)")
	for _, row := range rows {
		longest, nameWidth = max(longest, row.UpFront+row.Deferred), max(nameWidth, len([]rune(text.Line(row.Name))))
	}
	nameWidth = min(nameWidth, 22) // So that a line fits 80 columns, but for a longer name's own.
	const layout = "%-*s  %5s  %8s  %8s  %6s"
	a.stdout.printf("%s\n", a.stdout.paint(text.Bold, fmt.Sprintf(layout, nameWidth, "Server", "Tools", "Up front", "Deferred", "Window")))
	cells := func(tokens int) int { return (tokens*contextBarCells + longest - 1) / longest }
	for _, row := range rows {
		loaded, all := cells(row.UpFront), cells(row.UpFront+row.Deferred)
		bar := a.stdout.paint(text.Yellow, strings.Repeat("█", loaded)) + a.stdout.paint(text.Cyan, strings.Repeat("░", all-loaded))
		a.stdout.printf(layout+"  %s\n", nameWidth, text.Line(row.Name), figure(row.Tools), figure(row.UpFront), figure(row.Deferred),
			share(row.UpFront+row.Deferred), bar)
	}
	a.stdout.printf("\n%s Up front: %d tokens, %s of a window of %d\n", a.stdout.paint(text.Yellow, "█"), report.UpFront, share(report.UpFront), report.Window)
	a.stdout.printf("%s Deferred: %d tokens, %s, loaded only when a search finds them\n", a.stdout.paint(text.Cyan, "░"), report.Deferred, share(report.Deferred))
	if len(report.Tools) > 0 {
		a.stdout.printf("\n%s\n", a.stdout.paint(text.Bold, "Heaviest tools"))
	}
	for _, tool := range report.Tools[:min(len(report.Tools), heaviestShown)] {
		a.stdout.printf("%8d  %s\n", tool.Tokens, text.Line(tool.Server+"."+tool.Name))
	}
	for _, other := range report.Alternatives {
		a.stdout.printf("\n%s is installed and may do the job of %s, at no cost in context.\nTo do without the server: %s\n",
			other.Command, text.Line(other.Server), text.Command("disable", text.Line(other.Server)))
	}
	a.warnUnavailable(report.Unavailable)
}

func figure(n int) string {
	if n == 0 {
		return "-"
	}
	return strconv.Itoa(n)
}
