package config

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/patchbay-mcp/patchbay/internal/jsonedit"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func TestHollowingMakesNoDifferenceToAnEdit(t *testing.T) {
	object := func(t *rapid.T, keys []string, value func(key string) string) string {
		var members []string
		for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 0, 5).Draw(t, "keys") {
			members = append(members, `"`+key+`":`+value(key))
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	files := rapid.Custom(func(t *rapid.T) []byte {
		own := func(string) string {
			return rapid.SampledFrom([]string{`{}`, `{"mcpServers":{"a":1}}`}).Draw(t, "value")
		}
		file := []byte(object(t, []string{"x", "y", serversKey, projectsKey}, func(key string) string {
			if key == projectsKey {
				return object(t, []string{"/a", "/b", "/own"}, own)
			}
			return own(key)
		}))
		if rapid.Bool().Draw(t, "indented") {
			return rawjson.Indent(file)
		}
		return file
	})
	for seed := range 500 {
		file := files.Example(seed)
		doc, _ := ParseDocument("file", file)
		for _, path := range [][]string{{serversKey, "a"}, {projectsKey, "/own", serversKey, "a"}} {
			for _, edit := range []func([]byte) ([]byte, error){
				func(text []byte) ([]byte, error) { return jsonedit.Set(text, path, []byte(`{"k":2}`)) },
				func(text []byte) ([]byte, error) { return jsonedit.Delete(text, path) },
			} {
				shell := doc.hollow(path)
				want, _ := edit(file)
				edited, err := edit(shell.text)
				if got := bytes.Join(shell.fill(edited), nil); err != nil || !bytes.Equal(got, want) {
					t.Fatalf("at %q in %s\ngot %s, %v\nwant %s", path, file, got, err, want)
				}
			}
		}
	}
}

func TestAddSeesAChangeSinceTheFileWasRead(t *testing.T) {
	places := Places{Dir: t.TempDir(), Home: t.TempDir(), ManagedDir: t.TempDir(), StateDir: t.TempDir()}
	_ = os.WriteFile(places.UserFile(), []byte(`{"mcpServers":{"a":1}}`), 0o600)
	sources, err := Read(places, Selection{}, Grants{})
	if err != nil {
		t.Fatal(err)
	}
	_ = os.WriteFile(places.UserFile(), []byte(`{"mcpServers":{"b":1}}`), 0o600)
	kept, _, err := sources.Destination(User).Add(t.Context(), rawjson.Open([]byte(`{"a":2,"b":2}`)))
	if got, _ := os.ReadFile(places.UserFile()); err != nil || len(kept) != 1 || string(got) != `{"mcpServers":{"b":1,"a":2}}` {
		t.Errorf("got %s, kept %s, %v", got, kept, err)
	}
}

func TestAddKeepsToAWindowsKeyThatIsThere(t *testing.T) {
	to := Destination{Scope: Local, Editor: Editor{File: filepath.Join(t.TempDir(), "file")}, Folders: Folders{Key: "C:/p"}}
	_ = os.WriteFile(to.File, []byte(`{"projects":{"C:\\p":{},"c:/p":{}}}`), 0o600)
	_, _, err := to.Add(t.Context(), rawjson.Open([]byte(`{"a":1}`)))
	if got, _ := os.ReadFile(to.File); err != nil || string(got) != `{"projects":{"C:\\p":{},"c:/p":{"mcpServers":{"a":1}}}}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestNullIsNoServers(t *testing.T) {
	places := Places{Dir: t.TempDir(), Home: t.TempDir()}
	_ = os.WriteFile(places.UserFile(), []byte(`{"x":1,"mcpServers":null}`), 0o600)
	to := places.Destination(User)
	if removed, err := to.Remove(t.Context(), "a"); removed != nil || err != nil {
		t.Errorf("removed %s, %v", removed, err)
	}
	_, _, err := to.Add(t.Context(), rawjson.Open([]byte(`{"a":1}`)))
	if got, _ := os.ReadFile(to.File); err != nil || string(got) != `{"x":1,"mcpServers":{"a":1}}` {
		t.Errorf("got %s, %v", got, err)
	}
}
