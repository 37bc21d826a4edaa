// Package doctor explains a configuration: which definition won and why, what is wrong, and what to type.
// It prints nothing, so that the command line and the panel can show the same findings.
package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/setup"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Report is all that doctor has to say. It holds no secrets.
type Report struct {
	Servers  []Server  `json:"servers"`
	Problems []Finding `json:"problems"` // about files, and about entries that did not load
}

// Server is one server's story.
type Server struct {
	patchbay.Server
	Rule      string            `json:"rule,omitzero"` // the one that approved, rejected or blocked it
	Variables []config.Variable `json:"variables"`
	Shadows   []Shadow          `json:"shadows"`
	Findings  []Finding         `json:"findings"`
}

// A Shadow is a definition of the same name that is not used.
type Shadow struct {
	Scope  config.Scope `json:"scope"`
	Source string       `json:"source"`
	Line   int          `json:"line"`
	Target string       `json:"target"`
	Reason string       `json:"reason,omitzero"` // why it does not count, if it is not just weaker
	Lost   []string     `json:"lost"`            // the fields that it has and the winner lacks
}

// A Finding is one thing that is wrong.
type Finding = config.Problem

// Examine reports on the servers of a listing, which has their status. If names are given, it reports on those alone.
func Examine(s *setup.Setup, listing patchbay.Listing, names ...string) Report {
	wanted := func(name string) bool { return len(names) == 0 || slices.Contains(names, name) }
	views := make(map[string]patchbay.Server, len(listing.Servers))
	for _, view := range listing.Servers {
		views[view.Name] = view
	}
	findings, byServer := collect(s), map[string][]Finding{}
	for _, finding := range findings {
		byServer[finding.Server] = append(byServer[finding.Server], finding)
	}
	var report Report
	reported := map[string]bool{}
	for i := range s.Plan.Servers {
		if server := &s.Plan.Servers[i]; wanted(server.Name) {
			report.Servers = append(report.Servers, examineServer(server, views[server.Name], byServer[server.Name]))
			reported[server.Name] = true
		}
	}
	for _, finding := range findings {
		if !reported[finding.Server] && (finding.Server == "" && concerns(finding, report.Servers, names) || wanted(finding.Server)) {
			report.Problems = append(report.Problems, finding)
		}
	}
	return report
}

// concerns reports whether a finding about a file bears on the servers that were asked about.
func concerns(finding Finding, servers []Server, names []string) bool {
	return len(servers) < len(names) || slices.ContainsFunc(servers, func(s Server) bool { return s.Source == finding.File })
}

// Unreadable returns the report for an error of [setup.Load] that is about a file, and false for any other.
func Unreadable(err error) (Report, bool) {
	failure, ok := errors.AsType[*config.FileError](err)
	if !ok {
		return Report{}, false
	}
	return Report{Problems: []Finding{failure.Problem}}, true
}

// Findings returns every finding of the report.
func (r Report) Findings() []Finding {
	all := slices.Clone(r.Problems)
	for _, server := range r.Servers {
		all = append(all, server.Findings...)
	}
	return all
}

// collect adds to the problems of loading those that take a closer look.
func collect(s *setup.Setup) []Finding {
	all := slices.Concat(s.Plan.Problems, misplacedFiles(s))
	for _, d := range s.Definitions {
		if d.Scope != config.Plugin && !d.Provided { // Those two are not the user's to correct.
			all = append(all, lint(d)...)
		}
	}
	return all
}

// misplacedFiles finds servers in the files where people expect Claude Code to look for them.
func misplacedFiles(s *setup.Setup) (problems []config.Problem) {
	for _, place := range []struct {
		dir   string
		scope config.Scope
	}{{s.Places.ClaudeDir(), config.User}, {filepath.Join(s.Folders.Root, ".claude"), config.Project}} {
		for _, name := range []string{".mcp.json", "mcp.json"} {
			file := filepath.Join(place.dir, name)
			if _, err := os.Stat(file); err == nil && !slices.ContainsFunc(s.Definitions, func(d *config.Definition) bool { return d.File == file }) &&
				!slices.ContainsFunc(problems, func(p config.Problem) bool { return p.File == file }) {
				problems = append(problems, config.Problem{
					File: file, Severity: config.Warning, Message: "neither Claude Code nor patchbay reads this file",
					Hint: "run: patchbay import " + text.ShellWord(file) + " -s " + string(place.scope),
				})
			}
		}
	}
	return problems
}

func examineServer(server *resolve.Server, view patchbay.Server, findings []Finding) Server {
	d := server.Definition
	out := Server{Server: view, Rule: server.Reason, Variables: d.Variables, Findings: findings}
	if strings.HasPrefix(out.Rule, "by ") { // The reason continues the status: "disabled by …".
		out.Rule = string(view.Status) + " " + out.Rule
	}
	if view.Status == patchbay.StatusFailed {
		out.Hint = "" // Its finding has a better one than to run doctor.
	}
	for _, other := range server.Others {
		shadow := Shadow{Scope: other.Scope, Source: other.File, Line: other.Line, Target: other.Target(), Lost: lost(other.Definition, d)}
		if other.Verdict != resolve.Allowed {
			shadow.Reason = standing(other)
		} else if len(shadow.Lost) > 0 {
			out.Findings = append(out.Findings, lostFinding(other.Definition, d, shadow.Lost))
		}
		out.Shadows = append(out.Shadows, shadow)
	}
	out.Findings = append(out.Findings, health(server, view)...)
	return out
}

func standing(c resolve.Candidate) string {
	if c.Verdict == resolve.Rejected {
		return "rejected " + c.Reason
	}
	return "pending: " + c.Reason
}
