package cli

import (
	"fmt"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// printJSON is the whole of --json for most commands.
func (a *app) printJSON(v any) { a.stdout.json(rawjson.Encode(v)) }

// remark prints one line on stderr.
func (a *app) remark(format string, args ...any) {
	a.stderr.printf("%s\n", text.Printable(fmt.Sprintf(format, args...)))
}

func (a *app) warn(format string, args ...any) {
	a.stderr.printf("%s %s\n", a.stderr.paint(text.Yellow, "warning:"), text.Printable(fmt.Sprintf(format, args...)))
}

func (a *app) hint(hint string) {
	if hint != "" {
		a.stderr.printf("%s %s\n", a.stderr.paint(text.Cyan, "hint:"), text.Printable(a.pasteable(hint)))
	}
}

// pasteable repeats -C in a hint's command, which would otherwise act on the project that the shell is in.
func (a *app) pasteable(hint string) string {
	if !a.dirGiven || strings.Contains(hint, "patchbay -C ") {
		return hint
	}
	return strings.ReplaceAll(hint, ": patchbay ", ": patchbay -C "+text.ShellWord(a.options.Dir)+" ")
}

// done says what a command did, unless JSON is to say it.
func (a *app) done(format string, args ...any) {
	if !a.json {
		a.stdout.printf("%s\n", text.Line(fmt.Sprintf(format, args...)))
	}
}

// printContent prints what has the shape of a tool's result. A pipe gets one text byte for byte.
func (a *app) printContent(content rawjson.Value) {
	rendered, err := output.NewStore(a.options.CacheDir).Render(content)
	if err != nil {
		a.warn("%v", err)
	}
	if a.stdout.data(rendered); a.stdout.terminal && rendered != "" && !strings.HasSuffix(rendered, "\n") {
		a.stdout.printf("\n")
	}
}

// warnUnavailable names the servers that are missing from a list, so that nobody takes them for absent.
func (a *app) warnUnavailable(servers []patchbay.Unavailable) {
	for _, server := range servers {
		a.warn("%s", text.Line(strings.TrimSuffix(server.Server+" is left out ("+string(server.Status)+"): "+server.Detail, ": ")))
		a.hint(server.Hint)
	}
}
