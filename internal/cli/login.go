package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/browser"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupConfigure, loginCommand) }

// A login is one run of the command of that name.
type login struct {
	*app
	patchbay.LoginOptions
	server     string
	noBrowser  bool
	wantSecret bool
	timeout    time.Duration

	opened bool // a browser was started
}

func loginCommand(a *app) *cobra.Command {
	l := &login{app: a}
	cmd := &cobra.Command{
		Use:   "login NAME",
		Short: "Log in to a remote server with OAuth",
		Long: `Log in to a remote server with OAuth.

The address is printed, and opened with $BROWSER or else the system's browser. Over SSH, or with
--no-browser, open it anywhere and paste back the address at which the browser ends.`,
		Example: `  patchbay login linear
  patchbay login github --client-id ID --client-secret --callback-port 8080`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkCallbackPort(cmd, l.CallbackPort); err != nil {
				return err
			}
			l.server = args[0]
			return l.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&l.noBrowser, "no-browser", false, "open no browser, and take the pasted redirect")
	flags.StringVar(&l.ClientID, "client-id", "", "log in as the OAuth client with this `ID`, now and later")
	flags.BoolVar(&l.wantSecret, "client-secret", false, "ask for the client's secret, or read MCP_CLIENT_SECRET")
	flags.StringVar(&l.ClientMetadataURL, "client-metadata-url", "", "log in as the client that the document at `URL` describes")
	flags.IntVar(&l.CallbackPort, "callback-port", 0, "listen on this `PORT` for the redirect")
	flags.StringVar(&l.Scopes, "scopes", "", "ask for just this `LIST` of scopes, separated by spaces")
	flags.DurationVar(&l.timeout, "timeout", 10*time.Minute, "give up after this `DURATION`")
	return cmd
}

func (l *login) run(ctx context.Context) error {
	host, err := l.local(ctx)
	if err == nil && l.wantSecret {
		l.ClientSecret, err = l.clientSecret(ctx)
	}
	if err != nil {
		return err
	}
	l.Show, l.Paste = l.show, l.paste
	var result patchbay.LoginResult
	err = l.withConsent(ctx, func() (err error) {
		ctx, cancel := context.WithTimeoutCause(ctx, l.timeout, fault.New(fault.NeedsAuth, "no answer within %v", l.timeout).
			WithHint("if the browser is on another machine, run: %s", text.Command("login", l.server, "--no-browser")))
		defer cancel()
		result, err = host.Login(ctx, l.server, l.LoginOptions)
		return err
	})
	if err != nil {
		return err
	}
	return l.report(ctx, host, result)
}

func (l *login) show(address string) {
	l.remark("To log in to %s, open:\n\n  %s\n", l.server, address)
	if !l.noBrowser {
		err := browser.Open(l.env(), address)
		if l.opened = err == nil; !l.opened {
			l.remark("No browser was opened: %v.", err)
		}
	}
	if l.takesPaste() {
		l.remark("If the browser ends on a page that does not load, paste that page's address here.")
	} else {
		l.remark("Waiting for the browser…")
	}
}

// takesPaste is false where standard input may be a script's, which nobody meant for this command.
func (l *login) takesPaste() bool {
	return l.noBrowser || browser.Remote(l.env()) || !l.opened && l.interactive()
}

func (l *login) paste(_ context.Context, problem error) (string, error) {
	if !l.takesPaste() {
		return "", fault.New(fault.Failure, "nothing is to be pasted")
	}
	if problem != nil {
		l.warn("%v", problem)
	}
	line, err := readLine(l.stdin)
	if line != "" { // A pipe's last line may have no end.
		err = nil
	}
	return line, err
}

// report connects first: a provider can issue a token that the server then turns down.
func (l *login) report(ctx context.Context, host *patchbay.Host, result patchbay.LoginResult) error {
	listing, err := host.Check(ctx, l.server)
	if err != nil {
		return err
	}
	server := listing.Servers[0]
	if server.Status == patchbay.StatusNeedsAuth {
		return fault.New(fault.NeedsAuth, "the provider gave a token, but %s", server.Detail).
			WithHint(`%s; if that ends here too, check the entry's "oauth.resource" and "oauth.scopes"`, server.Hint)
	}
	offer := fmt.Sprintf(" (%s)", text.Count(server.Tools, "tool"))
	if server.Status != patchbay.StatusConnected {
		offer = ""
		l.warn("%s does not connect: %s", l.server, server.Detail)
	}
	if !result.Renewable {
		l.remark("The provider gave no refresh token, so the login ends when its access token does.")
	}
	if l.options.Keychain && !result.InKeychain {
		l.remark("No keychain would take the tokens; they are in a file under %s that only you can read.", l.options.StateDir)
	}
	if l.json {
		l.printJSON(result)
	} else {
		l.stdout.printf("Logged in to %s%s\n", text.Line(l.server), offer)
	}
	return nil
}

func checkCallbackPort(cmd *cobra.Command, port int) error {
	if cmd.Flags().Changed("callback-port") && (port < 1 || port > 65535) {
		return fault.New(fault.Usage, "--callback-port must be a number from 1 to 65535")
	}
	return nil
}
