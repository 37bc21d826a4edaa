package cli

import (
	"io"
	"strings"
	"testing"
)

func TestTheAgentsGuideIsShortAndNamesRealCommands(t *testing.T) {
	if len(agentsGuide) >= 1500 {
		t.Errorf("it has %d characters", len(agentsGuide))
	}
	root := Reference(io.Discard)
	for _, use := range strings.Split(agentsGuide, "patchbay ")[1:] {
		if cmd, _, _ := root.Find(strings.Fields(use)[:1]); cmd == root {
			t.Errorf("there is no command for: patchbay %.20s", use)
		}
	}
}
