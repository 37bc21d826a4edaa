package resolve

import (
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Hints about consent may be read by a model, which must not give it by itself.
const askUser = "ask the user to run: "

// RemoveCommand is the [text.Command] that removes one scope's entry.
func RemoveCommand(scope config.Scope, server string) string {
	return text.Command("remove -s "+string(scope), server)
}
