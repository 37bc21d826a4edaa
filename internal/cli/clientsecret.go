package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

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
	return interruptible(ctx, func() (string, error) {
		screen := struct {
			io.Reader
			io.Writer
		}{a.stdin, a.stderr}
		line, err := term.NewTerminal(screen, "").ReadPassword(prompt + " ")
		if err != nil { // Ctrl-C and Ctrl-D give the empty answer.
			a.stderr.printf("\r\n")
		}
		return line, nil
	})
}
