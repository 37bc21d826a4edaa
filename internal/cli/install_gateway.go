package cli

import (
	"context"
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
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// A client starts the gateway in any folder, with few variables and nobody to ask. This file works out an entry
// that runs there, and what it will still lack.

// servedSetup chooses the folder to serve and settles its trust, without which the user's programs would not start.
func (in *installation) servedSetup(ctx context.Context, client clients.Client) (*setup.Setup, error) {
	here, err := in.setupAt(in.root, in.env())
	if err != nil || here.Trust.Key || here.Trust.Folder && !in.trust {
		return here, err
	}
	question := "Trust " + here.Folders.Key + "? Your servers will run there, and its settings can approve its own."
	if in.trust || !in.dryRun && in.confirm(ctx, question) {
		if in.dryRun {
			in.remark("Would trust %s.", here.Folders.Key)
			here.Trust = config.Trust{Folder: true, Key: true}
			return here, nil
		}
		if err := setup.Trust(ctx, in.options.StateDir, in.root, false); err != nil {
			return nil, err
		}
		in.remark("Trusted %s.", here.Folders.Key)
		return in.setupAt(in.root, in.env())
	}
	home := config.RealPath(in.options.Home)
	if in.scope == config.Project || in.dirGiven || in.root == home {
		return here, nil
	}
	in.warn("%s is not trusted, so the gateway serves your home folder, without this project's own servers", in.root)
	in.hint("to serve this folder, run: patchbay install " + client.Name + " --trust")
	return in.setupAt(home, in.env())
}

func (in *installation) setupAt(dir string, env environ.Env) (*setup.Setup, error) {
	places := in.places()
	places.Dir, places.Env = dir, env
	return setup.Load(places, in.lastingSelection())
}

// lastingSelection is this run's choice of sources, with paths that hold from any folder.
func (in *installation) lastingSelection() config.Selection {
	absolute := func(fileOrJSON string) string {
		if fileOrJSON == "" || strings.HasPrefix(strings.TrimSpace(fileOrJSON), "{") {
			return fileOrJSON
		}
		return in.path(fileOrJSON)
	}
	selection := in.selection()
	selection.Settings, selection.MCPConfigs = absolute(selection.Settings), nil
	for _, source := range in.options.MCPConfigs {
		selection.MCPConfigs = append(selection.MCPConfigs, absolute(source))
	}
	return selection
}

func (in *installation) gateway(dir string) (clients.Gateway, error) {
	if in.options.ApproveProjectServers {
		return clients.Gateway{}, fault.New(fault.Usage, "--approve-project-servers holds for one run, so it cannot be installed").
			WithHint("run: patchbay approve")
	}
	args, selection := []string{"-C", dir}, in.lastingSelection()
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
	program, err := in.ownPath()
	return clients.Gateway{Command: program, Args: append(args, "serve"), Env: clients.PinnedEnv(in.places())}, err
}

// ownPath prefers the name on PATH, since a package manager keeps that link when it replaces the file behind it.
func (a *app) ownPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fault.New(fault.Failure, "cannot find patchbay's own path: %w", err)
	}
	if linked := a.onPath(); linked != "" {
		return linked, nil
	}
	isBuildFolder := func(name string) bool { return strings.TrimRight(name, "0123456789") == "go-build" }
	if slices.ContainsFunc(strings.Split(self, string(filepath.Separator)), isBuildFolder) {
		return "", fault.New(fault.Failure, "this patchbay is a temporary build of go run, which a client could not start later").
			WithHint("run: go install ./cmd/patchbay")
	}
	return self, nil
}

// onPath returns the path at which a shell finds this very program, or "".
func (a *app) onPath() string {
	self, _ := os.Executable()
	found, _ := child.LookPath(config.Launch{Command: "patchbay", Env: a.env(), Dir: a.options.Dir})
	selfInfo, _ := os.Stat(self)
	if info, err := os.Stat(found); err != nil || !os.SameFile(info, selfInfo) {
		return ""
	}
	return found
}

// runnable returns the servers that the user has agreed to. What any other would like to be given does not count.
func runnable(s *setup.Setup) []resolve.Server {
	return slices.DeleteFunc(slices.Clone(s.Plan.Servers), func(server resolve.Server) bool {
		return server.Verdict != resolve.Allowed && server.Verdict != resolve.Untrusted
	})
}

// forwarded names the variables that the client should pass on: those that the servers refer to, and those
// through which the network and the keychain are reached.
func (in *installation) forwarded(client clients.Client, served *setup.Setup, pinned environ.Env) []string {
	if client.Environment != clients.ByName {
		return nil
	}
	names := map[string]bool{}
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"} {
		if in.env().Get(name) != "" {
			names[name] = true
		}
	}
	for _, server := range runnable(served) {
		for _, variable := range server.Definition.Variables {
			_, inShell := in.env().Lookup(variable.Name)
			_, isPinned := pinned.Lookup(variable.Name)
			if variable.State != config.Withheld && !isPinned && (inShell || variable.State == config.Unset) {
				names[variable.Name] = true
			}
		}
	}
	delete(names, "CLAUDE_PROJECT_DIR") // It is here only because Claude Code runs this shell.
	return slices.Sorted(maps.Keys(names))
}

// warnAboutServers reads the configuration as the gateway will, and names each server that would not work there.
func (in *installation) warnAboutServers(client clients.Client, served *setup.Setup, gateway clients.Gateway) {
	env := slices.Clone(gateway.Env)
	for _, name := range gateway.Forward {
		if value, set := in.env().Lookup(name); set {
			env = env.With(name, value)
		}
	}
	there, err := in.setupAt(served.Folders.Root, env)
	if err != nil {
		in.warn("the gateway will not start: %v", err)
		return
	}
	var untrusted []string
	for _, server := range there.Plan.Servers {
		if server.Verdict == resolve.Pending {
			in.warn("%s will not start until it is approved", text.Line(server.Name))
			in.hint("run: " + resolve.Command("-C "+text.ShellWord(there.Folders.Root)+" approve", server.Name))
		} else if server.Verdict == resolve.Untrusted && !served.Trust.Folder {
			untrusted = append(untrusted, text.Line(server.Name))
		}
	}
	if untrusted != nil {
		in.warn("%s will not start until %s is trusted", strings.Join(untrusted, ", "), there.Folders.Root)
		in.hint("run: patchbay trust " + text.ShellWord(there.Folders.Root))
	}
	for _, server := range runnable(there) {
		in.warnAboutNeeds(client, server)
	}
}

func (in *installation) warnAboutNeeds(client clients.Client, server resolve.Server) {
	var unset []string
	for _, variable := range server.Definition.Variables {
		_, inShell := in.env().Lookup(variable.Name)
		if (variable.State == config.Unset || variable.State == config.Defaulted && inShell) && !slices.Contains(unset, variable.Name) {
			unset = append(unset, variable.Name)
		}
	}
	if unset != nil {
		why := map[clients.Environment]string{
			clients.Withheld:  "which %s does not pass on",
			clients.Inherited: "which %s has only if it is started from a shell that exports it",
			clients.ByName:    "which %s passes on, but this shell does not have",
		}[client.Environment]
		in.warn("%s uses %s, "+why, text.Line(server.Name), strings.Join(unset, ", "), client.Title)
		in.hint(`"env" in ` + filepath.Join(in.places().ClaudeDir(), "settings.json") + " sets a variable for every client")
	}
	if server.Launch.Type != config.Stdio {
		return
	}
	if _, err := child.LookPath(server.Launch); err != nil {
		in.warn("%s runs %s, which the gateway would not find", text.Line(server.Name), text.Line(server.Definition.Entry.Masked().Command))
		in.hint("put it on PATH and run install again, or give its full path in " + config.Place(server.Source, server.Line))
	}
}
