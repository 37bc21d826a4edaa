package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/doctor"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupUnderstand, (*app).doctorCommand) }

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [NAME]",
		Short: "Say which definition won, what is wrong and what to type",
		Long: `For each server, show the definition that won, those that it shadows, the rule that lets it run or stops it,
the variables that it needs and the result of a live check. Exit 1 if there is an error, so that
"doctor --no-check" can check .mcp.json in CI.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeConfigured(nil),
	}
	noCheck := addNoCheck(cmd)
	fix := cmd.Flags().Bool("fix", false, "apply the repairs whose meaning is certain")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		result, err := a.diagnose(cmd.Context(), names, *noCheck, *fix)
		if report, ok := doctor.Unreadable(err); ok {
			result.Report = report
		} else if err != nil {
			return err
		}
		if a.json {
			a.printJSON(result)
		} else {
			a.printDiagnosis(result)
		}
		if slices.ContainsFunc(result.Findings(), isError) {
			return errReported
		}
		return nil
	}
	return cmd
}

func isError(f doctor.Finding) bool { return f.Severity == config.Error }

type diagnosis struct {
	doctor.Report
	Fixed   []doctor.Repair `json:"fixed"`
	Fixable []doctor.Repair `json:"fixable"`
}

func (a *app) diagnose(ctx context.Context, names []string, noCheck, fix bool) (result diagnosis, err error) {
	s, err := a.setup()
	if err == nil && fix {
		result.Fixed, err = doctor.Fix(ctx, s, names...)
		for _, repair := range result.Fixed {
			a.printRepair("Fixed", repair)
		}
		if err == nil {
			s, err = a.setup()
		}
	}
	if err != nil {
		return result, err
	}
	for _, name := range names {
		_, unknown := s.Server(name)
		if unknown != nil && !slices.ContainsFunc(s.Plan.Problems, func(p patchbay.Problem) bool { return p.Server == name || p.Server == "" && isError(p) }) {
			return result, unknown
		}
		noCheck = noCheck || unknown != nil
	}
	listing, err := a.listing(ctx, noCheck, names...)
	if err != nil {
		return result, err
	}
	result.Report, result.Fixable = doctor.Examine(s, listing, names...), doctor.Repairs(s, names...)
	return result, nil
}

func (a *app) printRepair(lead string, repair doctor.Repair) {
	if a.json {
		return
	}
	a.done("%s %s", lead, strings.TrimPrefix(repair.Server+" in ", " in ")+config.Place(repair.File, repair.Line))
	for _, change := range repair.Changes {
		a.stdout.printf("  %s\n", text.Line(change))
	}
	a.stdout.printf("\n")
}

func (a *app) printDiagnosis(result diagnosis) {
	for i, server := range result.Servers {
		if i > 0 {
			a.stdout.printf("\n")
		}
		a.printStory(server)
	}
	a.printProblems(result.Problems)
	findings := result.Findings()
	if len(result.Servers)+len(findings) > 0 {
		a.stdout.printf("\n")
	}
	for _, repair := range result.Fixable {
		a.printRepair("Can fix", repair)
	}
	warnings := len(slices.DeleteFunc(slices.Clone(findings), isError))
	a.stdout.printf("%s, %s, %s\n", text.Count(len(result.Servers), "server"), text.Count(len(findings)-warnings, "error"), text.Count(warnings, "warning"))
	if len(result.Fixable) > 0 {
		a.printHint("", "to apply the repairs above, run: patchbay doctor --fix")
	}
}

func (a *app) printStory(s doctor.Server) {
	line := func(label, value string) {
		if value != "" {
			a.stdout.printf("  %s %s\n", a.stdout.paint(text.Dim, fmt.Sprintf("%-8s", label)), text.Line(value))
		}
	}
	status := a.status(s.Server)
	if s.Status == patchbay.StatusConnected {
		status += " — " + text.Count(s.Tools, "tool")
	}
	a.stdout.printf("%s: %s\n", a.stdout.paint(text.Bold, text.Line(s.Name)), status)
	line("defined", s.Scope+" scope, "+config.Place(s.Source, s.Line))
	line(s.Type, s.Target)
	if s.Status != patchbay.StatusBlocked { // whose rule is one of its findings
		line("rule", s.Rule)
	}
	for _, variable := range s.Variables {
		line("needs", variable.String())
	}
	for _, shadow := range s.Shadows {
		story := fmt.Sprintf("%s scope, %s: %s", shadow.Scope, config.Place(shadow.Source, shadow.Line), shadow.Target)
		if shadow.Reason != "" {
			story += " (" + shadow.Reason + ")"
		}
		line("shadows", story)
	}
	if !slices.ContainsFunc(s.Findings, func(f doctor.Finding) bool { return f.Hint == s.Hint }) && s.Status != patchbay.StatusNeedsAuth {
		a.printHint("  ", s.Hint)
	}
	for _, finding := range s.Findings {
		place := ""
		if finding.File != s.Source || finding.Line != s.Line {
			place = config.Place(finding.File, finding.Line) + ":"
		}
		a.printProblem(place, finding)
	}
}
