package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A plugin is one that Claude Code has installed and that the settings enable.
type plugin struct {
	id      string // PLUGIN@MARKET
	name    string
	root    string
	data    string // its own folder, which outlasts its updates
	values  []Pair // its paths, which are exported too
	options map[string]option
}

// A switchState is one plugin's entry in the enabledPlugins that counts.
type switchState struct {
	on    bool
	doc   *Document
	value rawjson.Value
}

// pluginSwitches merges enabledPlugins. A file that only restricts can switch a plugin off, but not on.
func (s *Sources) pluginSwitches() (ids []string, states map[string]switchState) {
	states = map[string]switchState{}
	for _, settings := range s.Settings {
		if settings.doc == nil {
			continue
		}
		for id, value := range rawjson.Members(settings.doc.Top.Get("enabledPlugins")) {
			on := rawjson.True(value)
			if on && settings.OnlyRestricts {
				if !states[id].on && !s.Trust.Key {
					s.warn(settings.doc, value, s.Folders.TrustHint(), "enabledPlugins cannot switch on %s until the folder is trusted", id)
				}
				continue
			}
			if _, seen := states[id]; !seen {
				ids = append(ids, id)
			}
			states[id] = switchState{on, settings.doc, value}
		}
	}
	return ids, states
}

func (s *Sources) readPlugins() {
	ids, states := s.pluginSwitches()
	if ids = slices.DeleteFunc(ids, func(id string) bool { return !states[id].on }); len(ids) > 0 {
		s.readInstalledPlugins(ids, states)
	}
	if !s.Selection.includes(User) {
		return
	}
	folders, err := s.list(filepath.Join(s.Places.ClaudeDir(), "skills"))
	s.report(err)
	for _, root := range folders { // These need no record of any kind.
		if manifest := s.openOrReport(manifestFile(root)); manifest != nil {
			id := cmp.Or(rawjson.String(manifest.Top.Get("name")), filepath.Base(root)) + "@skills-dir"
			if state, decided := states[id]; state.on || !decided {
				s.definePlugin(id, root, manifest, manifest.Top)
			}
		}
	}
}

func manifestFile(root string) string { return filepath.Join(root, ".claude-plugin", "plugin.json") }

func (s *Sources) readInstalledPlugins(ids []string, states map[string]switchState) {
	installed := s.openOrReport(filepath.Join(s.Places.pluginsDir(), "installed_plugins.json"))
	known := s.openOrReport(filepath.Join(s.Places.pluginsDir(), "known_marketplaces.json"))
	if installed == nil || known == nil {
		return
	}
	installs := rawjson.Open(installed.Top.Get("plugins"))
	markets := map[string]*marketplace{}
	for _, id := range ids {
		root := s.installPath(installs.Get(id))
		if root == "" {
			continue
		}
		name, marketName, _ := strings.Cut(id, "@")
		market, seen := markets[marketName]
		if !seen {
			market = s.readMarketplace(known.Top.Get(marketName))
			markets[marketName] = market
		}
		if market == nil || market.plugins[name] == nil {
			s.warn(states[id].doc, states[id].value, "run: claude plugin marketplace update",
				"the plugin %s is not loaded: its marketplace is unknown, cannot be read or does not list it", id)
			continue
		}
		listed := rawjson.Open(market.plugins[name])
		if source := rawjson.String(listed.Get("source")); market.inPlace && source != "" {
			root = Within(market.dir, source)
		}
		if manifest, err := s.open(manifestFile(root)); err != nil {
			s.report(err)
		} else if manifest != nil {
			s.definePlugin(id, root, manifest, manifest.Top)
		} else {
			s.definePlugin(id, root, market.doc, listed)
		}
	}
}

// installPath returns the folder of the install that applies here, or "". One for this project comes first.
func (s *Sources) installPath(installs rawjson.Value) (path string) {
	here := []string{s.Folders.Dir, s.Folders.Root, s.Folders.Key}
	for install := range rawjson.Elements(installs) {
		field := func(key string) string { return rawjson.String(rawjson.Get(install, key)) }
		switch scope := Scope(field("scope")); {
		case scope == User || scope == Managed:
			path = cmp.Or(path, field("installPath"))
		case field("projectPath") != "" && containsFolder(here, RealPath(field("projectPath"))):
			return field("installPath")
		}
	}
	return path
}

type marketplace struct {
	doc     *Document
	dir     string
	inPlace bool // a local directory, whose plugins load from where they are and not from the cache
	plugins map[string]rawjson.Value
}

func (s *Sources) readMarketplace(record rawjson.Value) *marketplace {
	kind := rawjson.String(rawjson.Get(record, "source", "source"))
	m := &marketplace{dir: rawjson.String(rawjson.Get(record, "installLocation")), inPlace: kind == "directory", plugins: map[string]rawjson.Value{}}
	if m.dir == "" {
		return nil
	}
	file := filepath.Join(m.dir, ".claude-plugin", "marketplace.json")
	if info := stat(m.dir); info != nil && !info.IsDir() { // One that came from a URL is just its file.
		file = m.dir
	}
	if m.doc = s.openOrReport(file); m.doc == nil {
		return nil
	}
	for listed := range rawjson.Elements(m.doc.Top.Get("plugins")) {
		m.plugins[rawjson.String(rawjson.Get(listed, "name"))] = listed
	}
	return m
}

// definePlugin adds the servers of a plugin's .mcp.json and then those of its manifest, which are fields of doc.
func (s *Sources) definePlugin(id, root string, doc *Document, manifest rawjson.Object) {
	name, _, _ := strings.Cut(id, "@")
	p := &plugin{id: id, name: cmp.Or(rawjson.String(manifest.Get("name")), name), root: root, options: s.pluginOptions(id, manifest)}
	p.data = filepath.Join(s.Places.pluginsDir(), "data", replaceOdd(id, '-'))
	p.values = []Pair{
		{"CLAUDE_PLUGIN_ROOT", root},
		{"CLAUDE_PLUGIN_DATA", p.data},
		{"CLAUDE_PROJECT_DIR", s.Folders.Root},
	}
	usual := filepath.Join(root, projectFile)
	s.defineFile(origin{doc: s.openOrReport(usual), scope: Plugin, plugin: p})

	parts := []rawjson.Value{manifest.Get(serversKey)}
	if rawjson.Kind(parts[0]) == '[' {
		parts = slices.Collect(rawjson.Elements(parts[0]))
	}
	for _, part := range parts {
		switch path := rawjson.String(part); {
		case path == "":
			s.define(origin{doc: doc, scope: Plugin, path: []string{serversKey}, plugin: p}, part)
		case strings.HasSuffix(path, ".mcpb") || strings.HasSuffix(path, ".dxt"):
			s.warn(doc, part, "add the bundle's server with patchbay add", "%s names a bundle, which patchbay does not unpack", serversKey)
		case !filepath.IsLocal(path):
			s.warn(doc, part, "", "%s names a file outside the plugin, which is ignored", serversKey)
		case Within(root, path) != usual:
			file, err := s.open(Within(root, path))
			if s.report(err); file == nil && err == nil {
				s.warn(doc, part, "", "%s names %s, which does not exist", serversKey, path)
			}
			s.defineFile(origin{doc: file, scope: Plugin, plugin: p})
		}
	}
}

// An option is the value of one ${user_config.NAME}.
type option struct {
	value   string
	missing bool // though it is required
}

func (s *Sources) pluginOptions(id string, manifest rawjson.Object) map[string]option {
	options := map[string]option{}
	for name, declared := range rawjson.Members(manifest.Get("userConfig")) {
		fallback := rawjson.Get(declared, "default")
		options[optionPrefix+name] = option{optionText(fallback), fallback == nil && rawjson.True(rawjson.Get(declared, "required"))}
	}
	for doc := range s.ownSettings {
		for name, value := range rawjson.Members(rawjson.Get(doc.Top.Get("pluginConfigs"), id, "options")) {
			options[optionPrefix+name] = option{value: optionText(value)}
		}
	}
	return options
}

func optionText(value rawjson.Value) string {
	if content, ok := scalarText(value); ok {
		return content
	}
	return strings.Join(rawjson.Strings(value), ",")
}
