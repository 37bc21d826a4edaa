package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestHelpKeepsItsLayoutAndSigns(t *testing.T) {
	got := blocks("Name it mcp__a__b or <c>:\n  a_b   one\n  c     two\n\nThen *go*.")
	want := "Name it mcp\\_\\_a\\_\\_b or \\<c>:\n\n```text\n  a_b   one\n  c     two\n```\n\nThen \\*go\\*."
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestEveryCommandIsInTheManual(t *testing.T) {
	dir, page := t.TempDir(), commandsPage()
	if err := writeManPages(dir); err != nil {
		t.Fatal(err)
	}
	walk(commandTree(), func(cmd *cobra.Command) {
		man, err := os.ReadFile(filepath.Join(dir, strings.ReplaceAll(cmd.CommandPath(), " ", "-")+".1"))
		if !strings.Contains(string(man), "load more servers from a FILE") {
			t.Errorf("the man page of %q lacks the global flags: %v", cmd.CommandPath(), err)
		}
		if cmd.HasParent() && !strings.Contains(page, "\n### "+cmd.CommandPath()+"\n") {
			t.Errorf("the page of commands lacks %q", cmd.CommandPath())
		}
	})
}

func TestEveryShellGetsACompletionScript(t *testing.T) {
	dir := t.TempDir()
	if err := writeCompletions(dir); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"patchbay.bash": "complete -", "_patchbay": "#compdef patchbay", "patchbay.fish": "complete -c patchbay", "patchbay.ps1": "Register-ArgumentCompleter",
	} {
		if script, err := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(script), want) {
			t.Errorf("%s lacks %q: %v", name, want, err)
		}
	}
}
