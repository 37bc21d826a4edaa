package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/consent"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

type resolver struct {
	*config.Sources
	record   *consent.Record
	policy   policy
	choices  choices
	rules    []toolRule
	disabled map[string]bool
	plan     Plan
}

// Resolve gives the verdict on every server. It changes neither of its arguments.
func Resolve(sources *config.Sources, record *consent.Record) *Plan {
	r := resolver{
		Sources: sources, record: record, policy: newPolicy(sources), choices: newChoices(sources.Settings),
		disabled: map[string]bool{}, plan: Plan{Root: sources.Folders.Root, Problems: slices.Clone(sources.Problems)},
	}
	for _, name := range sources.Disabled {
		r.disabled[name] = true
	}
	r.rules = r.permissionRules()
	for _, skipped := range sources.Skipped {
		r.report(skipped.Warnings...)
	}
	for _, definitions := range byName(sources.Definitions) {
		r.plan.Servers = append(r.plan.Servers, r.decide(definitions))
	}
	r.dropTwins()
	for i := range r.plan.Servers {
		r.reportOn(&r.plan.Servers[i])
	}
	return &r.plan
}

// byName groups definitions, strongest first in each group. An override keeps the place of what it overrides.
func byName(definitions []*config.Definition) (groups [][]*config.Definition) {
	places := make(map[string]int, len(definitions))
	for _, d := range definitions {
		if _, seen := places[d.Name]; !seen {
			places[d.Name], groups = len(groups), append(groups, nil)
		}
		groups[places[d.Name]] = append(groups[places[d.Name]], d)
	}
	for _, group := range groups {
		slices.Reverse(group)
	}
	return groups
}

// decide picks the strongest definition that consent lets through, and judges that one alone:
// if policy blocks it, no weaker one takes its place.
func (r *resolver) decide(definitions []*config.Definition) Server {
	candidates := make([]Candidate, len(definitions))
	for i, d := range definitions {
		candidates[i] = r.consentTo(d)
	}
	best := max(0, slices.IndexFunc(candidates, func(c Candidate) bool { return c.Verdict == Allowed }))
	winner := candidates[best]
	d := winner.Definition
	server := Server{
		Name: d.Name, Scope: string(d.Scope), Source: d.File, Line: d.Line, Target: d.Target(),
		Launch: d.Launch, AlwaysLoad: d.Entry.AlwaysLoad, Definition: d,
		Others: slices.Delete(candidates, best, best+1), winner: winner, rules: r.rulesFor(d.Name),
	}
	server.Verdict, server.Reason, server.Hint = r.judge(winner)
	return server
}

func (r *resolver) judge(c Candidate) (verdict Verdict, reason, hint string) {
	if reason, hint := r.policy.block(c.Definition); reason != "" {
		return Blocked, reason, hint
	}
	ownProgram := c.Launch.Type == config.Stdio && !slices.Contains([]config.Scope{config.Flag, config.Local, config.Project}, c.Scope)
	switch {
	case config.IsGateway(c.Launch.Command, c.Launch.Args):
		return Disabled, "this is patchbay's own gateway, which it never starts as one of its servers", ""
	case c.Verdict != Allowed:
		return c.Verdict, c.Reason, c.Hint
	case r.disabled[c.Name]:
		return Disabled, "by " + config.DisabledKey + " in " + r.Places.UserFile(), "run: " + text.Command("enable", c.Name)
	case c.Entry.Disabled:
		return Disabled, `by "disabled" in ` + config.Place(c.File, c.Line), `remove "disabled" from the entry`
	case ownProgram && !r.Trust.Folder:
		return Untrusted, "it would start a program in " + r.Folders.Root + ", which is not trusted", r.Folders.TrustHint()
	case c.Launch.Type != config.Stdio && strings.TrimSpace(c.Entry.URL) == "":
		return NotConfigured, "its url is empty", "fill in the url in " + config.Place(c.File, c.Line)
	}
	return Allowed, c.Reason, ""
}

// dropTwins leaves out each plugin's server, and then each connector, whose endpoint an active server has already.
func (r *resolver) dropTwins() {
	rank := func(s *Server) int {
		return slices.Index([]config.Scope{config.Plugin, config.Connector}, s.Definition.Scope) + 1
	}
	if !slices.ContainsFunc(r.plan.Servers, func(s Server) bool { return rank(&s) > 0 }) {
		return
	}
	holders, twins := map[string]string{}, map[string]bool{}
	for turn := range 3 {
		for i := range r.plan.Servers {
			s := &r.plan.Servers[i]
			if rank(s) != turn || !s.Verdict.Active() {
				continue
			}
			address := endpoint(s.Launch)
			if holder, taken := holders[address]; !taken {
				holders[address] = s.Name
			} else if turn > 0 {
				twins[s.Name] = true
				r.report(s.Definition.Problem(config.Warning, "to use this one, run: "+text.Command("disable", holder), "left out: %q has the same command line or URL", holder))
			}
		}
	}
	r.plan.Servers = slices.DeleteFunc(r.plan.Servers, func(s Server) bool { return twins[s.Name] })
}

// endpoint is the same for two ways to reach one server. Variables, headers and transport make no difference.
func endpoint(launch config.Launch) string {
	if launch.Type == config.Stdio {
		return fmt.Sprintf("%q %q", launch.Command, launch.Args)
	}
	if a, ok := parseAddress(launch.URL); ok {
		return fmt.Sprint(a.scheme, "://", a.host, ":", a.port, strings.TrimSuffix(a.path, "/"), a.query)
	}
	return launch.URL
}

func (r *resolver) report(problems ...Problem) {
	r.plan.Problems = append(r.plan.Problems, problems...)
}

func (r *resolver) reportOn(s *Server) {
	d := s.Definition
	if s.Verdict == Blocked {
		r.report(d.Problem(config.Warning, s.Hint, "%s", s.Reason))
		return
	}
	r.report(d.Warnings...)
	for _, other := range s.Others {
		r.report(other.Warnings...)
		if other.Scope != d.Scope && endpoint(other.Launch) != endpoint(d.Launch) {
			r.report(other.Problem(config.Warning, conflictHint(other), "the name has two endpoints: %s (%s scope) is used, and %s (%s scope%s) is not",
				s.Target, d.Scope, other.Target(), other.Scope, standing(other.Verdict)))
		}
	}
}

func standing(verdict Verdict) string {
	switch verdict {
	case Pending:
		return ", pending approval"
	case Rejected:
		return ", rejected"
	}
	return ""
}

func conflictHint(loser Candidate) string {
	if loser.Scope == config.User || loser.Scope == config.Local {
		return "if it is not needed, run: " + RemoveCommand(loser.Scope, loser.Name)
	}
	return "to compare them, run: " + text.Command("doctor", loser.Name)
}
