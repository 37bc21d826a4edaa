package doctor

import (
	"fmt"
	"slices"
	"strings"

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
