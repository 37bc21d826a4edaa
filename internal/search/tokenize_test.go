package search

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func tokens(text string) []string {
	var found []string
	t := tokenizer{visit: func(word []byte, _ role) { found = append(found, string(word)) }}
	t.split(text)
	return found
}

func TestTokenizer(t *testing.T) {
	for text, want := range map[string]string{
		"get_file-contents.v": "get file contents v",
		"addPerson":           "add person addperson",
		"HTTPServer":          "http server httpserver",
		"URLs, IDs":           "urls ids",
		"base64":              "base 64 base64",
		"Ação ação":           "acao acao",
		"ac\u0327a\u0303o":    "acao",
		"ﬁle ＡＰＩ":             "file api",
		"查询天气，雨":              "查询 询天 天气 雨",
		"获取URL内容":             "获取 url 内容",
		"データ":                 "デー ータ",
		"हिन्दी भाषा":         "हिन्दी भाषा",
		"ПогодаСегодня":       "погода сегодня погодасегодня",
		"a\xffb 🙂":            "a b",

		"key " + strings.Repeat("f", longestWord+1): "key",
	} {
		if got := strings.Join(tokens(text), " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// An entry that the tokenizer would never produce is silently useless.
func TestWordListsHoldOnlyTokens(t *testing.T) {
	for _, list := range []string{stopList, fillerList, verbList, synonymList, topicList, chineseList, portugueseList, portugueseStopList} {
		for entry := range words(list) {
			halves := strings.Split(strings.TrimSuffix(entry, ":"), "_")
			for _, half := range halves {
				if got := tokens(half); len(halves) > 2 || len(got) == 0 || got[len(got)-1] != half {
					t.Errorf("%q is read as %q", entry, got)
				}
			}
		}
	}
	for _, list := range []string{verbList, topicList, chineseList, portugueseList} {
		for left, right := range pairs(list) {
			if strings.TrimSpace(right) == "" {
				t.Errorf("nothing follows %q", left)
			}
		}
	}
}

func FuzzTokenizer(f *testing.F) {
	f.Add("getHTTPServer2 ação 查询天气 \xff")
	f.Fuzz(func(t *testing.T, text string) {
		for _, word := range tokens(text) {
			if word == "" || len(word) > longestWord || !utf8.ValidString(word) || strings.ContainsAny(word, " _ABC") {
				t.Errorf("%q gives %q", text, word)
			}
		}
	})
}
