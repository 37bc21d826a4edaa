package config

import (
	"slices"
	"strings"
)

// isCredential reports whether a variable's name marks it as a credential, by Claude Code's rule.
func isCredential(name string) bool {
	for part := range strings.SplitSeq(strings.ToUpper(name), "_") {
		switch part {
		case "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "KEY", "AUTH", "COOKIE", "PAT", "DSN", "CREDENTIAL", "CREDENTIALS":
			return true
		}
	}
	return false
}

// namesSecret widens isCredential to flags, headers and camel case, and leaves out names such as
// --token-file or AUTH_MODE, whose value only says something about a secret.
func namesSecret(name string) bool {
	name = VariableName(name)
	last := name[strings.LastIndexByte(name, '_')+1:]
	switch last {
	case "FILE", "PATH", "DIR", "TYPE", "MODE", "METHOD", "URL", "NAME", "ENV", "PORT", "ENABLED", "LIMIT":
		return false
	case "AUTHORIZATION", "BEARER", "PASS", "APIKEY", "JWT":
		return true
	}
	return !strings.HasPrefix(name, "NO_") && (isCredential(name) || name != "PWD" && last == "PWD" ||
		strings.HasSuffix(last, "TOKEN") || strings.HasSuffix(last, "PASSWORD") || strings.HasSuffix(last, "SECRET"))
}

// VariableName makes an environment variable's name from any other: apiKey and --api-key give API_KEY.
func VariableName(name string) string {
	out := make([]byte, 0, len(name)+4)
	for i := range len(name) {
		c := name[i]
		if i > 0 && 'A' <= c && c <= 'Z' && 'a' <= name[i-1] && name[i-1] <= 'z' {
			out = append(out, '_')
		}
		if !isWordByte(c) {
			c = '_'
		}
		out = append(out, c)
	}
	return strings.ToUpper(strings.Trim(string(out), "_"))
}

// A span is a part of a text that may be a secret.
type span struct {
	start, end int
	name       string // what the text calls it; "" if it is only a guess from its place or shape
}

// secretSpans finds secrets in a field: by the field's name or the flag before it, and within its text.
// The spans are in order and do not overlap.
func (e *Entry) secretSpans(f Field) []span {
	name := f.Name
	if f.Key == "args" && f.Index > 0 && !strings.HasPrefix(f.Value, "-") {
		if flag := e.Args[f.Index-1]; strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") {
			name = flag
		}
	}
	if name != "" && namesSecret(name) {
		return []span{{skipScheme(f.Value, 0), len(f.Value), name}}
	}
	return findSecrets(f.Value, f.Key == "args")
}

// findSecrets searches a text. If it is one argument, a value that it starts to name runs to its end.
func findSecrets(text string, argument bool) []span {
	spans := urlSecrets(text)
	for start := 0; start < len(text); start++ {
		end := start
		for end < len(text) && (isWordByte(text[end]) || text[end] == '-' || text[end] == '.') {
			end++
		}
		if end == start {
			continue
		}
		if value, ok := valueAfter(text, start, end, argument); ok {
			spans, end = append(spans, value), value.end
		} else if token, ok := tokenAt(text, start, end); ok {
			spans = append(spans, token)
		}
		start = end
	}
	return merge(spans)
}

// valueAfter finds the value in NAME=value, "name": "value", Name: value or --name value, if the name is a secret's.
func valueAfter(text string, start, end int, argument bool) (span, bool) {
	name, rest := text[start:end], text[end:]
	var separator string
	switch {
	case strings.HasPrefix(rest, "="):
		separator = "="
	case strings.HasPrefix(rest, `":`), strings.HasPrefix(rest, ": "):
		separator = rest[:2]
	case strings.HasPrefix(rest, ":") && start == 0, strings.HasPrefix(rest, " ") && (name[0] == '-' || name == "Bearer"):
		separator = rest[:1]
	}
	if separator == "" || !namesSecret(name) && (start == 0 || text[start-1] != ';' || !strings.EqualFold(name, "pwd")) {
		return span{}, false
	}
	from, stops := len(text)-len(strings.TrimLeft(rest[len(separator):], " ")), " \t\n;&\"'"
	switch {
	case from < len(text) && (text[from] == '"' || text[from] == '\''):
		from, stops = from+1, text[from:from+1]
	case argument && start == 0 && (name[0] == '-' || separator != "="):
		stops = ""
	case start > 0 && text[start-1] == ';': // a connection string
		stops = ";\"'"
	}
	from = skipScheme(text, from)
	return span{from, indexAny(text, from, stops), name}, true
}

func skipScheme(text string, from int) int {
	for _, scheme := range []string{"Bearer ", "Basic ", "Token "} {
		if end := from + len(scheme); end <= len(text) && strings.EqualFold(text[from:end], scheme) {
			return end
		}
	}
	return from
}

// indexAny returns the offset of the first of stops at or after from, or the length of the text.
func indexAny(text string, from int, stops string) int {
	if found := strings.IndexAny(text[from:], stops); found >= 0 {
		return from + found
	}
	return len(text)
}

// tokenAt knows a token by a well-known prefix, or guesses it from a long run of letters and digits.
func tokenAt(text string, start, end int) (span, bool) {
	const shortest = 20
	word := text[start:end]
	if len(word) < shortest || !strings.ContainsAny(word, "0123456789") {
		return span{}, false
	}
	for prefix := range strings.FieldsSeq("ghp_ gho_ ghu_ ghs_ github_pat_ glpat- sk- sk_live_ sk_test_ rk_live_ xoxb- xoxp- xapp- AKIA AIza eyJ ntn_ hf_ sbp_ figd_ lin_api_") {
		if strings.HasPrefix(word, prefix) {
			return span{start, end, "token"}, true
		}
	}
	if before := text[:start]; strings.HasSuffix(before, "@") || strings.HasSuffix(before, "#") || strings.HasSuffix(before, "sha256:") {
		return span{}, false // a pinned version
	}
	uuid := len(word) == 36 && strings.Count(word, "-") == 4 && strings.Trim(word, "0123456789abcdefABCDEF-") == ""
	for run := range strings.FieldsFuncSeq(word, func(r rune) bool { return r == '-' || r == '_' || r == '.' }) {
		if uuid || len(run) >= shortest && strings.ContainsAny(run, "0123456789") {
			return span{start: start, end: end}, true
		}
	}
	return span{}, false
}

// urlSecrets finds the passwords and query values of the URLs in a text.
func urlSecrets(text string) (spans []span) {
	for from := 0; ; {
		found := strings.Index(text[from:], "://")
		if found < 0 {
			return spans
		}
		start := from + found + len("://")
		from = indexAny(text, start, " \t\n\"'")
		address := text[:from]
		query := indexAny(address, start, "?")
		if at := strings.LastIndexByte(address[start:query], '@'); at > 0 {
			spans = append(spans, userSecret(address[:start+at], start)...)
		}
		for query < from {
			next := indexAny(address, query+1, "&")
			if equals := indexAny(address[:next], query, "="); equals < next {
				query = equals
			}
			spans, query = append(spans, span{start: query + 1, end: next}), next
		}
	}
}

// userSecret is given a URL up to an '@'. People paste passwords with '/' in them, but a path may have '@' too.
func userSecret(address string, start int) []span {
	colon, slash := indexAny(address, start, ":"), indexAny(address, start, "/")
	switch {
	case colon < slash && (slash == len(address) || strings.Trim(address[colon+1:slash], "0123456789") != ""):
		return []span{{colon + 1, len(address), "password"}}
	case slash == len(address) && address[start:] != "git":
		return []span{{start: start, end: slash}}
	}
	return nil
}

func merge(spans []span) (merged []span) {
	slices.SortStableFunc(spans, func(a, b span) int { return a.start - b.start })
	for _, next := range spans {
		last := len(merged) - 1
		switch {
		case next.start >= next.end:
		case last < 0 || next.start >= merged[last].end:
			merged = append(merged, next)
		default:
			merged[last].end = max(merged[last].end, next.end)
			if merged[last].name == "" {
				merged[last].name = next.name
			}
		}
	}
	return merged
}

// harmless reports whether a value is plainly no secret: a switch, a small number or a path.
func harmless(value string) bool {
	switch strings.ToLower(value) {
	case "", "true", "false", "yes", "no", "on", "off", "none", "debug", "info", "warn", "error", "production", "development":
		return true
	}
	path := strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/") || hasDrive(value) ||
		strings.HasPrefix(value, "/") && !strings.ContainsAny(value, "+=")
	return path && len(findSecrets(value, false)) == 0 || len(value) <= 5 && strings.Trim(value, "0123456789") == ""
}
