package config

import (
	"runtime"
	"strings"
)

// HomeVariable names the variable that holds the user's home folder.
func HomeVariable() string {
	if runtime.GOOS == "windows" {
		return "USERPROFILE"
	}
	return "HOME"
}

// HomeReference returns the reference to write for "~".
func HomeReference() string { return "${" + HomeVariable() + "}" }

// TranslateReference returns our spelling of what another client writes between "${" and "}", if we have one.
// For an input, for which that client would prompt, it is a variable that the user has yet to set.
func TranslateReference(inner string) (ours string, input, known bool) {
	switch inner {
	case "workspaceFolder", "workspaceRoot", "workspacePath":
		return "${CLAUDE_PROJECT_DIR:-.}", false, true
	case "userHome":
		return HomeReference(), false, true
	}
	if id, ok := strings.CutPrefix(inner, "input:"); ok {
		return "${" + VariableName(id) + "}", true, true
	}
	for _, prefix := range []string{"env:", "process.env."} {
		if name, ok := strings.CutPrefix(inner, prefix); ok && !strings.HasPrefix(name, "-") {
			return "${" + name + "}", false, true
		}
	}
	return "", false, false
}
