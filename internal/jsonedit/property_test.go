package jsonedit

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
	"pgregory.net/rapid"
)

// reference reads a file with two libraries that the editor does not use.
func reference(doc []byte) (map[string]any, bool) {
	plain, err := hujson.Standardize(slices.Concat(bytes.TrimPrefix(doc, []byte(byteOrderMark)), []byte("\n")))
	if err != nil {
		return nil, false
	}
	var root map[string]any
	decoder := json.NewDecoder(bytes.NewReader(plain))
	decoder.UseNumber()
	return root, decoder.Decode(&root) == nil && root != nil
}

type failer interface{ Fatalf(string, ...any) }

// checkEdits sets and deletes s.key in a file whose "s" is an object.
func checkEdits(t failer, doc []byte, key string) {
	want, _ := reference(doc)
	servers := want["s"].(map[string]any)
	_, existed := servers[key]
	path, original := []string{"s", key}, string(doc)
	expect := func(step string, edited []byte, err error) {
		if got, _ := reference(edited); err != nil || !reflect.DeepEqual(got, want) || string(doc) != original {
			t.Fatalf("%s of %q in %q gave %q, %v", step, key, doc, edited, err)
		}
	}

	servers[key] = map[string]any{"k": []any{"v"}}
	added, err := Set(doc, path, []byte(`{"k":["v"]}`))
	expect("Set", added, err)

	delete(servers, key)
	removed, err := Delete(doc, path)
	expect("Delete", removed, err)
	if !isSubsequence(removed, doc) {
		t.Fatalf("Delete of %q in %q wrote new bytes: %q", key, doc, removed)
	}
	restored, err := Delete(added, path)
	expect("Set and Delete", restored, err)
	if !existed && (!isSubsequence(doc, added) || !bytes.Equal(restored, doc)) {
		t.Fatalf("%q became %q and then %q", doc, added, restored)
	}
}

func isSubsequence(part, whole []byte) bool {
	for _, c := range whole {
		if len(part) > 0 && part[0] == c {
			part = part[1:]
		}
	}
	return len(part) == 0
}

var (
	keys   = rapid.SampledFrom([]string{"a", "b", "c", "a.b", "3", "é", "//", ""})
	values = rapid.SampledFrom([]string{`1`, `9007199254740993`, `"a&b // \" }"`, `{}`, `[1, {"a": null},]`, "{\n\"a\": 1.0}"})
	trivia = rapid.Map(
		rapid.SliceOfN(rapid.SampledFrom([]string{" ", "  ", "\t", "\n", "\r\n", "\n    ", "// c, }\n", "/* // */", "/*\n*/"}), 0, 3),
		func(parts []string) string { return strings.Join(parts, "") })
)

// drawObject draws an object of the given members, in any layout.
func drawObject(t *rapid.T, members [][2]string) string {
	gap := func() string { return trivia.Draw(t, "gap") }
	parts := []string{"{", gap()}
	for i, m := range members {
		parts = append(parts, `"`+m[0]+`"`, gap(), ":", gap(), m[1], gap())
		if i < len(members)-1 || rapid.Bool().Draw(t, "trailing comma") {
			parts = append(parts, ",", gap())
		}
	}
	return strings.Join(parts, "") + "}"
}

func TestEditsKeepEveryOtherByte(t *testing.T) {
	members := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) [2]string {
		return [2]string{keys.Draw(t, "key"), values.Draw(t, "value")}
	}), 0, 3)
	files := rapid.Custom(func(t *rapid.T) string {
		servers := [][2]string{{"s", drawObject(t, members.Draw(t, "servers"))}}
		root := drawObject(t, slices.Concat(members.Draw(t, "before"), servers, members.Draw(t, "after")))
		return rapid.SampledFrom([]string{"", byteOrderMark}).Draw(t, "mark") + trivia.Draw(t, "head") + root + trivia.Draw(t, "tail")
	})
	for seed := range 3000 {
		checkEdits(t, []byte(files.Example(seed)), keys.Example(seed))
	}
}

func FuzzEdits(f *testing.F) {
	for _, doc := range []string{
		`{"s":{}}`, "{\n  \"s\": {\n  }\n}", "\ufeff{\r\n\t\"s\": { /* c */ \"n\": 1, // d\r\n\"b\": [2,],},\r\n}",
		`{"s": {"n": 1, "a": "\"", "n": 2}}`, "{\"s\": {\"a\": 1 // c\n}}", `{"s": [`, "",
	} {
		f.Add([]byte(doc))
	}
	f.Fuzz(func(t *testing.T, doc []byte) {
		root, valid := reference(doc)
		if _, isObject := root["s"].(map[string]any); valid && isObject {
			checkEdits(t, doc, "n")
		} else if edited, err := Set(doc, []string{"s", "n"}, []byte("1")); err == nil {
			if d, err := parse(edited, []string{"s", "n"}); err != nil || string(d.found()) != "1" {
				t.Fatalf("Set in %q gave %q", doc, edited)
			}
		}
	})
}
