package cli

import (
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/output"
)

func TestDialogueKeepsItsRoles(t *testing.T) {
	const result = `{"messages":[{"role":"user","content":{"type":"text","text":"Why?"}},` +
		`{"role":"assistant","content":{"type":"resource","resource":{"uri":"x://1","text":"Because."}}}]}`
	got, _ := output.NewStore("").Render(promptContent([]byte(result)))
	if want := "[user]\nWhy?\n[assistant]\n[resource x://1]\nBecause."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
