package config

import (
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// AddableName returns name with '-' for each character that add would refuse.
func AddableName(name string) string { return replaceOdd(name, '-') }

// checkName says why a new server cannot have a name, if it cannot.
func checkName(name string) error {
	switch {
	case name == "":
		return fault.New(fault.Usage, "a server's name cannot be empty")
	case reserved(name):
		return fault.New(fault.Usage, "the name %q is reserved by Claude Code", name).WithHint("use another, such as my-%s", AddableName(name))
	case AddableName(name) != name:
		return fault.New(fault.Usage, "a server's name can hold only letters, digits, hyphens and underscores").
			WithHint("the name comes first: patchbay add NAME COMMAND_OR_URL")
	}
	return nil
}

// reserved reports whether Claude Code keeps a server name for itself.
func reserved(name string) bool {
	switch name {
	case "workspace", "claude-in-chrome", "computer-use", "remote-devices", "__proto__",
		"Claude Preview", "Claude_Preview", "Claude Browser", "Claude_Browser":
		return true
	}
	return false
}

// PlainName returns name with '_' for each character that add would refuse, as Claude Code spells it in
// the names of tools.
func PlainName(name string) string { return replaceOdd(name, '_') }

func replaceOdd(name string, with rune) string {
	return strings.Map(func(r rune) rune {
		if r < 0x80 && (isWordByte(byte(r)) || r == '-') {
			return r
		}
		return with
	}, name)
}

func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }
