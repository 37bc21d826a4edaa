// Package demo is a tour of patchbay in a temporary home, and the small MCP server that it uses.
package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/daemon"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Step is one command of the tour.
type Step struct {
	Remark string // empty if it goes on from the step before
	Args   []string
	Exit   int // the code that it is meant to end with
}

func steps(program string) []Step {
	words := strings.Fields
	return []Step{
		{Remark: "Add a server, as with claude mcp add. This one is built into patchbay.", Args: []string{"add", "notes", "--", program, "demo", "server", "note"}},
		{Remark: "The project's .mcp.json names another, which does not start unapproved.", Args: words("list")},
		{Remark: "Each tool is one line.", Args: words("tools notes")},
		{Remark: "A daemon keeps the server, and so its state, from one command to the next.", Args: []string{"call", "notes.add_note", "text=Ask Ada about the release", "tags=work"}},
		{Args: []string{"call", "notes.add_note", "text=Water the plants"}},
		{Args: words("call notes.list_notes")},
		{Remark: "A mistake is caught before anything is sent.", Args: words("call notes.add_note txet=Oops"), Exit: 2},
		{Remark: "The project's server is refused until you have seen what it would run.", Args: words("call issues.list_issues"), Exit: 5},
		{Args: words("approve issues")},
		{Remark: "doctor says where a server comes from and what is wrong with it.", Args: words("doctor issues")},
		{Remark: "Find tools by what they do, offline, as a model would through the gateway.", Args: words("search report a bug")},
		{Remark: "Mention resources with @, and have them attached.", Args: words("resources")},
		{Args: []string{"expand", "Does @issues:issue://1 block @notes:note://1?"}},
		{Remark: "See what the tools cost a model. Deferred ones cost nothing until they are found.", Args: words("context")},
		{Remark: "The daemon would end by itself when idle.", Args: words("daemon stop")},
	}
}

// Tour passes each step to run, which returns its exit code, with options that reach nothing of the user's.
// It leaves no process or file behind.
func Tour(ctx context.Context, outside environ.Env, run func(patchbay.Options, Step) int) (err error) {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "patchbay-")
	if err != nil {
		return err
	}
	options := world(dir, executable, outside)
	defer func() {
		err = errors.Join(err, daemon.Remove(context.WithoutCancel(ctx), options.CacheDir), os.RemoveAll(dir))
	}()
	program := filepath.Base(executable)
	if err := furnish(options, program); err != nil {
		return err
	}
	for _, step := range steps(program) {
		if code := run(options, step); ctx.Err() != nil {
			return ctx.Err()
		} else if code != step.Exit {
			return fault.New(fault.Failure, "the demo's %s ended with code %d, not %d", step.Args[0], code, step.Exit)
		}
	}
	return nil
}

func world(dir, executable string, outside environ.Env) patchbay.Options {
	in := func(name string) string { return filepath.Join(dir, name) }
	return patchbay.Options{
		Dir: in("project"), Home: in("home"), ManagedDir: in("managed"), StateDir: in("state"), CacheDir: in("cache"),
		Env: []string{
			"PATH=" + filepath.Dir(executable), "HOME=" + in("home"), "USERPROFILE=" + in("home"), "PATCHBAY_HOME=" + in("state"),
			"SYSTEMROOT=" + outside.Get("SYSTEMROOT"), // without which a program cannot start on Windows
		},
	}
}

// The stray space gives doctor something to find.
const projectFile = `{
  "mcpServers": {
    "issues": {
      "command": %s,
      "args": ["demo", "server", "issue"],
      "env": {"TEAM": "platform "}
    }
  }
}
`

func furnish(options patchbay.Options, program string) error {
	return errors.Join(
		os.Mkdir(options.Home, 0o700),
		// The project is the top of a working tree, even if temporary files are kept inside another.
		os.MkdirAll(filepath.Join(options.Dir, ".git"), 0o700),
		os.WriteFile(filepath.Join(options.Dir, ".mcp.json"), fmt.Appendf(nil, projectFile, rawjson.Quote(program)), 0o600),
	)
}
