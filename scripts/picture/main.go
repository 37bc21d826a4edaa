//go:build unix

// Picture photographs the real panel, on real servers, as SVG files in its working directory.
// It configures them in the home that it finds, so run it only through scripts/picture/take.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/vt"

	"github.com/patchbay-mcp/patchbay/internal/termtest"
)

const columns, rows = 100, 24

const projectFile = `{"mcpServers": {
  "files": {"command": "mcp-server-filesystem", "args": ["."]},
  "postgres": {"command": "npx", "args": ["-y", "@bytebase/dbhub"], "env": {"DSN": "${DATABASE_URL:-postgres://localhost/shop}"}}
}}`

var preparation = []string{
	"trust",
	"approve files",
	"add notes -- patchbay demo server note",
	"add issues -- patchbay demo server issue",
	"add -s user everything -- mcp-server-everything",
	"add -s user memory -- mcp-server-memory",
	"add -s user playwright -- npx @playwright/mcp",
	"disable playwright",
}

// A shot types keys, waits for texts, and is saved if it has a file.
type shot struct {
	keys  string
	texts []string
	file  string
}

var shots = []shot{
	{texts: []string{"● files", "● notes", "● issues", "● everything", "● memory", "PROJECT"}},
	{keys: "jj\rj", texts: []string{"› read_text_file", "enter try", "2/"}, file: "panel.svg"},
	{keys: ":everything.get-annotated-message messageType=", texts: []string{"Usage:", "messageType=success"}, file: "panel-try.svg"},
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	home := os.Getenv("HOME")
	if entries, err := os.ReadDir(home); err != nil || len(entries) > 0 {
		return errors.New("the home is not a fresh one; run scripts/picture/take")
	}
	project := filepath.Join(home, "src", "shop")
	if err := errors.Join(os.MkdirAll(project, 0o700), os.WriteFile(filepath.Join(project, ".mcp.json"), []byte(projectFile), 0o600)); err != nil {
		return err
	}
	patchbay := func(line string) *exec.Cmd {
		cmd := exec.Command("patchbay", strings.Fields(line)...)
		cmd.Dir = project
		return cmd
	}
	for _, line := range preparation {
		if out, err := patchbay(line).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", line, err, out)
		}
	}
	terminal, err := termtest.Start(patchbay("panel"), columns, rows)
	if err != nil {
		return err
	}
	defer terminal.Wait()
	defer terminal.Type("\x03")
	for _, shot := range shots {
		terminal.Type(shot.keys)
		if err = terminal.Await(shot.texts...); err == nil && shot.file != "" {
			terminal.With(func(screen *vt.Emulator) { err = os.WriteFile(shot.file, []byte(draw(screen)), 0o644) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
