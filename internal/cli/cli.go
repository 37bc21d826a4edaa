// Package cli is the command line. Each command has a file, in which it parses, calls and renders.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// An app is one run of one command.
type app struct {
	stdin          io.Reader
	stdout, stderr *stream

	options  patchbay.Options // complete, flags included, by the time a command runs
	json     bool
	noDaemon bool
	dirGiven bool // by -C

	guard func() // starts catching signals, before anything that a sudden end would leave half done

	hosts
}

// Main runs the process's command line in the world that outside describes, and returns the exit code.
func Main(outside func() (patchbay.Options, error)) int {
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	signal.Ignore(syscall.SIGPIPE) // A reader that leaves early is no failure.

	options, err := outside()
	a := newApp(options, os.Stdin, os.Stdout, os.Stderr)
	if err != nil {
		return a.report(ctx, err)
	}
	a.guard = sync.OnceFunc(func() { a.catchSignals(interrupt) })
	return a.run(ctx, os.Args[1:])
}

func newApp(options patchbay.Options, stdin io.Reader, stdout, stderr io.Writer) *app {
	env := environ.Env(options.Env)
	return &app{options: options, stdin: stdin, stdout: newStream(stdout, env), stderr: newStream(stderr, env), guard: func() {}}
}

func (a *app) run(ctx context.Context, args []string) int {
	if len(args) > 0 && args[0] == "mcp" {
		args = args[1:]
	}
	root := a.rootForUse(args)
	if root != nil {
		defer time.AfterFunc(unguardedFor, a.guard).Stop()
	} else {
		a.guard()
		root = a.rootCommand()
	}
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if errors.Is(err, fault.Usage) { // Parsing stops at a bad flag, which may stand before --json.
		a.json = a.json || slices.Contains(args[:slices.Index(append(slices.Clip(args), "--"), "--")], "--json")
	}
	a.closeHosts()
	return a.report(ctx, errors.Join(err, a.stdout.failure()))
}

func (a *app) env() environ.Env { return a.options.Env }

// errReported ends a command with exit code 1 when it has already said what is wrong.
var errReported = errors.New("already reported")

const exitInterrupted = 130

var exitCodes = map[fault.Kind]int{
	fault.Failure: 1, fault.Usage: 2, fault.Unreachable: 3, fault.NeedsAuth: 4, fault.NotAllowed: 5,
}

// report is the one place where an error becomes a message and an exit code.
func (a *app) report(ctx context.Context, err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return 1
	case ctx.Err() != nil:
		return exitInterrupted
	}
	failure := fault.From(err)
	if a.json {
		failure.Hint = a.pasteable(failure.Hint)
		a.stderr.json(rawjson.Encode(map[string]*fault.Error{"error": failure}))
	} else {
		a.stderr.printf("%s %s\n", a.stderr.paint(text.Red, "patchbay:"), text.Printable(failure.Message))
		a.hint(failure.Hint)
	}
	return exitCodes[failure.Kind]
}
