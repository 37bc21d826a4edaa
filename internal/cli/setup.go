package cli

import (
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/manage"
	"github.com/patchbay-mcp/patchbay/internal/oauth"
	"github.com/patchbay-mcp/patchbay/internal/setup"
)

func (a *app) places() config.Places {
	o := &a.options
	return config.Places{Dir: o.Dir, Home: o.Home, ManagedDir: o.ManagedDir, StateDir: o.StateDir, Env: o.Env}
}

func (a *app) selection() config.Selection {
	o := &a.options
	return config.Selection{
		MCPConfigs: o.MCPConfigs, Strict: o.Strict, Settings: o.Settings,
		SettingSources: o.SettingSources, Connectors: o.Connectors, ApproveProjectServers: o.ApproveProjectServers,
	}
}

// setup reads the configuration for a command that shows more of it than a Host does.
func (a *app) setup() (*setup.Setup, error) { return setup.Load(a.places(), a.selection()) }

func (a *app) manager() manage.Manager {
	return manage.Manager{
		Places: a.places(), Selection: a.selection(), Credentials: oauth.Store{Dir: a.options.StateDir, Keychain: a.options.Keychain},
	}
}
