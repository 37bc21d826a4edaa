//go:build unix

package browser

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/environ"
)

func TestOpen(t *testing.T) {
	const address = "https://login.test/?a=$(id)&b='%s; x"
	dir := t.TempDir()
	told, spaced := filepath.Join(dir, "told"), filepath.Join(dir, "my browser")
	if err := syscall.Mkfifo(told, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{spaced, filepath.Join(dir, "plain")} {
		if err := os.WriteFile(path, []byte("#!/bin/sh\nprintf '[%s]' \"$@\" >\"$TOLD\"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	env := environ.Env{"PATH=" + dir, "TOLD=" + told, "SSH_TTY=/dev/pts/0"}
	for setting, want := range map[string]string{
		spaced:                  "[" + address + "]",
		"missing::plain --new":  "[--new][" + address + "]",
		"plain '%s' --and-more": "[" + address + "][--and-more]",
	} {
		if err := Open(env.With("BROWSER", setting), address); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(told); string(got) != want {
			t.Errorf("BROWSER=%s: got %s, want %s", setting, got, want)
		}
	}
	for _, refused := range []string{"file:///etc/passwd", "javascript://x", "--option", "https:"} {
		if Open(env.With("BROWSER", "plain"), refused) == nil {
			t.Errorf("%s was opened", refused)
		}
	}
	if Open(env, address) == nil {
		t.Error("the system's browser was opened over SSH")
	}
}
