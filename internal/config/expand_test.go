package config

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/patchbay-mcp/patchbay/internal/environ"
)

func checkProperty(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

var variables = environ.Env{"A=value", "EMPTY=", "OUTER=${A}", "1X=one", "_=}"}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"<${A}${A}>": "<valuevalue>", "${A:-d}": "value", "${EMPTY:-d}": "", "${U:-}": "", "${U:-a:-b}": "a:-b",
		"${U:-https://h:1}/x": "https://h:1/x", "${U:-${A}}": "${A}", "${OUTER}": "${A}", "$${A}": "$value", `\${A}`: `\value`, "${${A}}": "${value}",
	} {
		if got := Expand(text, variables.Lookup); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	for text := range strings.SplitSeq("${U}|$A|${A-d}|${A:=d}|${env:A}|${ A }|${}|${A|${A:-d|${1X}|~|%A%|${user_config.a:-d}", "|") {
		if got := Expand(text, variables.Lookup); got != text {
			t.Errorf("%s became %q", text, got)
		}
	}
}

// expandByPattern states the rule a second time, in the way that is easiest to check by eye.
func expandByPattern(text string) string {
	return referencePattern.ReplaceAllStringFunc(text, func(written string) string {
		parts := referencePattern.FindStringSubmatch(written)
		if value, set := variables.Lookup(parts[1]); set {
			return value
		} else if parts[2] != "" {
			return parts[2][len(":-"):]
		}
		return written
	})
}

var referencePattern = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\}`)

func TestExpandFollowsTheRule(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"${", "${", "}", "}", ":-", "$", "{", ":", "A", "U", "EMPTY", "OUTER", "_", "1X", "é", "\n", "user_config."})
	checkProperty(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 16).Draw(t, "pieces"), "")
		if got, want := Expand(text, variables.Lookup), expandByPattern(text); got != want {
			t.Fatalf("%q: got %q, want %q", text, got, want)
		}
	})
}

func FuzzExpand(f *testing.F) {
	f.Add("a${A}${U:-${OUTER}}${user_config.x}${")
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := Expand(text, variables.Lookup), expandByPattern(text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
