package output

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func imageBlock(data string) rawjson.Value {
	return rawjson.Encode(map[string]any{"type": "image", "mimeType": "image/png", "data": []byte(data)})
}

// brokenStore cannot write, as on a full disk or in a read-only home.
func brokenStore(t *testing.T) *Store {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return NewStore(file)
}

func TestRenderLosesNothingAndRepeatsNothing(t *testing.T) {
	withText := func(text, structured string) string {
		return `{"content":[` + string(TextBlock(text)) + `],"structuredContent":` + structured + `}`
	}
	for name, c := range map[string]struct{ result, want string }{
		"one text, exactly":  {`{"content":[{"type":"text","text":" a\r\n\u001b[1m"}]}`, " a\r\n\x1b[1m"},
		"two texts":          {`{"content":[{"type":"text","text":"a"},{"type":"text","text":"b\n"},{"type":"text","text":"c"}]}`, "a\nb\nc"},
		"structured only":    {`{"content":[],"structuredContent":{"n":9007199254740993}}`, `{"n":9007199254740993}`},
		"both differ":        {withText("2 rows", `{"rows":[1,2]}`), "2 rows\n" + `{"rows":[1,2]}`},
		"last digit differs": {withText(`{"n":9007199254740992}`, `{"n":9007199254740993}`), `{"n":9007199254740992}` + "\n" + `{"n":9007199254740993}`},
		"mirror":             {withText(`{ "b": "\u00e9", "a": 1 }`, `{"a":1,"b":"é"}`), `{ "b": "\u00e9", "a": 1 }`},
		"wrapped text":       {withText("hi", `{"result":"hi"}`), "hi"},
		"wrapped number":     {withText("5", `{"result":5}`), "5"},
		"wrapped with more":  {withText("hi", `{"result":"hi","n":1}`), "hi\n" + `{"result":"hi","n":1}`},
		"wrapped list":       {`{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}],"structuredContent":{"result":["a","b"]}}`, "a\nb"},
		"wrapped blocks":     {withText("a", `{"content":[{"text":"a","type":"text"}]}`), "a"},
		"null structured":    {withText("a", `null`), "a"},
		"link":               {`{"content":[{"type":"resource_link","uri":"x://1","name":"one"}]}`, "[link x://1] one"},
		"embedded":           {`{"content":[{"type":"resource","resource":{"uri":"x://1","text":"one"}}]}`, "[resource x://1]\none"},
		"unknown type":       {`{"content":[{"type":"hologram","n":1}]}`, `{"type":"hologram","n":1}`},
		"content as string":  {`{"content":"hi"}`, "hi"},
	} {
		if got, err := NewStore("").Render([]byte(c.result)); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestRenderSavesBinaryContentPrivately(t *testing.T) {
	const data = "\xff\xfe\xfd?>!!"
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawStdEncoding, base64.URLEncoding} {
		result := `{"content":[{"type":"image","mimeType":"image/png","data":"` + encoding.EncodeToString([]byte(data)) + `"}]}`
		path, err := NewStore(t.TempDir()).Render([]byte(result))
		saved, _ := os.ReadFile(path)
		if err != nil || string(saved) != data || filepath.Ext(path) != ".png" {
			t.Fatalf("%s holds %q, %v", path, saved, err)
		}
		if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("mode %v", info.Mode())
		}
	}
}

func TestServerDoesNotChooseTheFileName(t *testing.T) {
	for _, mimeType := range []string{"x/../../evil", "application/exe", "text/html", ""} {
		if got := extension(mimeType); got != ".bin" {
			t.Errorf("%q gives %q", mimeType, got)
		}
	}
}

func TestRenderKeepsWhatItCannotSave(t *testing.T) {
	got, err := brokenStore(t).Render(Result(imageBlock("abc")))
	if got != "data:image/png;base64,YWJj" || err == nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFromResource(t *testing.T) {
	for read, want := range map[string]string{
		`{"contents":[{"uri":"x://1","text":"a"}]}`:                             `[{"type":"text","text":"a"}]`,
		`{"contents":[{"uri":"x://1","mimeType":"image/png","blob":"YQ=="}]}`:   `[{"type":"image","data":"YQ==","mimeType":"image/png"}]`,
		`{"contents":[{"uri":"x://1","text":"a"},{"uri":"x://2","blob":"YQ"}]}`: `[{"type":"resource","resource":{"uri":"x://1","text":"a"}},{"type":"resource","resource":{"uri":"x://2","blob":"YQ"}}]`,
	} {
		if got := rawjson.Get(FromResource([]byte(read)), "content"); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// Limit skips parsing on the strength of this.
func FuzzNoResultCostsMoreThanItsBytes(f *testing.F) {
	f.Add(`{"content":[{"type":"resource_link"},{"type":"resource","resource":{"text":""}},"a",1],"structuredContent":{"a":[1]}}`)
	f.Add(string(Result(imageBlock(strings.Repeat("a", 99)))))
	f.Fuzz(func(t *testing.T, result string) {
		if c := costOf(Parts([]byte(result))...); c.text+c.binary > len(result) {
			t.Errorf("%d bytes cost %+v", len(result), c)
		}
		outline([]byte(result))
	})
}
