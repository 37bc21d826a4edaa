package patchbay

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/setup"
)

// Options is everything a Host knows of the outside world. [ProcessOptions] fills it from the running process.
// Every path is absolute.
type Options struct {
	Dir        string   // the working directory, from which the project is found
	Home       string   // holds .claude.json and .claude
	ManagedDir string   // holds an administrator's managed-mcp.json and managed-settings.json
	StateDir   string   // where approvals, trust, credentials and connectors are kept
	CacheDir   string   // where tool lists, saved results and logs are kept
	Env        []string // NAME=value pairs, for ${NAME} in entries and for the servers themselves
	Keychain   bool     // keep tokens in the system's keychain, where there is one, and not in a file

	MCPConfigs     []string                   // more servers, as files or JSON texts; they count as approved
	Strict         bool                       // no servers but those of MCPConfigs and managed ones
	Settings       string                     // one more settings file or JSON text
	SettingSources []string                   // of "user", "project" and "local"; nil means all three
	Connectors     map[string]json.RawMessage // entries of the weakest scope, by name

	// ApproveProjectServers lets a project's servers start without approval. Rejections and policy still hold.
	ApproveProjectServers bool

	// Caller answers for any request whose context has none from [WithCaller].
	Caller Caller `json:"-"`

	// Pool, if set, shares server processes with other Hosts and outlives this one.
	Pool *Pool `json:"-"`
}

// ProcessOptions returns the options that the patchbay command would use in this process.
func ProcessOptions() (Options, error) {
	o := Options{Env: os.Environ(), ManagedDir: managedDir(), Keychain: os.Getenv("PATCHBAY_KEYCHAIN") != "off"}
	var err error
	if o.Dir, err = os.Getwd(); err != nil {
		return o, err
	}
	if o.Home, err = os.UserHomeDir(); err != nil {
		return o, err
	}
	if own := os.Getenv("PATCHBAY_HOME"); own != "" {
		o.StateDir, err = filepath.Abs(own)
		o.CacheDir = filepath.Join(o.StateDir, "cache")
		return o, err
	}
	if o.StateDir, err = os.UserConfigDir(); err != nil {
		return o, err
	}
	o.CacheDir, err = os.UserCacheDir()
	o.StateDir, o.CacheDir = filepath.Join(o.StateDir, "patchbay"), filepath.Join(o.CacheDir, "patchbay")
	return o, err
}

// No variable moves this folder: a user who could move it could leave the administrator's policy behind.
func managedDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

func (o *Options) places() config.Places {
	return config.Places{Dir: o.Dir, Home: o.Home, ManagedDir: o.ManagedDir, StateDir: o.StateDir, Env: o.Env}
}

func (o *Options) selection() config.Selection {
	return config.Selection{
		MCPConfigs: o.MCPConfigs, Strict: o.Strict, Settings: o.Settings,
		SettingSources: o.SettingSources, Connectors: o.Connectors, ApproveProjectServers: o.ApproveProjectServers,
	}
}

func (o *Options) setup() (*setup.Setup, error) { return setup.Load(o.places(), o.selection()) }
