package config

import (
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A Matcher is one entry of allowedMcpServers or deniedMcpServers, expanded. One of Name, Command and URL is set.
type Matcher struct {
	Name    string
	Command []string
	URL     string
	Line    int
}

func (s *Sources) readServerLists(settings *Settings) {
	doc := settings.doc
	for name := range rawjson.Elements(doc.Top.Get(RejectedKey)) {
		s.checkListedName(doc, RejectedKey, name)
	}
	settings.Denied = s.matchers(doc, "deniedMcpServers")
	allowed := doc.Top.Get("allowedMcpServers")
	if allowed == nil || rawjson.Kind(allowed) == 'n' && settings.Scope != Managed {
		return
	}
	settings.Allowed = append([]Matcher{}, s.matchers(doc, "allowedMcpServers")...)
	if rawjson.Kind(allowed) != '[' {
		s.warn(doc, allowed, `write it as [{"serverName": "…"}]`, "allowedMcpServers is not a list, so it allows nothing")
	}
}

func (s *Sources) matchers(doc *Document, key string) (matchers []Matcher) {
	expand := func(value string) string { return Expand(value, s.Env.Lookup) }
	for element := range rawjson.Elements(doc.Top.Get(key)) {
		fields := rawjson.Open(element)
		name, command, url := fields.Get("serverName"), fields.Get("serverCommand"), fields.Get("serverUrl")
		m := Matcher{Name: rawjson.String(name), URL: expand(rawjson.String(url)), Line: doc.Line(element)}
		s.checkListedName(doc, key, name)
		for _, word := range rawjson.Strings(command) {
			m.Command = append(m.Command, expand(word))
		}
		switch {
		case m.Name != "" && command == nil && url == nil,
			m.URL != "" && name == nil && command == nil,
			m.Command != nil && name == nil && url == nil && len(m.Command) == len(slices.Collect(rawjson.Elements(command))):
			matchers = append(matchers, m)
		default:
			s.warn(doc, element, `give it exactly one of "serverName", "serverCommand" (a list) and "serverUrl"`, "an entry of %s is malformed, and ignored", key)
		}
		if m.URL != "" && m.URL != "*" && !strings.Contains(m.URL, "://") {
			s.warn(doc, element, "start it with *:// or https://", "a serverUrl of %s has no scheme, so it matches nothing", key)
		}
	}
	return matchers
}

func (s *Sources) checkListedName(doc *Document, key string, name rawjson.Value) {
	if hasOuterSpace(rawjson.String(name)) {
		s.warn(doc, name, "remove it", "a name in %s has whitespace at its start or end, and names match exactly", key)
	}
}
