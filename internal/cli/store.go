package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauth"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/setup"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// This file has what add, add-json, remove, import and install share.

// A scopeFlag is the value of --scope.
type scopeFlag struct {
	value   config.Scope
	allowed []config.Scope
}

func addScopeFlag(cmd *cobra.Command, initial config.Scope, allowed []config.Scope) *scopeFlag {
	scope := &scopeFlag{initial, allowed}
	cmd.Flags().VarP(scope, "scope", "s", "one of "+strings.Join(scope.names(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions(scope.names(), cobra.ShellCompDirectiveNoFileComp))
	return scope
}

func (s *scopeFlag) names() (names []string) {
	for _, scope := range s.allowed {
		names = append(names, string(scope))
	}
	return names
}

func (s *scopeFlag) Type() string   { return "SCOPE" }
func (s *scopeFlag) String() string { return string(s.value) }

func (s *scopeFlag) Set(typed string) error {
	if s.value = config.Scope(typed); !slices.Contains(s.allowed, s.value) {
		return errors.New("use one of " + strings.Join(s.names(), ", "))
	}
	return nil
}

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
func (a *app) addServer(ctx context.Context, name string, scope config.Scope, data []byte, wantSecret bool) error {
	if err := config.CheckName(name); err != nil {
		return err
	}
	entry, err := config.ParseNewEntry(data)
	if err != nil {
		return err
	}
	current, err := a.setup()
	if err != nil {
		return err
	}
	if err := resolve.Admit(current.Sources, name, scope, entry.Entry); err != nil {
		return err
	}
	secret := ""
	if wantSecret && entry.OAuth.ClientID == "" {
		a.warn("--client-secret is ignored without the client id of an HTTP or SSE server")
	} else if wantSecret {
		if secret, err = a.clientSecret(ctx); err != nil {
			return err
		}
	}

	to, draft := current.Destination(scope), current.Draft(name, scope, entry.Entry)
	kept, warning, err := to.Add(ctx, rawjson.Object{{Key: name, Value: entry.Raw}})
	if err != nil {
		return err
	}
	if len(kept) > 0 {
		return fault.New(fault.Failure, "MCP server %s already exists in %s config (%s)", name, scope, to.File).
			WithHint("to replace it, first run: %s", resolve.Command("remove -s "+string(scope), name))
	}
	if err := a.keepClientSecret(ctx, to, draft, secret); err != nil {
		return err
	}
	if a.json {
		a.printJSON(storedAs(draft))
	} else {
		a.stdout.printf("Added %s to %s config\n", describeEntry(draft), scope)
		a.printModified(to)
	}
	a.warnAboutFile(warning)
	a.warnAboutEntry(current, draft, entry.Notes)
	if scope == config.Project {
		a.hint("a project's server starts only once it is approved: " + resolve.Command("approve", name))
	}
	return nil
}

func describeEntry(d *config.Definition) string {
	kind, with := strings.ToUpper(string(d.Entry.Type)), "URL"
	if d.Entry.Type == config.Stdio {
		kind, with = "stdio", "command"
	}
	return text.Line(kind + " MCP server " + d.Name + " with " + with + ": " + d.Entry.Target())
}

func (a *app) printModified(to config.Destination) {
	place := to.File
	if to.Scope == config.Local {
		place += " [project: " + to.Folders.Key + "]"
	}
	a.stdout.printf("File modified: %s\n", text.Printable(place))
}

func (a *app) warnAboutFile(problem *config.Problem) {
	if problem != nil {
		a.warn("%s: %s", config.Place(problem.File, problem.Line), problem.Message)
		a.hint(problem.Hint)
	}
}

// warnAboutEntry says now what list would say later, and what a shared file should not hold.
func (a *app) warnAboutEntry(before *setup.Setup, d *config.Definition, notes []config.Note) {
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
	if winner := before.Plan.Server(d.Name); winner != nil && winner.Verdict != resolve.Pending && winner.Verdict != resolve.Rejected &&
		slices.Contains(order[:slices.Index(order, d.Scope)], config.Scope(winner.Scope)) {
		notes = append(notes, config.Note{
			Message: "in this project the entry of the same name in " + winner.Scope + " scope is used instead",
			Hint:    "to compare them, run: " + resolve.Command("doctor", d.Name),
		})
	}
	for _, note := range notes {
		a.warn("%s: %s", text.Line(d.Name), note.Message)
		a.hint(note.Hint)
	}
}

func (a *app) credentials() oauth.Store {
	return oauth.Store{Dir: a.options.StateDir, Keychain: a.options.Keychain}
}

func accountOf(d *config.Definition, folders config.Folders) oauth.Account {
	account := oauth.Account{Server: d.Name, URL: d.Launch.URL}
	if d.Scope == config.Local {
		account.Project = folders.Key
	}
	return account
}

// keepClientSecret stores the secret of an entry that was just added. If it cannot, it takes the entry out again,
// so that the command can be repeated.
func (a *app) keepClientSecret(ctx context.Context, to config.Destination, d *config.Definition, secret string) error {
	if secret == "" {
		return nil
	}
	err := a.credentials().SetClientSecret(ctx, accountOf(d, to.Folders), secret)
	if err != nil {
		_, undoErr := to.Remove(context.WithoutCancel(ctx), d.Name)
		return errors.Join(err, undoErr)
	}
	return nil
}

func (a *app) clientSecret(ctx context.Context) (secret string, err error) {
	if secret = a.env().Get("MCP_CLIENT_SECRET"); secret == "" && a.interactive() {
		secret, err = a.askHidden(ctx, "OAuth client secret:")
	}
	if secret = strings.TrimSpace(secret); secret == "" && err == nil {
		err = fault.New(fault.Usage, "--client-secret got no secret").WithHint("set MCP_CLIENT_SECRET, or run this on a terminal and type it")
	}
	return secret, err
}

// askHidden is ask without the echo. In raw mode Ctrl-C ends the read, so the terminal is always restored.
func (a *app) askHidden(ctx context.Context, prompt string) (string, error) {
	input := int(a.stdin.(*os.File).Fd())
	state, err := term.MakeRaw(input)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(input, state) }()
	typed := make(chan string, 1)
	go func() {
		screen := struct {
			io.Reader
			io.Writer
		}{a.stdin, a.stderr}
		line, err := term.NewTerminal(screen, "").ReadPassword(prompt + " ")
		if err != nil { // Ctrl-C and Ctrl-D give the empty answer.
			a.stderr.printf("\r\n")
		}
		typed <- line
	}()
	select {
	case line := <-typed:
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
