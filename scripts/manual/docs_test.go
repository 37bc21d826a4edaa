package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write docs/commands.md")

func TestThePageOfCommandsIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	want := commandsPage()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Errorf("docs/commands.md differs from the commands' help (%v); run: make docs", err)
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	pages, _ := filepath.Glob("../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	for _, page := range pages {
		if !strings.Contains(string(readme), "](docs/"+filepath.Base(page)+") |") {
			t.Errorf("the README's table lacks docs/%s", filepath.Base(page))
		}
	}
}
