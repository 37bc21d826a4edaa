package cli

import (
	"context"
	"io"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

// interactive reports whether there is a person to ask. With no terminal nothing prompts.
func (a *app) interactive() bool { return a.stderr.terminal && isTerminal(a.stdin) }

// ask prints a prompt on stderr and returns the line that is typed.
func (a *app) ask(ctx context.Context, prompt string) (string, error) {
	a.stderr.printf("%s ", a.stderr.paint(text.Bold, text.Printable(prompt)))
	line, err := interruptible(ctx, func() (string, error) { return readLine(a.stdin) })
	if err != nil && ctx.Err() != nil {
		a.stderr.printf("\n")
	}
	return line, err
}

// readLine reads a byte at a time, so that it takes nothing meant for the next question.
func readLine(from io.Reader) (string, error) {
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := io.ReadFull(from, next); err != nil || next[0] == '\n' {
			return strings.TrimSuffix(string(line), "\r"), err
		}
	}
}

// confirm asks a question whose default, and whose answer with no terminal, is no.
func (a *app) confirm(ctx context.Context, question string) bool {
	if !a.interactive() {
		return false
	}
	answer, err := a.ask(ctx, question+" [y/N]")
	answer = strings.ToLower(strings.TrimSpace(answer))
	return err == nil && (answer == "y" || answer == "yes")
}
