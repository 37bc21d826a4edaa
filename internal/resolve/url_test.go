package resolve

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestURLPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, both, denyOnly, neither string }{
		{"https://h.test", "https://h.test https://h.test:443/x?q https://H.TEST./ https://u:p@h.test:0443/x https://ｈ.test", "",
			"http://h.test https://h.test:8443 https://h.test.other https://h.test@other.test https://other.test#@h.test junk"},
		{"HTTPS://H.test/*", "https://h.test https://h.test/a/b?c", "", "https://h.test:1/"},
		{"https://h.test/", "https://h.test https://h.test/", "https://h.test/?q", "https://h.test/x"},
		{"https://*.h.test/*", "https://a.b.h.test https://a.h.test:8443/x", "", "https://h.test https://other.test/a.h.test/ https://other.test?.h.test/"},
		{"http://localhost:*/*", "http://localhost http://localhost:3000/x", "", "http://127.0.0.1:3000/x"},
		{"*://h.test/mcp", "wss://h.test/mcp http://h.test:80/mcp https://h.test/x/../mcp https://h.test/mcp#f",
			"https://h.test/mcp/ https://h.test/mcp?q https://h.test//mcp https://h.test/%6dcp", "https://h.test/MCP https://h.test:80/mcp https://h.test/mcp2"},
		{"https://h.test/api/*", "https://h.test/api/x", "https://h.test/api", "https://h.test/api/../admin https://h.test/api/%2E%2e/admin"},
		{"https://h.test/año/*", "https://h.test/año/x https://h.test/a%C3%B1o/x", "", "https://h.test/ano/x"},
		{"http://[::1]:80/*", "http://[0:0::1]/x", "", "http://[::2]/x"},
		{"http://127.0.0.1", "http://[::ffff:127.0.0.1]/", "", ""},
		{"http*://h.test", "", "https://h.test", "wss://h.test"},
		{"https://h.test:8*", "", "https://h.test:8443", "https://h.test"},
		{"*", "https://h.test junk", "", ""},
		{"h.test", "", "", "https://h.test"},
		{"*h.test*", "", "", "https://h.test/x"},
	} {
		p := parsePattern(c.pattern)
		for urls, want := range map[string][2]bool{c.both: {true, true}, c.denyOnly: {false, true}, c.neither: {}} {
			for url := range strings.FieldsSeq(urls) {
				if got := [2]bool{p.allows(url), p.denies(url)}; got != want {
					t.Errorf("%s allows and denies %s: %v, want %v", c.pattern, url, got, want)
				}
			}
		}
	}
}

func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func joined(t *rapid.T, label string, pieces ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8).Draw(t, label), "")
}

func TestGlobIsTheRegularExpression(t *testing.T) {
	check(t, func(t *rapid.T) {
		pattern, text := joined(t, "pattern", "a", "b", "*", "?"), joined(t, "text", "a", "b", "?")
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
		if glob(pattern, text) != want {
			t.Fatalf("%q on %q: want %v", pattern, text, want)
		}
	})
}

func TestOnlyTheHostDecidesAHostPattern(t *testing.T) {
	p := parsePattern("https://*.h.test/*")
	check(t, func(t *rapid.T) {
		user := joined(t, "user", "a.h.test", ":", "%2f", "u")
		rest := joined(t, "rest", "/", "?", "#", "@", "a.h.test", "..", ":443")
		for host, want := range map[string]bool{"a.h.test": true, "A.H.test.:1": true, "other.test": false, "a.h.test.other": false, "ah.test": false} {
			if url := "https://" + user + "@" + host + "/" + rest; p.allows(url) != want || p.denies(url) != want {
				t.Fatalf("%s: want %v", url, want)
			}
		}
	})
}

func TestAURLMatchesItselfAndADenialIsNeverNarrower(t *testing.T) {
	check(t, func(t *rapid.T) {
		url := "https://h.test/" + joined(t, "path", "a", "/", "?", "é", "%41", "=")
		if !parsePattern(url).denies(url) {
			t.Fatalf("%s does not deny itself", url)
		}
		if p := parsePattern("*://h.*/" + joined(t, "pattern", "a", "/", "?", "*")); p.allows(url) && !p.denies(url) {
			t.Fatalf("%+v allows %s and does not deny it", p, url)
		}
	})
}

func FuzzURLPattern(f *testing.F) {
	f.Add("*://*.h.test:*/a/*?q", "https://u:p@a.h.test:1/a/../a/%2e?q")
	f.Add("0", "//.")
	f.Add("http://[::1]", "http://[::1]:80")
	f.Fuzz(func(t *testing.T, pattern, url string) {
		p := parsePattern(pattern)
		if p.allows(url) && !p.denies(url) {
			t.Fatal("a denial is narrower than an allowance")
		}
		if p.denies(url) && pattern != "*" && !strings.Contains(pattern, "://") {
			t.Fatal("a pattern without a scheme matches")
		}
	})
}
