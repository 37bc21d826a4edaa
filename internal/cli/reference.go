package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay"
)

// Reference returns the command tree, from which the manual is generated. It knows no home or project,
// so it is fit only for help and completion scripts, which it prints to stdout.
func Reference(stdout io.Writer) *cobra.Command {
	return newApp(patchbay.Options{}, strings.NewReader(""), stdout, io.Discard).rootCommand()
}
