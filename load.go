package patchbay

import (
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/setup"
)

// A configuration is the verdict on every server, good until one of the files behind it changes.
type configuration struct {
	plan   *resolve.Plan
	env    environ.Env // with what the settings add
	stamps config.Stamps
}

func load(o *Options) (*configuration, error) {
	s, err := o.setup()
	if err != nil {
		return nil, err
	}
	return &configuration{plan: s.Plan, env: s.Env, stamps: s.Stamps}, nil
}

func (o *Options) setup() (*setup.Setup, error) { return setup.Load(o.places(), o.selection()) }
