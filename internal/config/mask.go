package config

import (
	"net/url"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

const (
	masked = "***"

	// Masking a shorter value would blot out ordinary words and numbers wherever they occur.
	shortestSecret = 4
)

// Mask hides each of secrets in a text, such as an error or a server's stderr. If the text was cut short in
// the middle of one, the part before the ellipsis is hidden too.
func Mask(text string, secrets []string) string {
	var spans []span
	for _, secret := range secrets {
		for from := 0; secret != ""; {
			found := strings.Index(text[from:], secret)
			if found < 0 {
				break
			}
			from += found + len(secret)
			spans = append(spans, span{start: from - len(secret), end: from})
		}
		spans = append(spans, cutShort(text, secret)...)
	}
	return replaceSpans(text, merge(spans), func(string) string { return masked })
}

// cutShort finds each start of secret that runs up to an ellipsis.
func cutShort(text, secret string) (spans []span) {
	const ellipsis = "…"
	end := 0
	for part := range strings.SplitSeq(text, ellipsis) {
		if end += len(part); end == len(text) {
			break
		}
		for n := min(len(part), len(secret)); n >= shortestSecret; n-- {
			if strings.HasSuffix(part, secret[:n]) {
				spans = append(spans, span{start: end - n, end: end})
				break
			}
		}
		end += len(ellipsis)
	}
	return spans
}

func replaceSpans(text string, spans []span, replace func(string) string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, s := range spans {
		out.WriteString(text[done:s.start])
		out.WriteString(replace(text[s.start:s.end]))
		done = s.end
	}
	return out.String() + text[done:]
}

// Masked returns the entry as listings show it: references without their defaults, and no secret. Any value
// of a variable or header may be one, whatever its name.
func (e *Entry) Masked() Entry {
	out := e.rewrite(func(f Field) string {
		f.Value = replaceReferences(f.Value, func(r Reference) string { return "${" + r.Name + "}" })
		if (f.Key == "env" || f.Key == "headers") && (!harmless(f.Value) || namesSecret(f.Name)) {
			return replaceSpans(f.Value, []span{{start: skipScheme(f.Value, 0), end: len(f.Value)}}, maskLiterals)
		}
		return replaceSpans(f.Value, e.secretSpans(f), maskLiterals)
	})
	out.HeadersHelper = replaceSpans(e.HeadersHelper, findSecrets(e.HeadersHelper, false), maskLiterals)
	return out
}

// maskLiterals hides a text but for the references in it.
func maskLiterals(text string) string {
	var literals []span
	done := 0
	for reference := range References(text) {
		literals, done = append(literals, span{start: done, end: reference.Start}), reference.End
	}
	return replaceSpans(text, merge(append(literals, span{start: done, end: len(text)})), func(string) string { return masked })
}

// ForReview returns the entry as an approval shows it. Whoever wrote it must not be able to hide code or an
// address behind the mask, so only single words that are named as secrets are hidden, and defaults stay.
func (e *Entry) ForReview() Entry {
	return e.rewrite(func(f Field) string {
		spans := slices.DeleteFunc(e.secretSpans(f), func(s span) bool {
			value := f.Value[s.start:s.end]
			return s.name == "" || f.Key == "command" || strings.ContainsAny(value, " \t\n$`;|&<>()/\\")
		})
		return replaceSpans(f.Value, spans, func(string) string { return masked })
	})
}

// Target returns the entry's command line or URL, unexpanded and with secrets masked.
func (e *Entry) Target() string {
	shown := e.Masked()
	if e.Type != Stdio {
		return shown.URL
	}
	return strings.Join(append([]string{shown.Command}, shown.Args...), " ")
}

// secrets returns what must be hidden of an expanded entry, in each spelling that an error may give it.
func (e *Entry) secrets(variables []string) []string {
	found := variables
	for f := range e.Fields() {
		for _, s := range e.secretSpans(f) {
			found = append(found, f.Value[s.start:s.end])
		}
		if value := f.Value[skipScheme(f.Value, 0):]; f.Name != "" && opaque(value) {
			found = append(found, value)
		}
	}
	var secrets []string
	for _, secret := range found {
		if secret = strings.TrimSpace(secret); len(secret) >= shortestSecret && !harmless(secret) && !hasReference(secret) {
			decoded, _ := url.PathUnescape(secret)
			quoted := rawjson.Quote(secret)
			secrets = append(secrets, secret, url.QueryEscape(secret), url.PathEscape(secret), decoded, string(quoted[1:len(quoted)-1]))
			for line := range strings.Lines(secret) { // A log is masked as its lines come, and a private key has many.
				if line = strings.TrimSpace(line); opaque(line) {
					secrets = append(secrets, line)
				}
			}
		}
	}
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), func(secret string) bool { return len(secret) < shortestSecret })
}

// opaque reports whether a value under an innocent name could be a secret: it is not just a short or plain word.
func opaque(value string) bool {
	const shortest, longestWord = 6, 15
	return len(value) > longestWord || len(value) >= shortest && strings.ContainsFunc(value, func(r rune) bool {
		return r >= 0x80 || !isLetter(byte(r)) && r != ' ' && r != '-'
	})
}
