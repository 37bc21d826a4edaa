// Package manage adds, removes and imports servers, together with their credentials. It prints nothing:
// what the user should hear comes back as notes.
package manage

import (
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/oauth"
	"github.com/patchbay-mcp/patchbay/internal/setup"
)

// A Manager changes the servers that are seen from one working directory.
type Manager struct {
	Places      config.Places
	Selection   config.Selection
	Credentials oauth.Store
}

func (m Manager) load() (*setup.Setup, error) { return setup.Load(m.Places, m.Selection) }
