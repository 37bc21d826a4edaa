//go:build unix

package cli

import (
	"bufio"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// answerOnTerminal runs patchbay on a pseudo-terminal, types a line after a prompt, and returns what is shown from then on.
func answerOnTerminal(t *testing.T, prompt, line string, args ...string) string {
	t.Helper()
	cmd, home := exec.CommandContext(t.Context(), "patchbay", args...), t.TempDir()
	cmd.Dir, cmd.Env = t.TempDir(), []string{"HOME=" + home, "PATCHBAY_HOME=" + home, "MANAGED=" + home, "PATH=" + filepath.Dir(cmd.Path)}
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	screen := bufio.NewReader(terminal)
	if shown, err := screen.ReadString(prompt[len(prompt)-1]); err != nil || !strings.HasSuffix(shown, prompt) {
		t.Fatalf("got %q, %v; want the prompt %q", shown, err, prompt)
	}
	_, _ = io.WriteString(terminal, line)
	shown, _ := io.ReadAll(screen) // It ends with an error when the program does.
	_ = cmd.Wait()
	return string(shown)
}

func TestTheClientSecretIsTypedUnseen(t *testing.T) {
	for typed, want := range map[string]string{"hunter2\r": "Added HTTP MCP server", "hunter2\x03": "got no secret"} {
		shown := answerOnTerminal(t, "secret:", typed, "add", "a", "https://h.test", "--client-id", "id", "--client-secret")
		if !strings.Contains(shown, want) || strings.Contains(shown, "hunter2") {
			t.Errorf("after %q the screen shows %q", typed, shown)
		}
	}
}

func TestInstallAsksForTrust(t *testing.T) {
	for typed, want := range map[string]string{"y\r": "Trusted ", "\r": "serves your home folder"} {
		if shown := answerOnTerminal(t, "?", typed, "install", "cursor"); !strings.Contains(shown, want) {
			t.Errorf("after %q the screen shows %q", typed, shown)
		}
	}
}
