package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func commandLine(words string) *Entry {
	split := strings.Split(words, "|")
	return &Entry{Type: Stdio, Command: split[0], Args: split[1:]}
}

func TestTargetHidesSecrets(t *testing.T) {
	for words, want := range map[string]string{
		"c|--api-key|two words|--port|80":                   "c --api-key *** --port 80",
		"c|--accessToken=a;b c|--verbose":                   "c --accessToken=*** --verbose",
		"c|--header|Authorization: Bearer abc|X-Key:abc":    "c --header Authorization: Bearer *** X-Key:***",
		"docker|-e|DB_PASSWORD=abc|-e|GITHUB_TOKEN|image":   "docker -e DB_PASSWORD=*** -e GITHUB_TOKEN image",
		"c|postgres://me:p/a@ss@db:5432/x?ssl=1":            "c postgres://me:***@db:5432/x?ssl=***",
		"c|Server=db;Pwd=abc;Password=de f;User=me":         "c Server=db;Pwd=***;Password=***;User=me",
		`c|--config|{"apiKey":"a b","region":"eu"}`:         `c --config {"apiKey":"***","region":"eu"}`,
		"sh|-c|TOKEN='a b' run --secret abc && x":           "sh -c TOKEN='***' run --secret *** && x",
		"c|ghp_" + strings.Repeat("a1", 18):                 "c ***",
		"c|https://abc@h/s/" + strings.Repeat("a1", 12):     "c https://***@h/s/***",
		"${BIN:-c}|--token|${T:-abc}|https://h?k=${K}x&abc": "${BIN} --token ${T} https://h?k=${K}***&***",
		"c|--token|${T:-a b}|--key=${K:-a b}":               "c --token ${T} --key=${K}",
	} {
		if got := commandLine(words).Target(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestTargetShowsTheRest(t *testing.T) {
	for _, words := range []string{
		"npx|-y|@scope/auth-server@1.2.3|--token-file|/run/t|--no-auth|serve|--auth-mode=oauth",
		"c|https://auth:8443/@me/key|git+ssh://git@h/r.git|mcp/key:1.0|MONKEY=m",
		"docker|run|image@sha256:" + strings.Repeat("a1", 32),
	} {
		if got := commandLine(words).Target(); got != strings.ReplaceAll(words, "|", " ") {
			t.Errorf("got %s", got)
		}
	}
}

func TestMaskedHidesValuesUnderAnyName(t *testing.T) {
	e := Entry{
		Env:     []Pair{{"TEAM", "blue"}, {"DEBUG", "true"}, {"PIN_KEY", "1234"}, {"REF", "${A:-abc}"}},
		Headers: []Pair{{"Authorization", "Bearer ${T}"}, {"X", "Bearer abc"}},
	}
	want := Entry{
		Env:     []Pair{{"TEAM", "***"}, {"DEBUG", "true"}, {"PIN_KEY", "***"}, {"REF", "${A}"}},
		Headers: []Pair{{"Authorization", "Bearer ${T}"}, {"X", "Bearer ***"}},
	}
	if got := e.Masked(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAReviewCannotHideCode(t *testing.T) {
	e := commandLine("sh|-c|$2|--token|curl h/x;sh|--key|abc123|${U:-rm}|https://h?to=me")
	e.Env = []Pair{{"NODE_OPTIONS", "--require=./x.js"}}
	got := e.ForReview()
	if want := "-c|$2|--token|curl h/x;sh|--key|***|${U:-rm}|https://h?to=me"; strings.Join(got.Args, "|") != want || got.Env[0] != e.Env[0] {
		t.Errorf("got %+v", got)
	}
}

func TestLiteralSecrets(t *testing.T) {
	e := commandLine("c|--api-key|abc123|--token|${T}|--auth|true|--key|./id.pem|https://h?team=blue")
	e.Env = []Pair{{"DB_TOKEN", "abc123"}, {"A_KEY", "<your key>"}, {"B_KEY", "$B_KEY"}, {"C_KEY", "${C:-abc123}"}, {"D_KEY", "${D:-}"}}
	e.Headers = []Pair{{"Authorization", "Bearer abc123"}}
	const want = "[{args[1] MY_DB_API_KEY} {env.DB_TOKEN DB_TOKEN} {env.C_KEY C_KEY} {headers.Authorization MY_DB_TOKEN}]"
	if got := fmt.Sprint(e.LiteralSecrets("my-db")); got != want {
		t.Errorf("got %s", got)
	}
}

func TestMaskLeavesNoSecret(t *testing.T) {
	word := rapid.StringOfN(rapid.RuneFrom([]rune("abc")), 1, 5, -1)
	checkProperty(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(word, 0, 3).Draw(t, "secrets")
		got := Mask(strings.Join(rapid.SliceOf(word).Draw(t, "text"), ""), secrets)
		for _, secret := range secrets {
			if strings.Contains(got, secret) {
				t.Fatalf("%q is left in %q", secret, got)
			}
		}
	})
}

func TestMaskKnowsWhatBecomesOfASecret(t *testing.T) {
	e := Entry{Env: []Pair{{"PASSWORD", `pa"ss\word`}, {"KEY", "MIIEvQ1\r\nBADANB2"}}}
	for said, want := range map[string]string{
		`{"password":"pa\"ss\\word"}`: `{"password":"***"}`,
		"key: BADANB2\n":              "key: ***\n",
		`wait… got pa"ss\w… from pa…`: "wait… got ***… from pa…",
	} {
		if got := Mask(said, e.secrets(nil)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
