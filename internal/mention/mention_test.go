package mention

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

var servers = []string{"a", "b", "github", "plugin", "plugin:kit:db", "claude.ai Drive"}

func TestFind(t *testing.T) {
	for prose, want := range map[string]string{
		"Compare @a:x://1 with @b:y://2":              "a x://1|b y://2",
		"See @a:x://1, then @a:x://1 again.":          "a x://1",
		"@a:x://1,@b:y://2?":                          "a x://1|b y://2",
		"(@a:x://1) and @a:wiki://Go_(game).":         "a x://1|a wiki://Go_(game)",
		"(@a:x://1)(@b:y://2)":                        "a x://1|b y://2",
		"`@a:x://1` **@b:y://2** '@a:x://3'":          "a x://1|b y://2|a x://3",
		"@a:db://u@host/t?q=1&r=2#f":                  "a db://u@host/t?q=1&r=2#f",
		"@a:https://x/@b:c":                           "a https://x/@b:c",
		`@"a:file:///My Notes.md." and @"b:y://2`:     "a file:///My Notes.md.|b y://2",
		"@plugin:kit:db:t://1 @plugin:t://2":          "plugin:kit:db t://1|plugin t://2",
		"@claude.ai Drive:doc://1":                    "claude.ai Drive doc://1",
		"比较@a:x://1，和@b:y://2。":                       "a x://1|b y://2",
		"git@github:me/repo josé@a:x me.@b:y":         "",
		"@ada: hello @nosuch:x://1 @a: @a @ @a:... @": "",
	} {
		var got []string
		for _, m := range Find(prose, servers) {
			got = append(got, m.Server+" "+m.URI)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %q", prose, got, want)
		}
	}
}

func TestParse(t *testing.T) {
	for _, word := range []string{"@a:x://1 2.", "a:x://1 2.", `@"a:x://1 2."`} {
		if got, err := Parse(word, servers); got != (Mention{"a", "x://1 2."}) || err != nil {
			t.Errorf("%s: got %v, %v", word, got, err)
		}
	}
	for word, hint := range map[string]string{"@gihtub:x://1": "did you mean: @github:x://1", "file:///x": "", "@a:": "", "": ""} {
		if _, err := Parse(word, servers); !errors.Is(err, fault.Usage) || fault.From(err).Hint != hint {
			t.Errorf("%s: got %#v", word, err)
		}
	}
}

func TestSearch(t *testing.T) {
	resources := []patchbay.Resource{
		{Server: "docs", URI: "doc://services/chat/email-alerts"},
		{Server: "db", URI: "pg://tables/{name}", Template: true, Name: "Table", Description: "One table's schema"},
		{Server: "db", URI: "pg://schema", Name: "Überblick"},
	}
	for query, want := range map[string][]int{
		"": {0, 1, 2}, "schema": {2, 1, 0}, "@db:pg://t": {1}, "tbls": {1}, "SCHEMA docs": {0}, "über": {2}, "zebra": {},
	} {
		var got []int
		for _, found := range Search(resources, query) {
			got = append(got, slices.IndexFunc(resources, func(r patchbay.Resource) bool { return r.URI == found.URI }))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", query, got, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`(@a:x://1), @"b:y 2" me@a:z @plugin:kit:db:t`, "a\x00é")
	f.Fuzz(func(t *testing.T, prose, query string) {
		for _, m := range Find(prose, servers) {
			if !strings.Contains(prose, m.Server+":"+m.URI) || m.URI == "" {
				t.Errorf("%v is not in the text", m)
			}
			if again := Find("see "+m.String()+".", servers); len(again) != 1 || again[0] != m {
				t.Errorf("%#v reads back as %#v", m, again)
			}
		}
		Search([]patchbay.Resource{{URI: prose}}, query)
	})
}

func BenchmarkSearch(b *testing.B) {
	resources := make([]patchbay.Resource, 30_000)
	for i := range resources {
		resources[i] = patchbay.Resource{Server: "files", URI: fmt.Sprintf("file:///src/package%d/main.go", i), Name: "main.go"}
	}
	for b.Loop() {
		Search(resources, "pkg123 main")
	}
}
