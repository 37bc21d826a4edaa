package child

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/config"
)

func writeFile(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), mode)); err != nil {
		t.Fatal(err)
	}
}

func TestWindowsLookup(t *testing.T) {
	project, bin := t.TempDir(), filepath.Join(t.TempDir(), "Program Files")
	for _, name := range []string{"npx", "npx.js", "npx.cmd", "cmd.exe", "both.exe", "both.cmd", "python3.12.exe"} {
		writeFile(t, filepath.Join(bin, name), "", 0o644)
	}
	writeFile(t, filepath.Join(project, "npx.exe"), "", 0o644)
	for _, test := range []struct{ command, pathext, want string }{
		{"npx", ".JS;.COM;.EXE;.BAT;.CMD", "npx.cmd"},
		{"npx", "", "npx.cmd"},
		{"npx.cmd", ".EXE", "npx.cmd"},
		{"cmd", "", "cmd.exe"},
		{"both", "", "both.exe"},
		{"both", ".CMD;.EXE", "both.cmd"},
		{"python3.12", "", "python3.12.exe"},
		{filepath.Join(bin, "npx"), "", "npx.cmd"},
	} {
		got, err := lookPath(config.Launch{Command: test.command, Dir: project, Env: []string{"PATH=" + bin, "PATHEXT=" + test.pathext}}, true)
		if got != filepath.Join(bin, test.want) {
			t.Errorf("%s with PATHEXT %q: got %q, %v, want %s", test.command, test.pathext, got, err, test.want)
		}
	}
}
