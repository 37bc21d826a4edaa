package resolve

import (
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Hints about consent may be read by a model, which must not give it by itself.
const askUser = "ask the user to run: "

// Command returns a patchbay command on one server that can be pasted, whatever its name.
func Command(verb, server string) string {
	if strings.HasPrefix(server, "-") {
		verb += " --"
	}
	return "patchbay " + verb + " " + text.ShellWord(server)
}

// RemoveCommand is the [Command] that removes one scope's entry.
func RemoveCommand(scope config.Scope, server string) string {
	return Command("remove -s "+string(scope), server)
}
