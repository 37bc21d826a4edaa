package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/agent"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/gateway"
	"github.com/patchbay-mcp/patchbay/internal/memory"
	"github.com/patchbay-mcp/patchbay/internal/service"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupConnect, (*app).serveCommand) }

type serveFlags struct {
	address    string
	hosts      []string
	printToken bool
	shared     bool
	only       string
	window     int
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Offer every server to an MCP client, behind tool search",
		Long: `Offer every server to an MCP client as one, on stdio or streamable HTTP.

The client sees five tools, with which its model searches and calls all the others, unless
ENABLE_TOOL_SEARCH is false or auto. A server starts on its first call.`,
		Example: `  patchbay serve
  patchbay serve --only linear
  patchbay serve --http 8377`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.address, "http", "", "listen at `ADDR`: a port on loopback, or HOST:PORT")
	flags.StringArrayVar(&f.hosts, "allow-host", nil, "also answer HTTP requests for this host `NAME` (repeatable)")
	flags.BoolVar(&f.printToken, "print-token", false, "print the bearer token that --http asks for, and exit")
	flags.BoolVar(&f.shared, "shared", false, "use the daemon's servers, along with the shell and other agents")
	flags.StringVar(&f.only, "only", "", "relay the server `NAME` alone, with its names and results unchanged")
	flags.IntVar(&f.window, "context-window", agent.DefaultContextWindow, "the model's context in `TOKENS`, for ENABLE_TOOL_SEARCH=auto")
	return cmd
}

func (a *app) serve(ctx context.Context, f serveFlags) error {
	if a.env().Get(config.ParentVariable) != "" {
		return fault.New(fault.NotAllowed, "patchbay does not run as one of its own servers").
			WithHint("remove the entry that starts patchbay serve from Claude Code's files")
	}
	var token string
	if f.printToken || f.address != "" {
		var err error
		if token, err = gateway.Token(ctx, a.env(), a.options.StateDir); err != nil {
			return err
		}
	}
	if f.printToken {
		a.stdout.printf("%s\n", token)
		return nil
	}
	// With the token, one server could call all the others.
	a.options.Env = a.env().Without(func(name string) bool { return name == gateway.TokenVariable })
	host, err := a.hostToServe(ctx, f)
	if err != nil {
		return err
	}
	env, err := a.settingsEnv(ctx)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go memory.Tend(ctx)
	server := gateway.New(ctx, host, gateway.Options{Only: f.only, Options: agent.Options{
		Env: env, CacheDir: a.options.CacheDir, ContextWindow: f.window,
		Warn: func(remark string) { a.remark("%s", remark) },
	}})
	if f.address == "" {
		if isTerminal(a.stdin) {
			a.remark("Waiting for an MCP client on standard input. To connect one, run: patchbay install CLIENT")
		}
		from, restoreIn := pollable(a.stdin)
		defer restoreIn()
		to, restoreOut := pollable(a.stdout.to)
		defer restoreOut()
		return server.ServeStdio(ctx, from, to)
	}
	web, err := gateway.Listen(f.address, f.hosts)
	if err != nil {
		return err
	}
	a.remark("Serving at %s", web.URL())
	a.hint(`send the header "Authorization: Bearer $(patchbay serve --print-token)"`)
	if !web.IsLoopback() {
		a.warn("--http: other machines can connect, and the token travels unencrypted; put a TLS proxy in front")
	}
	return web.Serve(ctx, server, token)
}

// hostToServe also says on stderr, which a client keeps as its log, what will be missing.
func (a *app) hostToServe(ctx context.Context, f serveFlags) (service.Host, error) {
	a.noDaemon = a.noDaemon || !f.shared
	host, err := a.host(ctx)
	if err != nil {
		return nil, err
	}
	listing, err := host.Servers(ctx)
	if err == nil && f.only != "" && !slices.ContainsFunc(listing.Servers, func(s patchbay.Server) bool { return s.Name == f.only }) {
		current, err := a.setup()
		if err != nil {
			return nil, err
		}
		return nil, current.Plan.Unknown(f.only)
	}
	for _, problem := range listing.Problems {
		if problem.Severity == config.Error {
			a.warn("%s: %s", text.Line(problem.File), problem.Message)
		}
	}
	return host, err
}
