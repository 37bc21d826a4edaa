package cli

import (
	"github.com/patchbay-mcp/patchbay/internal/config"
)

type hosts struct{}

func (a *app) closeHosts() {}

func (a *app) places() config.Places {
	o := &a.options
	return config.Places{Dir: o.Dir, Home: o.Home, ManagedDir: o.ManagedDir, StateDir: o.StateDir, Env: o.Env}
}
