package manage

import (
	"context"
	"errors"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauth"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/setup"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// An Addition is an entry that has passed every check but that of its name being free.
type Addition struct {
	*config.Definition
	To           config.Destination
	Notes        []config.Note // what list would say of it later, and what a shared file should not hold
	ClientSecret string        // goes to the credential store, if the caller sets it
}

// Prepare checks an entry for [Manager.Add].
func (m Manager) Prepare(name string, scope config.Scope, entry []byte) (*Addition, error) {
	current, err := m.load()
	if err != nil {
		return nil, err
	}
	return prepare(current, name, scope, entry)
}

func prepare(current *setup.Setup, name string, scope config.Scope, entry []byte) (*Addition, error) {
	d, err := current.Draft(name, scope, entry)
	if err != nil {
		return nil, err
	}
	if err := resolve.Permit(current.Sources, d); err != nil {
		return nil, err
	}
	return &Addition{Definition: d, To: current.Destination(scope), Notes: notesOn(d, current.Plan)}, nil
}

func notesOn(d *config.Definition, before *resolve.Plan) (notes []config.Note) {
	for _, problem := range d.Warnings {
		notes = append(notes, config.Note{Message: problem.Message, Hint: problem.Hint})
	}
	if d.Scope == config.Project {
		for _, secret := range d.Entry.LiteralSecrets(d.Name) {
			notes = append(notes, config.Note{
				Message: secret.Field.String() + " looks like a secret, and everybody who has the project can read " + d.File,
				Hint:    "write ${" + secret.Variable + "} in its place (in single quotes on the command line) and export that variable, or use -s local",
			})
		}
	}
	order := []config.Scope{config.Managed, config.Local, config.Project, config.User}
	if winner := before.Server(d.Name); winner != nil && winner.Verdict != resolve.Pending && winner.Verdict != resolve.Rejected &&
		slices.Contains(order[:slices.Index(order, d.Scope)], winner.Definition.Scope) {
		notes = append(notes, config.Note{
			Message: "in this project the entry of the same name in " + winner.Scope + " scope is used instead",
			Hint:    "to compare them, run: " + text.Command("doctor", d.Name),
		})
	}
	return notes
}

// Add stores an entry, and never replaces one. The warning, if any, says why Claude Code will not see it.
func (m Manager) Add(ctx context.Context, a *Addition) (warning *config.Problem, err error) {
	kept, warning, err := a.To.Add(ctx, rawjson.Object{{Key: a.Name, Value: a.Raw}})
	if err != nil {
		return nil, err
	}
	if len(kept) > 0 {
		return nil, a.taken()
	}
	return warning, m.keepClientSecret(ctx, a)
}

func (a *Addition) taken() error {
	return fault.New(fault.Failure, "MCP server %s already exists in %s config (%s)", a.Name, a.Scope, a.File).
		WithHint("to replace it, first run: %s", resolve.RemoveCommand(a.Scope, a.Name))
}

// keepClientSecret takes the entry out again if it cannot store its secret, so that the command can be repeated.
func (m Manager) keepClientSecret(ctx context.Context, a *Addition) error {
	if a.ClientSecret == "" {
		return nil
	}
	if err := m.Credentials.SetClientSecret(ctx, oauth.AccountOf(a.Definition), a.ClientSecret); err != nil {
		_, undoErr := a.To.Remove(context.WithoutCancel(ctx), a.Name)
		return errors.Join(err, undoErr)
	}
	return nil
}
