// Patchbay is Claude Code's MCP layer for the shell and for every other agent. Run "patchbay help".
package main

import (
	"os"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/cli"
)

func main() {
	os.Exit(cli.Main(patchbay.ProcessOptions))
}
