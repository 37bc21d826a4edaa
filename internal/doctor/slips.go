package doctor

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/patchbay-mcp/patchbay/internal/config"
)

// A slip is syntax in a field that a shell or another client would act on, and that is plain text here.
type slip struct {
	severity   config.Severity
	what, hint string
	repair     func(value string) string // nil unless the meaning is certain
}

var (
	braced = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{([\w.:-]+)\}`) })

	// Only where a variable would stand, so that a password with a '$' in it is neither flagged nor quoted.
	bare = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[ =])(\$([A-Z][A-Z0-9_]+)|%([A-Z][A-Z0-9_]+)%)(?:$|[/\\:& ])`)
	})
)

func slips(e *config.Entry, f config.Field, dir string) (found []slip) {
	if f.Key == "args" && f.Index == 0 && config.MangledByGitBash(e.Command, e.Args) {
		return []slip{{config.Error, "is C:/, which is what Git Bash makes of /c", `write "/c"`, func(string) string { return "/c" }}}
	}
	if f.Key == "command" && isCommandLine(f.Value, dir) {
		found = append(found, slip{config.Error, "holds a whole command line, but no shell splits it", `keep the program in "command" and put the rest in "args"`, nil})
	}
	if f.Key == "args" && inScript(e, f.Index) {
		return found
	}
	for _, match := range braced().FindAllStringSubmatch(f.Value, -1) {
		written := match[0]
		if ours, input, known := config.TranslateReference(match[1]); input {
			found = append(found, slip{config.Error, "has " + written + ", for which only VS Code prompts", "write " + ours + " and export that variable", nil})
		} else if known {
			found = append(found, slip{config.Error, "has " + written + ", which is another client's syntax", "write " + ours, replacing(written, ours)})
		}
	}
	if match := bare().FindStringSubmatch(f.Value); match != nil {
		found = append(found, slip{config.Warning, "has " + match[1] + ", which is not expanded", "write ${" + cmp.Or(match[2], match[3]) + "}", nil})
	}
	if flag, _, ok := strings.Cut(f.Value, "~/"); ok && (flag == "" || strings.HasPrefix(flag, "-") && strings.HasSuffix(flag, "=")) {
		tilde := slip{config.Warning, "has a ~, which is not expanded", "write " + config.HomeReference() + " in its place", nil}
		if f.Key != "args" || !slices.Contains([]string{"ssh", "wsl", "docker", "podman", "kubectl"}, config.ProgramName(e.Command)) { // There it may be another machine's home.
			tilde.repair = func(value string) string { return strings.Replace(value, "~/", config.HomeReference()+"/", 1) }
		}
		found = append(found, tilde)
	}
	return found
}

func replacing(old, with string) func(string) string {
	return func(value string) string { return strings.ReplaceAll(value, old, with) }
}

// inScript reports whether an argument is for a shell, which has its own syntax for variables.
func inScript(e *config.Entry, index int) bool {
	first := slices.IndexFunc(e.Args[:min(index, 64)], func(arg string) bool {
		return slices.Contains([]string{"-c", "-lc", "-ic", "-ec", "-euc", "-lic", "/c", "-command"}, strings.ToLower(arg))
	})
	shells := []string{"sh", "bash", "zsh", "dash", "fish", "cmd", "powershell", "pwsh"}
	return first >= 0 && (slices.Contains(shells, config.ProgramName(e.Command)) || first > 0 && slices.Contains(shells, filepath.Base(e.Args[first-1])))
}

// isCommandLine tells "npx -y server" from a path that has a space in it.
func isCommandLine(command, dir string) bool {
	first, rest, _ := strings.Cut(strings.TrimSpace(command), " ")
	if rest == "" || strings.Contains(first, "${") {
		return false
	}
	if _, err := os.Stat(filepath.Join(dir, command)); err == nil {
		return false
	}
	return !strings.ContainsAny(first, `/\`) || strings.HasPrefix(rest, "-") && !strings.HasPrefix(rest, "- ")
}
