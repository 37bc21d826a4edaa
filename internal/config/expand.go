package config

import (
	"iter"
	"strings"
)

// A Reference is one ${NAME} or ${NAME:-default} in a text. No other syntax is understood, and there is no escape.
type Reference struct {
	Start, End int
	Name       string
	Default    *string
}

// A plugin's options are referred to as ${user_config.NAME}.
const optionPrefix = "user_config."

// References yields the references in a text, in order.
func References(text string) iter.Seq[Reference] {
	return func(yield func(Reference) bool) {
		text := text[:strings.LastIndexByte(text, '}')+1] // so that no search for a closing brace is in vain
		for from := 0; ; {
			found := strings.Index(text[from:], "${")
			if found < 0 {
				return
			}
			from += found + len("${")
			if reference, ok := referenceAt(text, from); ok {
				if !yield(reference) {
					return
				}
				from = reference.End
			}
		}
	}
}

// referenceAt reads on from just after a "${", in a text that ends with '}'.
func referenceAt(text string, name int) (Reference, bool) {
	first, option := name, strings.HasPrefix(text[name:], optionPrefix)
	if option {
		first += len(optionPrefix)
	}
	end := first
	for isWordByte(text[end]) {
		end++
	}
	reference := Reference{Start: name - len("${"), End: end + 1, Name: text[name:end]}
	if end == first || isDigit(text[first]) {
		return reference, false
	}
	if rest, ok := strings.CutPrefix(text[end:], ":-"); ok && !option {
		fallback, _, _ := strings.Cut(rest, "}")
		reference.Default, reference.End = &fallback, end+len(":-}")+len(fallback)
		return reference, true
	}
	return reference, text[end] == '}'
}

// replaceReferences puts something in the place of each reference. What it puts there is not looked at again.
func replaceReferences(text string, replace func(Reference) string) string {
	var out strings.Builder
	done := 0
	for reference := range References(text) {
		out.WriteString(text[done:reference.Start])
		out.WriteString(replace(reference))
		done = reference.End
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

func hasReference(text string) bool {
	for range References(text) {
		return true
	}
	return false
}

// Expand fills in the variables of a text, once. An empty variable counts as set, and an unset one without
// a default stays as written.
func Expand(text string, lookup func(name string) (string, bool)) string {
	return replaceReferences(text, func(reference Reference) string {
		if value, set := lookup(reference.Name); set {
			return value
		}
		if reference.Default != nil {
			return *reference.Default
		}
		return text[reference.Start:reference.End]
	})
}

// withheld reports whether a variable reads as empty for a server of the given type, as in Claude Code,
// so that no entry can send away the keys to the user's model, cloud or package registry.
func withheld(name string, from Type) bool {
	name = strings.TrimPrefix(strings.ToUpper(name), "INPUT_") // as GitHub Actions passes them
	switch name {
	case "CLAUDE_CODE_OAUTH_TOKEN", "MCP_CLIENT_SECRET":
		return true
	case "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_AWS_API_KEY",
		"ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
		"CLAUDE_CODE_OAUTH_REFRESH_TOKEN", "CLAUDE_CODE_CLIENT_KEY", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
		"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"AWS_CONTAINER_AUTHORIZATION_TOKEN", "GOOGLE_APPLICATION_CREDENTIALS",
		"AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_CLIENT_CERTIFICATE_PASSWORD",
		"ACTIONS_ID_TOKEN_REQUEST_TOKEN", "ACTIONS_RUNTIME_TOKEN",
		"NPM_TOKEN", "NODE_AUTH_TOKEN", "CARGO_REGISTRY_TOKEN", "PYPI_TOKEN", "TWINE_PASSWORD", "VAULT_TOKEN",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY":
		return from != Stdio
	}
	return strings.HasPrefix(name, "OTEL_")
}
