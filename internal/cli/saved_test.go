package cli

import (
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

// savedpath sets $SAVED to the file that the last command's output names.
func init() {
	scriptCommands["savedpath"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Setenv("SAVED", regexp.MustCompile(`(?m)^path: (.*)$`).FindStringSubmatch(ts.ReadFile("stdout"))[1])
	}
}
