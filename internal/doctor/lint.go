package doctor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// lint finds what loads without complaint, and yet is not what its author meant.
func lint(d *config.Definition) []Finding {
	findings := unusedKeys(d)
	for f := range d.Entry.Fields() {
		for _, slip := range slips(&d.Entry, f, d.Launch.Dir) {
			findings = append(findings, d.Problem(slip.severity, slip.hint, "%s %s", f, slip.what))
		}
		if config.IsPlaceholder(f.Value) {
			findings = append(findings, d.Problem(sharedSeverity(d), "put the real value there, or a ${VARIABLE} that holds it", "%s looks like a placeholder that was left in", f))
		}
		if d.Scope == config.Project && inSomeonesHome(f.Value) {
			findings = append(findings, d.Problem(config.Warning, "use ${HOME}, or a path relative to .mcp.json", "%s names one person's home folder in a shared file", f))
		}
	}
	if d.Scope == config.Project {
		for _, secret := range d.Entry.LiteralSecrets(d.Name) {
			findings = append(findings, d.Problem(config.Error,
				fmt.Sprintf("write ${%s} in its place and export that variable; if the file was ever committed, replace the secret", secret.Variable),
				"%s holds a literal secret in a shared file", secret.Field))
		}
	}
	return findings
}

func sharedSeverity(d *config.Definition) config.Severity {
	if d.Scope == config.Project {
		return config.Error
	}
	return config.Warning
}

func inSomeonesHome(value string) bool {
	value = strings.ReplaceAll(value, `\`, "/")
	return strings.HasPrefix(value, "/home/") || strings.HasPrefix(value, "/Users/") || len(value) > 1 && strings.HasPrefix(value[1:], ":/Users/")
}

func usedKeys(transport config.Type) []string {
	keys := []string{"type", "timeout", "alwaysLoad", "disabled", "disabledTools", "allowedTools"}
	switch transport {
	case config.Stdio:
		return append(keys, "command", "args", "env", "cwd", "envFile")
	case config.WebSocket:
		return append(keys, "url", "headers", "headersHelper")
	}
	return append(keys, "url", "headers", "headersHelper", "oauth")
}

func unusedKeys(d *config.Definition) (findings []Finding) {
	used := usedKeys(d.Entry.Type)
	for _, field := range config.Members(d.Raw) {
		remark := strings.IndexAny(field.Key, "_$/") == 0 || slices.Contains([]string{"name", "description", "comment", "note"}, field.Key)
		if remark || slices.Contains(used, field.Key) || len(field.Value) == len("{}") && strings.ContainsAny(string(field.Value), "[{") {
			continue
		}
		hint := "remove it"
		switch near := text.Nearest(field.Key, used); {
		case field.Key == "alwaysAllow" || field.Key == "autoApprove":
			hint = "Claude Code takes such rules from permissions.allow in a settings file"
		case field.Key == "environment":
			hint = `write "env"`
		case field.Key == "env":
			hint = `a remote server gets no variables; send the value in "headers"`
		case near != "":
			hint = fmt.Sprintf("did you mean %q?", near)
		}
		findings = append(findings, d.Problem(config.Warning, hint, "%s has no effect in an entry of type %s", field.Key, d.Entry.Type))
	}
	return findings
}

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
	if f.Key == "args" && f.Index == 0 && program(e) == "cmd" && strings.EqualFold(f.Value, "C:/") {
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
		if f.Key != "args" || !slices.Contains([]string{"ssh", "wsl", "docker", "podman", "kubectl"}, program(e)) { // There it may be another machine's home.
			tilde.repair = func(value string) string { return strings.Replace(value, "~/", config.HomeReference()+"/", 1) }
		}
		found = append(found, tilde)
	}
	return found
}

func replacing(old, with string) func(string) string {
	return func(value string) string { return strings.ReplaceAll(value, old, with) }
}

func program(e *config.Entry) string {
	return strings.TrimSuffix(strings.ToLower(e.Command[strings.LastIndexAny(e.Command, `/\`)+1:]), ".exe")
}

// inScript reports whether an argument is for a shell, which has its own syntax for variables.
func inScript(e *config.Entry, index int) bool {
	first := slices.IndexFunc(e.Args[:min(index, 64)], func(arg string) bool {
		return slices.Contains([]string{"-c", "-lc", "-ic", "-ec", "-euc", "-lic", "/c", "-command"}, strings.ToLower(arg))
	})
	shells := []string{"sh", "bash", "zsh", "dash", "fish", "cmd", "powershell", "pwsh"}
	return first >= 0 && (slices.Contains(shells, program(e)) || first > 0 && slices.Contains(shells, filepath.Base(e.Args[first-1])))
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
