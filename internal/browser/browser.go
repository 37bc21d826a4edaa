// Package browser opens a web address for the user.
package browser

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/child"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// Remote reports whether the user sits at another machine, whose browser cannot reach this one's loopback.
func Remote(env environ.Env) bool { return env.Get("SSH_CONNECTION") != "" || env.Get("SSH_TTY") != "" }

// Open starts $BROWSER, or else the system's browser, and does not wait for it. The address is one argument,
// which no shell sees, and only a web address is opened: the system's opener would run anything else.
func Open(env environ.Env, address string) error {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return fault.New(fault.Failure, "it is no web address")
	}
	problem := error(fault.New(fault.Failure, "there is no browser on this side of the SSH connection"))
	for _, words := range commands(env) {
		launch := config.Launch{Command: words[0], Args: withAddress(words[1:], address), Env: env}
		path, err := child.LookPath(launch)
		if err != nil {
			problem = fault.New(fault.Failure, "%s was not found", launch.Command)
			continue
		}
		cmd := exec.Command(path, launch.Args...)
		cmd.Env = append([]string{}, env...)
		if problem = cmd.Start(); problem == nil {
			go cmd.Wait() //nolint:errcheck // Only to reap it: a browser may run for days.
			return nil
		}
	}
	return problem
}

// commands lists what to try. By custom $BROWSER is a list like PATH, whose items may have arguments.
func commands(env environ.Env) (list [][]string) {
	for _, item := range filepath.SplitList(env.Get("BROWSER")) {
		if _, err := os.Stat(item); err == nil && filepath.IsAbs(item) {
			list = append(list, []string{item}) // It may have spaces.
		} else if words := strings.Fields(item); len(words) > 0 {
			list = append(list, words)
		}
	}
	switch {
	case list != nil || Remote(env):
		return list
	case runtime.GOOS == "darwin":
		return [][]string{{"/usr/bin/open"}}
	case runtime.GOOS == "windows":
		return [][]string{{"rundll32", "url.dll,FileProtocolHandler"}}
	}
	return [][]string{{"wslview"}, {"xdg-open"}}
}

// withAddress puts the address in the place of %s, or else last.
func withAddress(args []string, address string) []string {
	at := slices.IndexFunc(args, func(arg string) bool { return strings.Contains(arg, "%s") })
	if at < 0 {
		return append(args, address)
	}
	args[at] = strings.Replace(strings.Trim(args[at], `"'`), "%s", address, 1)
	return args
}
