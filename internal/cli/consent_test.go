//go:build unix

package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/creack/pty"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

func TestConsentIsAskedOnceInPlace(t *testing.T) {
	for _, c := range []struct {
		server, typed string
		want          error
	}{
		{"shared", "y\n", nil},
		{"mine", "yes\n", nil},
		{"shared", "\ny\n", fault.NotAllowed},
		{"mine", "n\ny\n", fault.NotAllowed},
		{"rejected", "y\n", fault.NotAllowed},
	} {
		top := t.TempDir()
		options := patchbay.Options{
			Dir: t.TempDir(), Home: top, ManagedDir: top, StateDir: top, CacheDir: top,
			Env: []string{"PATH=" + os.Getenv("PATH")}, Settings: `{"disabledMcpjsonServers": ["rejected"]}`,
		}
		const entry = `{"command": "testserver"}`
		keyboard, terminal, err := pty.Open()
		if err != nil {
			t.Skip(err)
		}
		_, err = keyboard.WriteString(c.typed)
		if err := errors.Join(err,
			os.WriteFile(filepath.Join(options.Dir, ".mcp.json"), []byte(`{"mcpServers": {"shared": `+entry+`, "rejected": `+entry+`}}`), 0o600),
			os.WriteFile(filepath.Join(top, ".claude.json"), []byte(`{"mcpServers": {"mine": `+entry+`}}`), 0o600),
		); err != nil {
			t.Fatal(err)
		}
		go func() { _, _ = io.Copy(io.Discard, keyboard) }()

		a := newApp(options, terminal, io.Discard, terminal)
		host, err := a.local(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if err := a.withConsent(t.Context(), func() error { return host.Restart(t.Context(), c.server) }); !errors.Is(err, c.want) {
			t.Errorf("%s after %q: got %v, want %v", c.server, c.typed, err, c.want)
		}
		a.closeHosts()
		terminal.Close()
		keyboard.Close()
	}
}
