package jsonedit

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func TestSetFollowsTheFilesLayout(t *testing.T) {
	for _, c := range []struct{ name, doc, want string }{
		{"no file", "", "{\n  \"s\": {\n    \"n\": {\n      \"k\": [\n        1\n      ]\n    }\n  }\n}\n"},
		{"only a comment", "// c", "// c\n{\n  \"s\": {\n    \"n\": {\n      \"k\": [\n        1\n      ]\n    }\n  }\n}\n"},
		{"compact", `{"s":{"a":1}}`, `{"s":{"a":1,"n":{"k":[1]}}}`},
		{"one spaced line", `{"s": {}, "t": 2}`, `{"s": {"n": {"k": [1]}}, "t": 2}`},
		{"missing parent", `{"t":9007199254740993}`, `{"t":9007199254740993,"s":{"n":{"k":[1]}}}`},
		{"tabs, BOM and CRLF", "\ufeff{\r\n\t\"s\": {}\r\n}",
			"\ufeff{\r\n\t\"s\": {\r\n\t\t\"n\": {\r\n\t\t\t\"k\": [\r\n\t\t\t\t1\r\n\t\t\t]\r\n\t\t}\r\n\t}\r\n}"},
		{"a comment stays with its member", "{\n \"s\": {\n  \"a\": 1 // about a\n }\n}",
			"{\n \"s\": {\n  \"a\": 1, // about a\n  \"n\": {\n   \"k\": [\n    1\n   ]\n  }\n }\n}"},
		{"trailing comma", `{"s": {"a": 1,},}`, `{"s": {"a": 1, "n": {"k": [1]},},}`},
		{"replace", `{"s": {"n": /* c */ 0, "z": 1}}`, `{"s": {"n": /* c */ {"k": [1]}, "z": 1}}`},
		{"same value", `{"s":{"n":{ "k" : [ 1 ] }}}`, `{"s":{"n":{ "k" : [ 1 ] }}}`},
		{"the last of two parents", `{"s":null,"\u0073":{}}`, `{"s":null,"\u0073":{"n":{"k":[1]}}}`},
	} {
		got, err := Set([]byte(c.doc), []string{"s", "n"}, []byte(`{"k":[1]}`))
		if err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestAppendIsSetRepeated(t *testing.T) {
	members := rawjson.Open([]byte(`{"x":[1],"y":2}`))
	for _, doc := range []string{"", `{"s": {}}`, "{\n\t\"s\": {\n\t\t\"a\": 1, // c\n\t}\n}"} {
		want := []byte(doc)
		for _, m := range members {
			want, _ = Set(want, []string{"s", m.Key}, m.Value)
		}
		if got, err := Append([]byte(doc), []string{"s"}, members); err != nil || !bytes.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestDelete(t *testing.T) {
	for _, c := range []struct{ name, doc, want string }{
		{"first", "{\n  \"n\": 1,\n  \"b\": 2\n}", "{\n  \"b\": 2\n}"},
		{"last", "{\n  \"a\": 1,\n  \"n\": 2\n}", "{\n  \"a\": 1\n}"},
		{"only", "{\n  \"n\": 1\n}\n", "{}\n"},
		{"on one line", `{"a": 1, "n": 2, "b": 3}`, `{"a": 1, "b": 3}`},
		{"comments stay", "{\n  // above\n  \"n\": 1, // beside\n  \"b\": 2\n}", "{\n  // above\n  // beside\n  \"b\": 2\n}"},
		{"a comment does not swallow the brace", "{\"a\": 1, // c\n  \"n\": 2}", "{\"a\": 1 // c\n}"},
		{"every repeat", `{"n":1,"n":2,"a":0,"n":3}`, `{"a":0}`},
		{"absent", `{"a":{"n":1}}`, `{"a":{"n":1}}`},
		{"no file", "", ""},
	} {
		got, err := Delete([]byte(c.doc), []string{"n"})
		if err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestUnclearFilesAreRefused(t *testing.T) {
	for doc, want := range map[string]string{
		"{\n\"s\": {\"a\": [\"x\n":          "line 2: invalid character",
		"{\n\"s\": {\n\n":                   "line 2: the file is cut short",
		"{\"s\": {}} /* open":               "line 1: more follows",
		"{}\n{}":                            "line 2: more follows",
		"{\n\"t\": 1\n\"s\": {}}":           "line 3: invalid character",
		"{,}":                               "line 1: invalid character",
		"[]":                                "line 1: the file's content is not an object",
		"{\n\"s\": 5}":                      `line 2: "s" is not an object`,
		"\xff\xfe{\x00}\x00":                "UTF-16",
		"//\n" + strings.Repeat("[", 20000): "depth",
	} {
		_, setErr := Set([]byte(doc), []string{"s", "n"}, []byte("1"))
		_, deleteErr := Delete([]byte(doc), []string{"s", "n"})
		for _, err := range []error{setErr, deleteErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.40q: got %v, want %q", doc, err, want)
			}
		}
	}
}

func BenchmarkSet(b *testing.B) {
	for _, megabytes := range []int{1, 10, 100} {
		var doc bytes.Buffer
		doc.WriteString("{\n  \"projects\": {")
		history := strings.Repeat("\n        {\"display\": \"make the tests pass again\", \"n\": 12345},", 345)
		for i := range 50 * megabytes {
			fmt.Fprintf(&doc, "\n    \"/src/%d\": {\n      \"history\": [%s 0]\n    },", i, history)
		}
		doc.WriteString("\n    \"/last\": {}\n  }\n}")
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			b.SetBytes(int64(doc.Len()))
			for b.Loop() {
				if _, err := Set(doc.Bytes(), []string{"projects", "/src/7", "mcpServers", "a"}, []byte("{}")); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
