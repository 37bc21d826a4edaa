// Package panel is the full-screen view of a project's servers. It only shows and asks: lists come from a
// host, and everything else is the command line's own work, run on a [Console].
//
// All state belongs to Bubble Tea's goroutine, which never waits. Work happens in commands, and its
// outcome comes back as a [step].
package panel

import (
	"context"
	"io"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/schema"
	"github.com/patchbay-mcp/patchbay/internal/service"
)

// Actions is what the panel borrows from the command line. The methods may run at the same time.
// Those that take a console print on it, errors included, and report whether they succeeded.
type Actions interface {
	// Run runs a command, such as "login" or "logs". No argument is taken for a flag.
	Run(ctx context.Context, console Console, command string, args ...string) bool
	// Approve shows what a server would run, or which folder would be trusted, and asks.
	Approve(ctx context.Context, console Console, server string) bool
	// Diagnose prints doctor's findings for the listed servers, or with no name about the files. It starts nothing.
	Diagnose(ctx context.Context, console Console, listing patchbay.Listing, name string) bool
	// Preview prints a file of the project.
	Preview(ctx context.Context, console Console, path string) bool
	// Complete offers ways to finish a word of "call" or "prompt" from what is cached.
	Complete(ctx context.Context, command string, earlier []string, word string) []schema.Completion
}

// Console stands in for a terminal. Reading from it asks the person for a line.
type Console struct {
	io.Writer
	io.Reader // nil if there is nobody to ask
}

// Options is the panel's world.
type Options struct {
	Host    service.Host
	Actions Actions

	Dir, Home string
	Env       []string

	Input  io.Reader
	Output io.Writer
	Colour bool
}

// Run shows the panel until the person quits or ctx ends.
func Run(ctx context.Context, options Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	profile := colorprofile.ASCII
	if options.Colour {
		profile = colorprofile.ANSI // The terminal's own palette suits its own background.
	}
	m := newModel(ctx, options)
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithEnvironment(options.Env),
		tea.WithInput(options.Input), tea.WithOutput(options.Output), tea.WithColorProfile(profile))
	m.send = program.Send
	_, err := program.Run()
	return err
}
