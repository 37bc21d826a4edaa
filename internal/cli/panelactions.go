package cli

import (
	"context"
	"io"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/doctor"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/panel"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/service"
)

// panelActions runs the commands' own code for the panel, each time in a copy of the app.
type panelActions struct {
	app  app
	host service.Host
}

// A keyboard is input that a person types, though it is no file.
type keyboard struct{ io.Reader }

func (p panelActions) on(ctx context.Context, console panel.Console, work func(*app) error) bool {
	a := p.app
	a.stdout = &stream{to: console, terminal: true, colour: true}
	a.stdin, a.stderr = strings.NewReader(""), a.stdout
	if console.Reader != nil {
		a.stdin = keyboard{console}
	}
	return a.report(ctx, work(&a)) == 0
}

func (p panelActions) Run(ctx context.Context, console panel.Console, name string, args ...string) bool {
	return p.on(ctx, console, func(a *app) error {
		for _, command := range commands {
			if cmd := command.build(a); cmd.Name() == name {
				cmd.SetContext(ctx)
				return cmd.RunE(cmd, args)
			}
		}
		return fault.New(fault.Usage, "unknown command %q", name)
	})
}

func (p panelActions) Approve(ctx context.Context, console panel.Console, server string) bool {
	return p.on(ctx, console, func(a *app) error {
		s, err := a.setup()
		if err != nil {
			return err
		}
		agreed, done := false, "Trusted "+s.Folders.Key
		if found := s.Plan.Server(server); found != nil && found.Verdict == resolve.Untrusted {
			agreed, err = a.askConsent(ctx, server)
		} else {
			agreed, err = a.askApproval(ctx, server)
			done = "Approved " + server
		}
		if !agreed {
			done = "Nothing was changed"
		}
		if err == nil {
			a.done("%s", done)
		}
		return err
	})
}

func (p panelActions) Diagnose(ctx context.Context, console panel.Console, listing patchbay.Listing, server string) bool {
	return p.on(ctx, console, func(a *app) error {
		if server == "" {
			if a.printProblems(listing.Problems); len(listing.Problems) == 0 {
				a.done("The files have no problems.")
			}
			return nil
		}
		s, err := a.setup()
		if err != nil {
			return err
		}
		report := doctor.Examine(s, listing, server)
		for _, story := range report.Servers {
			a.printStory(story)
		}
		a.printProblems(report.Problems)
		return nil
	})
}

func (p panelActions) Preview(ctx context.Context, console panel.Console, path string) bool {
	return p.on(ctx, console, func(a *app) error {
		content, err := a.readArgument(a.path(path))
		a.stdout.data(string(content))
		return err
	})
}

func (p panelActions) Complete(ctx context.Context, command string, earlier []string, word string) (offers completions) {
	complete, slash := completer.call, ""
	if command == "prompt" {
		if complete = completer.prompt; len(earlier) == 0 {
			slash = "/"
		}
	}
	for _, offer := range complete(completer{ctx, p.host, earlier, strings.TrimPrefix(word, slash)}) {
		if offer.Word = slash + offer.Word; strings.HasPrefix(offer.Word, word) {
			offers = append(offers, offer)
		}
	}
	return offers
}
