package oauth

import (
	"net/http"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

// A challenge is what a 401 or 403 says about the token that the server wants (RFC 6750 section 3).
type challenge struct {
	Metadata string `json:"metadata,omitzero"` // the URL of the resource's metadata
	Scope    string `json:"scope,omitzero"`

	status             int // zero if the server refused nothing
	error, description string
}

func (c challenge) lacksScope() bool { return c.error == "insufficient_scope" }

// challengeIn reads the Bearer challenge of a response. What is malformed is skipped, not fatal:
// real headers have empty values, bare URLs and no commas.
func challengeIn(response *http.Response) challenge {
	if !rejected(response) {
		return challenge{}
	}
	c := challenge{status: response.StatusCode}
	fields := map[string]*string{
		"resource_metadata": &c.Metadata, "scope": &c.Scope, "error": &c.error, "error_description": &c.description,
	}
	for _, rest := range response.Header.Values("Www-Authenticate") {
		for bearer := false; rest != ""; {
			var name, value string
			name, rest = cutAny(strings.TrimLeft(rest, ", \t"), "=, \t")
			after, isParameter := strings.CutPrefix(strings.TrimLeft(rest, " \t"), "=")
			if !isParameter {
				bearer = strings.EqualFold(name, "Bearer")
				continue
			}
			value, rest = cutValue(strings.TrimLeft(after, " \t"))
			if field := fields[strings.ToLower(name)]; bearer && field != nil && *field == "" {
				*field = value
			}
		}
	}
	return c
}

func rejected(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
}

func cutAny(s, separators string) (before, rest string) {
	if i := strings.IndexAny(s, separators); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

func cutValue(s string) (value, rest string) {
	if !strings.HasPrefix(s, `"`) {
		return cutAny(s, ", \t")
	}
	var unquoted strings.Builder
	for i := 1; i < len(s); i++ {
		if s[i] == '"' {
			return unquoted.String(), s[i+1:]
		}
		if s[i] == '\\' && i+1 < len(s) {
			i++
		}
		unquoted.WriteByte(s[i])
	}
	return unquoted.String(), ""
}

// union joins lists of scopes, keeping their order and dropping repeats.
func union(lists ...string) string {
	return strings.Join(text.Distinct(strings.Fields(strings.Join(lists, " "))), " ")
}

func covers(held, wanted string) bool { return union(held, wanted) == union(held) }
