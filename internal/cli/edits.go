package cli

import (
	"context"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// add, add-json, remove and import edit entries, and report it in the same words.

// A stored is what --json says about an entry that was added or removed.
type stored struct {
	Name   string       `json:"name"`
	Scope  config.Scope `json:"scope"`
	Source string       `json:"source"`
	Type   config.Type  `json:"type,omitempty"`
	Target string       `json:"target,omitempty"`
}

func storedAs(d *config.Definition) stored {
	return stored{d.Name, d.Scope, d.File, d.Entry.Type, d.Entry.Target()}
}

// addServer stores one entry and says so. With wantSecret it also asks for an OAuth client's secret.
func (a *app) addServer(ctx context.Context, name string, scope config.Scope, entry []byte, wantSecret bool) error {
	added, err := a.manager().Prepare(name, scope, entry)
	if err != nil {
		return err
	}
	if wantSecret && added.Entry.OAuth.ClientID == "" {
		a.warn("--client-secret is ignored without the client id of an HTTP or SSE server")
	} else if wantSecret {
		if added.ClientSecret, err = a.clientSecret(ctx); err != nil {
			return err
		}
	}
	warning, err := a.manager().Add(ctx, added)
	if err != nil {
		return err
	}
	if a.json {
		a.printJSON(storedAs(added.Definition))
	}
	a.done("Added %s to %s config", describeEntry(added.Definition), scope)
	a.printModified(added.To)
	a.warnAboutFile(warning)
	a.warnOf(name+": ", added.Notes)
	if scope == config.Project {
		a.hint("a project's server starts only once it is approved: " + text.Command("approve", name))
	}
	return nil
}

func describeEntry(d *config.Definition) string {
	kind, with := strings.ToUpper(string(d.Entry.Type)), "URL"
	if d.Entry.Type == config.Stdio {
		kind, with = "stdio", "command"
	}
	return kind + " MCP server " + d.Name + " with " + with + ": " + d.Entry.Target()
}

func (a *app) printModified(to config.Destination) {
	place := to.File
	if to.Scope == config.Local {
		place += " [project: " + to.Folders.Key + "]"
	}
	if !a.json {
		a.stdout.printf("File modified: %s\n", text.Printable(place))
	}
}

func (a *app) warnAboutFile(problem *config.Problem) {
	if problem != nil {
		a.warn("%s: %s", config.Place(problem.File, problem.Line), problem.Message)
		a.hint(problem.Hint)
	}
}

func (a *app) warnOf(lead string, notes []config.Note) {
	for _, note := range notes {
		a.warn("%s", text.Line(lead+note.Message))
		a.hint(note.Hint)
	}
}
