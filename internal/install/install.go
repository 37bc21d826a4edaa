// Package install works out how another client is to start the gateway, and what the gateway will lack there.
// A client starts it in any folder, with few variables and nobody to ask.
package install

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/child"
	"github.com/patchbay-mcp/patchbay/internal/clients"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/setup"
)

// Gateway returns the entry with which a client serves a setup, whose selection must be [config.Selection.Anchored].
func Gateway(client clients.Client, served *setup.Setup) (clients.Gateway, error) {
	selection := served.Selection
	if selection.ApproveProjectServers {
		return clients.Gateway{}, fault.New(fault.Usage, "--approve-project-servers holds for one run, so it cannot be installed").
			WithHint("run: patchbay approve")
	}
	args := []string{"-C", served.Folders.Root}
	for _, source := range selection.MCPConfigs {
		args = append(args, "--mcp-config", source)
	}
	if selection.Strict {
		args = append(args, "--strict-mcp-config")
	}
	if selection.Settings != "" {
		args = append(args, "--settings", selection.Settings)
	}
	if selection.SettingSources != nil {
		args = append(args, "--setting-sources="+strings.Join(selection.SettingSources, ","))
	}
	program, _, err := Program(served.Places)
	gateway := clients.Gateway{Command: program, Args: append(args, "serve"), Env: clients.PinnedEnv(served.Places)}
	if client.Environment == clients.ByName {
		gateway.Forward = forwarded(served, gateway.Env)
	}
	return gateway, err
}

// Program returns this program's path. It prefers the one at which a shell finds it, since a package manager
// keeps that link when it replaces the file behind it.
func Program(p config.Places) (path string, onPath bool, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", false, fault.New(fault.Failure, "cannot find patchbay's own path: %w", err)
	}
	if found, _ := child.LookPath(config.Launch{Command: "patchbay", Env: p.Env, Dir: p.Dir}); config.SameFile(found, self) {
		return found, true, nil
	}
	isBuildFolder := func(name string) bool { return strings.TrimRight(name, "0123456789") == "go-build" }
	if slices.ContainsFunc(strings.Split(self, string(filepath.Separator)), isBuildFolder) {
		return "", false, fault.New(fault.Failure, "this patchbay is a temporary build of go run, which a client could not start later").
			WithHint("run: go install ./cmd/patchbay")
	}
	return self, false, nil
}

// agreed returns the servers that the user has agreed to. What any other would like to be given does not count.
func agreed(s *setup.Setup) []resolve.Server {
	return slices.DeleteFunc(slices.Clone(s.Plan.Servers), func(server resolve.Server) bool { return !server.Verdict.Active() })
}

// forwarded names the variables that the client should pass on: those that the servers refer to, and those
// through which the network and the keychain are reached.
func forwarded(served *setup.Setup, pinned environ.Env) []string {
	shell, names := served.Places.Env, map[string]bool{}
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"} {
		if shell.Get(name) != "" {
			names[name] = true
		}
	}
	for _, server := range agreed(served) {
		for _, variable := range server.Definition.Variables {
			_, inShell := shell.Lookup(variable.Name)
			_, isPinned := pinned.Lookup(variable.Name)
			if variable.State != config.Withheld && !isPinned && (inShell || variable.State == config.Unset) {
				names[variable.Name] = true
			}
		}
	}
	delete(names, "CLAUDE_PROJECT_DIR") // It is here only because Claude Code runs this shell.
	return slices.Sorted(maps.Keys(names))
}
