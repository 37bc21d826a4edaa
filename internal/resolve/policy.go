package resolve

import (
	"fmt"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// policy is the allowlists and denylists of all settings files, and the administrator's switches.
type policy struct {
	exclusive   string // the file that says so, for each of these two
	pluginsOnly string
	denied      list
	allowed     list // restricts only if it has files
}

// A list is the entries of several files, added up.
type list struct {
	files           []string
	names, commands map[string]string // to the place of the entry
	urls            []urlRule
}

type urlRule struct {
	pattern urlPattern
	place   string
}

func (l *list) add(file string, matchers []config.Matcher) {
	if l.files = append(l.files, file); l.names == nil {
		l.names, l.commands = map[string]string{}, map[string]string{}
	}
	for _, m := range matchers {
		switch place := config.Place(file, m.Line); {
		case m.Name != "":
			l.names[m.Name] = place
		case m.Command != nil:
			l.commands[commandKey(m.Command)] = place
		default:
			l.urls = append(l.urls, urlRule{parsePattern(m.URL), place})
		}
	}
}

func commandKey(words []string) string { return fmt.Sprintf("%q", words) }

func newPolicy(sources *config.Sources) policy {
	p := policy{exclusive: sources.Exclusive}
	managedOnly := false
	for _, settings := range sources.Settings { // Of these two switches, the last value counts.
		if only := settings.ManagedListOnly; only != nil {
			managedOnly = *only
		}
		if only := settings.PluginsOnly; only != nil && *only {
			p.pluginsOnly = settings.File
		} else if only != nil {
			p.pluginsOnly = ""
		}
	}
	var narrowing list
	for _, settings := range sources.Settings {
		if settings.Denied != nil {
			p.denied.add(settings.File, settings.Denied)
		}
		switch {
		case settings.Allowed == nil, managedOnly && settings.Scope != config.Managed:
		case settings.OnlyRestricts:
			narrowing.add(settings.File, settings.Allowed)
		default:
			p.allowed.add(settings.File, settings.Allowed)
		}
	}
	if p.allowed.files == nil { // Added to another allowlist it would widen that; alone it restricts.
		p.allowed = narrowing
	}
	return p
}

// block returns the rule and file that stop a definition, or "".
func (p *policy) block(d *config.Definition) (reason, hint string) {
	const askOwner = "ask whoever keeps that file"
	managed := d.Scope == config.Managed
	if p.exclusive != "" && !managed {
		return "blocked by enterprise policy: " + p.exclusive + " has sole control of MCP servers", askOwner
	}
	if p.pluginsOnly != "" && !managed && d.Scope != config.Plugin {
		return "blocked by enterprise policy: strictPluginOnlyCustomization in " + p.pluginsOnly + " allows only plugins' servers", askOwner
	}
	if kind, place := p.denial(d); place != "" {
		return "blocked by policy: a " + kind + " of deniedMcpServers in " + place + " matches it", askOwner
	}
	// The administrator's own entries are exempt, unless the user's variables could turn them into something else.
	if p.allowed.files != nil && (!managed || d.Entry.UsesVariables()) {
		if kind, admitted := p.admission(d); !admitted {
			return "blocked by policy: no " + kind + " of allowedMcpServers in " + strings.Join(p.allowed.files, " or ") + " matches it", askOwner
		}
	}
	return "", ""
}

func (p *policy) denial(d *config.Definition) (kind, place string) {
	if place := p.denied.names[d.Name]; place != "" {
		return "serverName", place
	}
	return p.denied.matchEndpoint(d.Launch, urlPattern.denies)
}

// admission lets a name in only while the list has no entry that could pin the server down.
func (p *policy) admission(d *config.Definition) (kind string, admitted bool) {
	if stdio := d.Launch.Type == config.Stdio; stdio && len(p.allowed.commands) == 0 || !stdio && len(p.allowed.urls) == 0 {
		return "serverName", p.allowed.names[d.Name] != ""
	}
	kind, place := p.allowed.matchEndpoint(d.Launch, urlPattern.allows)
	return kind, place != ""
}

func (l *list) matchEndpoint(launch config.Launch, matches func(urlPattern, string) bool) (kind, place string) {
	if launch.Type == config.Stdio {
		if len(l.commands) > 0 {
			place = l.commands[commandKey(append([]string{launch.Command}, launch.Args...))]
		}
		return "serverCommand", place
	}
	for _, rule := range l.urls {
		if matches(rule.pattern, launch.URL) {
			return "serverUrl", rule.place
		}
	}
	return "serverUrl", ""
}

// Permit returns the error with which policy blocks a definition, or nil.
func Permit(sources *config.Sources, d *config.Definition) error {
	p := newPolicy(sources)
	if reason, hint := p.block(d); reason != "" {
		return fault.New(fault.NotAllowed, "%q is %s", d.Name, reason).WithHint("%s", hint)
	}
	return nil
}
