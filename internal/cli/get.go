package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupConfigure, (*app).getCommand) }

func (a *app) getCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "get NAME",
		Short:             "Show one server and check it",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeConfigured(nil),
	}
	noCheck := addNoCheck(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := a.setup()
		if err != nil {
			return err
		}
		server, err := s.Server(args[0])
		if err != nil {
			return err
		}
		if server.Verdict == resolve.Blocked {
			return resolve.Permit(s.Sources, server.Definition)
		}
		listing, err := a.listing(cmd.Context(), *noCheck, server.Name)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(listing.Servers, func(view patchbay.Server) bool { return view.Name == server.Name })
		if i < 0 {
			return fault.New(fault.Usage, "%q has just been removed", server.Name)
		}
		shown := newDetails(listing.Servers[i], server.Definition, s.Plan.Problems)
		if a.json {
			a.printJSON(shown)
		} else {
			a.printDetails(shown)
		}
		return nil
	}
	return cmd
}

// details are a server's view and its entry, unexpanded and with secrets masked.
type details struct {
	patchbay.Server
	Command       string             `json:"command,omitzero"`
	Args          []string           `json:"args,omitzero"`
	Env           map[string]string  `json:"env,omitempty"`
	Cwd           string             `json:"cwd,omitzero"`
	EnvFile       string             `json:"envFile,omitzero"`
	URL           string             `json:"url,omitzero"`
	Headers       map[string]string  `json:"headers,omitempty"`
	HeadersHelper string             `json:"headersHelper,omitzero"`
	OAuth         config.OAuth       `json:"oauth,omitzero"`
	Timeout       int64              `json:"timeout,omitzero"`
	AlwaysLoad    *bool              `json:"alwaysLoad,omitzero"`
	DisabledTools []string           `json:"disabledTools,omitzero"`
	AllowedTools  []string           `json:"allowedTools,omitzero"`
	Problems      []patchbay.Problem `json:"problems"`
}

func newDetails(view patchbay.Server, d *config.Definition, problems []patchbay.Problem) details {
	e := d.Masked()
	byName := func(pairs []config.Pair) map[string]string {
		values := map[string]string{}
		for _, pair := range pairs {
			values[pair.Name] = pair.Value
		}
		return values
	}
	return details{
		Server: view, Command: e.Command, Args: e.Args, Env: byName(e.Env), Cwd: e.Cwd, EnvFile: e.EnvFile,
		URL: e.URL, Headers: byName(e.Headers), HeadersHelper: e.HeadersHelper, OAuth: e.OAuth,
		Timeout: e.Timeout.Milliseconds(), AlwaysLoad: e.AlwaysLoad, DisabledTools: e.DisabledTools, AllowedTools: e.AllowedTools,
		Problems: slices.DeleteFunc(slices.Clone(problems), func(p patchbay.Problem) bool { return p.Server != d.Name }),
	}
}

func (a *app) printDetails(d details) {
	line := func(label, value string) {
		if value != "" {
			a.stdout.printf("  %s: %s\n", label, text.Line(value))
		}
	}
	block := func(label, separator string, values map[string]string) {
		if len(values) > 0 {
			a.stdout.printf("  %s:\n", label)
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			a.stdout.printf("    %s\n", text.Line(name+separator+values[name]))
		}
	}
	a.stdout.printf("%s:\n", a.stdout.paint(text.Bold, text.Line(d.Name)))
	line("Scope", describeScope(config.Scope(d.Scope)))
	line("Source", config.Place(d.Source, d.Line))
	a.stdout.printf("  Status: %s\n", a.status(d.Server))
	line("Issue", issue(d.Server))
	if d.Status == patchbay.StatusConnected {
		line("Tools", fmt.Sprint(d.Tools))
	}
	line("Type", d.Type)
	line("Command", d.Command)
	line("Args", strings.Join(d.Args, " "))
	block("Environment", "=", d.Env)
	line("Directory", d.Cwd)
	line("Env file", d.EnvFile)
	line("URL", d.URL)
	block("Headers", ": ", d.Headers)
	line("Headers helper", d.HeadersHelper)
	var oauth []string
	for key, value := range rawjson.Members(rawjson.Encode(d.OAuth)) {
		oauth = append(oauth, key+" "+cmp.Or(rawjson.String(value), string(value)))
	}
	line("OAuth", strings.Join(oauth, ", "))
	if d.Timeout > 0 {
		line("Timeout", fmt.Sprintf("%dms", d.Timeout))
	}
	line("Disabled tools", strings.Join(d.DisabledTools, ", "))
	line("Allowed tools", strings.Join(d.AllowedTools, ", "))
	a.printHint("\n", d.Hint)
	a.printProblems(d.Problems)
}

func describeScope(scope config.Scope) string {
	switch scope {
	case config.Managed:
		return "Managed config (set by your organization)"
	case config.Flag:
		return "Given with --mcp-config"
	case config.Local:
		return "Local config (private to you in this project)"
	case config.Project:
		return "Project config (shared via .mcp.json)"
	case config.User:
		return "User config (available in all your projects)"
	case config.Plugin:
		return "Plugin"
	}
	return "Connector"
}
