package setup

import (
	"slices"
	"testing"
)

const (
	kitRoot     = "home/.claude/plugins/cache/shop/kit/1"
	kitServers  = kitRoot + "/.mcp.json"
	kitManifest = kitRoot + "/.claude-plugin/plugin.json"
	installs    = "home/.claude/plugins/installed_plugins.json"
	markets     = "home/.claude/plugins/known_marketplaces.json"
	market      = "shop/.claude-plugin/marketplace.json"
	kitOn       = `{"enabledPlugins": {"kit@shop": true}}`
)

var kit = files{
	installs:     `{"version": 2, "plugins": {"kit@shop": [{"scope": "user", "installPath": "@/` + kitRoot + `"}]}}`,
	markets:      `{"shop": {"source": {"source": "git"}, "installLocation": "@/shop"}}`,
	market:       `{"plugins": [{"name": "kit", "source": "./kit"}]}`,
	kitServers:   object(servers("k")),
	userSettings: kitOn,
}

func TestPlugins(t *testing.T) {
	on := kit.with(files{userFile: object(project(trusted))})
	forProject := func(path string) files {
		return on.with(files{installs: `{"plugins": {"kit@shop": [{"scope": "project", "projectPath": "@/` + path + `", "installPath": "@/` + kitRoot + `"}]}}`})
	}
	const k = "plugin:kit:k plugin"
	run(t, []scenario{
		{name: "enabled", files: on, want: k},
		{name: "a program needs trust", files: kit, want: k + " untrusted"},
		{name: "installed is not enough", files: on.with(files{userSettings: ""})},
		{name: "a project can switch it off", files: kit.with(files{sharedSettings: `{"enabledPlugins": {"kit@shop": false}}`})},
		{name: "and on, once trusted", files: on.with(files{userSettings: "", sharedSettings: kitOn}), want: k},
		{name: "not before", files: kit.with(files{userSettings: "", sharedSettings: kitOn}), problem: []string{"kit@shop", "patchbay trust"}},
		{name: "installed for this project", files: forProject("src/p"), want: k},
		{name: "or another", files: forProject("src/q")},
		{name: "an unknown marketplace", files: on.with(files{markets: "{}"}), problem: []string{"kit@shop", "marketplace"}},
		{name: "one that does not list it", files: on.with(files{market: `{"plugins": []}`}), problem: []string{"kit@shop", "does not list"}},
		{name: "a directory marketplace loads in place", files: on.with(files{
			markets: `{"shop": {"source": {"source": "directory"}, "installLocation": "@/shop"}}`, "shop/kit/.mcp.json": `{"live": {"command": "x"}}`,
		}), want: "plugin:kit:live plugin"},
		{name: "the manifest names it and adds servers", files: on.with(files{
			kitManifest:            `{"name": "tools", "mcpServers": ["./more.json", "../out.json", {"i": {"command": "i"}}]}`,
			kitRoot + "/more.json": object(servers("m")), kitRoot + "/../out.json": object(servers("out")),
		}), want: "plugin:tools:k plugin, plugin:tools:m plugin, plugin:tools:i plugin", problem: []string{"outside the plugin"}},
		{name: "or else the marketplace does", files: on.with(files{market: `{"plugins": [{"name": "kit", ` + servers("e") + `}]}`}), want: k + ", plugin:kit:e plugin"},
		{name: "a skill's folder needs no record", files: files{
			userFile: object(project(trusted)), "home/.claude/skills/x/.claude-plugin/plugin.json": object(`"name": "x"`, servers("s")), "home/.claude/skills/plain/SKILL.md": "",
		}, want: "plugin:x:s plugin"},
		{name: "a required option", files: on.with(files{
			kitManifest: `{"userConfig": {"id": {"required": true}}}`, kitServers: `{"k": {"command": "k", "args": ["${user_config.id}"]}}`,
		}), problem: []string{"plugin:kit:k", "user_config.id", "pluginConfigs"}},
		{name: "twins by endpoint", files: on.with(files{
			userFile: object(`"mcpServers": {"u": {"type": "sse", "url": "https://H.test/mcp/"}, "off": {"command": "off"}}`, project(trusted, `"disabledMcpServers": ["off"]`)),
			kitServers: `{"same": {"type": "http", "url": "https://h.test/mcp", "headers": {"A": "b"}}, "query": {"type": "http", "url": "https://h.test/mcp?q"},
				"off": {"command": "off"}, "again": {"command": "off", "env": {"A": "b"}}}`,
			"state/connectors.json": `{"mcpServers": {"c": {"type": "http", "url": "https://h.test/mcp?q"}}}`,
		}), want: "plugin:kit:query plugin, plugin:kit:off plugin, u user, off user disabled", problem: []string{"plugin:kit:same", `"u" has the same`}},
	})
}

func TestPluginVariables(t *testing.T) {
	w := newWorld(t, kit.with(files{
		userSettings: `{"enabledPlugins": {"kit@shop": true}, "pluginConfigs": {"kit@shop": {"options": {"set": "${A}"}}}}`,
		kitManifest:  `{"userConfig": {"set": {"default": "no"}, "port": {"default": 80}, "optional": {}}}`,
		kitServers: `{"k": {"command": "k", "args": ["${CLAUDE_PLUGIN_ROOT}", "${CLAUDE_PLUGIN_DATA}", "${CLAUDE_PROJECT_DIR}",
			"${user_config.set}", "${user_config.port}", "${user_config.optional}", "${A}"]}}`,
	}))
	w.env = []string{"A=a", "CLAUDE_PLUGIN_ROOT=/outer"}
	launch := w.launch("plugin:kit:k")
	root := w.fill("@/" + kitRoot)
	want := []string{root, w.path("home/.claude/plugins/data/kit-shop"), w.path("src/p"), "${A}", "80", "", "a"}
	if !slices.Equal(launch.Args, want) || launch.Env.Get("CLAUDE_PLUGIN_ROOT") != root || launch.DataDir != want[1] {
		t.Errorf("got %q and %q, want %q", launch.Args, launch.Env, want)
	}
}
