package resolve

import (
	"path"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
)

const toolPrefix = "mcp__"

// A toolRule is one entry of permissions.deny or permissions.ask that could be about an MCP tool.
type toolRule struct {
	rule    Rule
	pattern string // over mcp__server__tool
	reason  string
}

// permissionRules returns the rules of all settings files, denials first. All of them only restrict, so trust plays no part.
func (r *resolver) permissionRules() []toolRule {
	var denials, questions []toolRule
	for _, settings := range r.Settings {
		denials = append(denials, r.parseRules(Deny, "permissions.deny", settings.File, settings.DenyRules)...)
		questions = append(questions, r.parseRules(Ask, "permissions.ask", settings.File, settings.AskRules)...)
	}
	return append(denials, questions...)
}

func (r *resolver) parseRules(rule Rule, key, file string, written []string) (rules []toolRule) {
	for _, original := range written {
		pattern, arguments, _ := strings.Cut(strings.TrimSpace(original), "(")
		if !mayMatchUnder(pattern, toolPrefix) {
			continue
		}
		if arguments != "" && arguments != ")" && arguments != "*)" {
			r.report(Problem{
				File: file, Severity: config.Warning, Hint: "remove the part in brackets",
				Message: key + " has arguments for " + pattern + ", which MCP rules do not take; it holds for every call",
			})
		}
		parts := strings.Split(pattern, "*")
		for i, part := range parts {
			parts[i] = config.PlainName(part)
		}
		rules = append(rules, toolRule{rule, strings.Join(parts, "*"), key + " has " + pattern + " in " + file})
	}
	return rules
}

// mayMatchUnder reports whether a pattern could match a name that starts with prefix.
func mayMatchUnder(pattern, prefix string) bool {
	literal, _, starred := strings.Cut(pattern, "*")
	return strings.HasPrefix(literal, prefix) || starred && strings.HasPrefix(prefix, literal)
}

func (r *resolver) rulesFor(server string) (rules []toolRule) {
	whole := toolPrefix + config.PlainName(server)
	for _, rule := range r.rules {
		if rule.pattern == whole {
			rule.pattern = "*"
		}
		if mayMatchUnder(rule.pattern, whole+"__") {
			rules = append(rules, rule)
		}
	}
	return rules
}

// ToolRule returns the rule for one of the server's tools and, unless that is Allow, where it comes from.
func (s *Server) ToolRule(tool string) (rule Rule, reason string) {
	if d := s.Definition; d != nil {
		if matchesAny(d.Entry.DisabledTools, tool) {
			return Deny, "disabledTools in " + config.Place(d.File, d.Line) + " has it"
		}
		if d.Entry.AllowedTools != nil && !matchesAny(d.Entry.AllowedTools, tool) {
			return Deny, "allowedTools in " + config.Place(d.File, d.Line) + " lacks it"
		}
	}
	if len(s.rules) == 0 {
		return Allow, ""
	}
	name := toolPrefix + config.PlainName(s.Name) + "__" + config.PlainName(tool)
	for _, candidate := range s.rules {
		if glob(candidate.pattern, name) {
			return candidate.rule, candidate.reason
		}
	}
	return Allow, ""
}

// matchesAny takes the shell's '?' and '[…]' as well as a '*' that, unlike the shell's, passes over '/'.
func matchesAny(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, tool)
		return matched || glob(pattern, tool)
	})
}
