package upstream

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheManualListsTheNoise(t *testing.T) {
	manual, err := os.ReadFile("../../docs/daemon.md")
	if err != nil {
		t.Fatal(err)
	}
	_, block, _ := strings.Cut(string(manual), "```text")
	block, _, _ = strings.Cut(block, "```")
	if listed := strings.Fields(block); !slices.Equal(listed, noise[:]) {
		t.Errorf("it has %q, want %q", listed, noise)
	}
}
