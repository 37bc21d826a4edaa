package oauth

import (
	"net/http"
	"strings"
	"testing"
)

func parseChallenge(headers ...string) challenge {
	c := challengeIn(&http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": headers}})
	c.status = 0
	return c
}

func TestChallenge(t *testing.T) {
	for header, want := range map[string]challenge{
		`Bearer`: {},
		`Bearer realm="a, scope=\"no\"", Scope = "read write"`:          {Scope: "read write"},
		`bearer scope="", resource_metadata=https://h.test/m?a=b`:       {Metadata: "https://h.test/m?a=b"},
		`Bearer error="insufficient_scope" scope="write"`:               {Scope: "write", error: "insufficient_scope"},
		`Negotiate YWJj==, Basic scope="no", Bearer scope="yes"`:        {Scope: "yes"},
		`Bearer scope="yes", DPoP error="no"`:                           {Scope: "yes"},
		"Basic realm=\"r\"\nBearer error_description=\"cut short, here": {description: "cut short, here"},
	} {
		if got := parseChallenge(strings.Split(header, "\n")...); got != want {
			t.Errorf("%s: got %+v, want %+v", header, got, want)
		}
	}
}

func FuzzChallenge(f *testing.F) {
	f.Add(`Basic realm="a\"", x==`, `read "write\`)
	f.Fuzz(func(t *testing.T, other, scope string) {
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(scope)
		if got := parseChallenge(`Bearer scope="`+quoted+`", `+other, other); scope != "" && got.Scope != scope {
			t.Errorf("got %q, want %q", got.Scope, scope)
		}
	})
}

func FuzzReply(f *testing.F) {
	f.Add(`{"error": "invalid_grant", "error_description": "\u001b[2J", "expires_in": 1e3}`)
	f.Add(`error=x&error_description=%07%0a`)
	f.Fuzz(func(t *testing.T, body string) {
		said := reply{status: http.StatusBadRequest, body: []byte(body)}.failure("token", nil).Error()
		if strings.ContainsAny(said, "\x1b\a\r\n") || len(said) > 2000 {
			t.Errorf("unfit for a terminal: %q", said)
		}
	})
}
