package config

import (
	"slices"
	"strings"
)

// ProgramName returns a command without its folder or ".exe", in lower case, whichever system it was written for.
func ProgramName(command string) string {
	return strings.TrimSuffix(strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:]), ".exe")
}

// IsGateway reports whether a command line is patchbay serve.
func IsGateway(command string, args []string) bool {
	return ProgramName(command) == "patchbay" && slices.Contains(args, "serve")
}

// MangledByGitBash reports whether a command line was "cmd /c" until Git Bash took /c for a path.
func MangledByGitBash(command string, args []string) bool {
	return ProgramName(command) == "cmd" && len(args) > 0 && strings.EqualFold(args[0], "C:/")
}
