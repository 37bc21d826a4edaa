package config

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func TestParseEntry(t *testing.T) {
	for raw, want := range map[string]Entry{
		`{"command": "c", "url": 5, "future": true}`: {Type: Stdio, Command: "c"},
		`{"command": "c", "args": ["a", 1.50, true], "env": {"A": "1", "B": "2", "A": "3"}, "cwd": null}`: {
			Type: Stdio, Command: "c", Args: []string{"a", "1.50", "true"}, Env: []Pair{{"A", "3"}, {"B", "2"}},
		},
		`{"type": "streamable-http", "url": "", "timeout": 1500, "alwaysLoad": false, "oauth": {"callbackPort": 80}}`: {
			Type: HTTP, Timeout: 1500 * time.Millisecond, AlwaysLoad: new(false), OAuth: OAuth{CallbackPort: 80},
		},
		`{"type": "ws", "url": "u", "oauth": 5, "timeout": 60}`: {Type: WebSocket, URL: "u"},
	} {
		if got, _, err := ParseEntry([]byte(raw)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", raw, got, err)
		}
	}
}

func TestAnInvalidEntryNamesItsField(t *testing.T) {
	for raw, want := range map[string]string{
		`null`:                                                           "not an object",
		`{"args": []}`:                                                   "command is missing",
		`{"command": ["a", "b"]}`:                                        `put the rest in "args"`,
		`{"url": "wss://h"}`:                                             `"type": "ws"`,
		`{"serverUrl": "https://h"}`:                                     "serverUrl",
		`{"transport": "http", "url": "u"}`:                              "transport",
		`{"mcpServers": {}}`:                                             "wrapped in mcpServers",
		`{"type": "sdk"}`:                                                `type "sdk"`,
		`{"type": "sse"}`:                                                "url is missing",
		`{"command": "c", "args": "a"}`:                                  "args must be a list",
		`{"command": "c", "args": ["a", {}]}`:                            "args[1]",
		`{"command": "c", "env": {"A": null}}`:                           "env.A",
		`{"command": "c", "timeout": "5000"}`:                            "timeout",
		`{"command": "c", "disabled": "true"}`:                           "disabled must be true or false",
		`{"command": "c", "disabledTools": "all"}`:                       "disabledTools",
		`{"type": "http", "url": "u", "oauth": {"scopes": ["a"]}}`:       "oauth.scopes",
		`{"type": "http", "url": "u", "oauth": {"callbackPort": 70000}}`: "oauth.callbackPort",
		`{"type": "http", "url": "u", "oauth": {"authServerMetadataUrl": "http://h"}}`: "https://",
	} {
		if _, _, err := ParseEntry([]byte(raw)); !errors.Is(err, fault.Usage) || !strings.Contains(err.Error()+fault.From(err).Hint, want) {
			t.Errorf("%s: got %v, want %q", raw, err, want)
		}
	}
}

func TestStrictParsingRefusesRepairsOnly(t *testing.T) {
	if _, _, err := ParseEntryStrict([]byte(`{"command": "c", "env": {"PORT": 1}}`)); err == nil || !strings.Contains(err.Error(), "env.PORT") {
		t.Errorf("a number in env: %v", err)
	}
	if _, notes, err := ParseEntryStrict([]byte(`{"command": "c", "cwd": "d"}`)); err != nil || len(notes) != 1 {
		t.Errorf("cwd: %v, %v", notes, err)
	}
}

func TestOneWindowsFolderInThreeSpellings(t *testing.T) {
	doc, err := ParseDocument("f", []byte(`{"projects": {"C:\\p": {}, "c:/p": {}, "C:/other": {}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if found := doc.project("C:/p"); len(found) != 2 {
		t.Errorf("read %v", found)
	}
	for key, want := range map[string]string{"C:/p": "c:/p", "D:/new": "D:/new"} {
		if got := (Folders{Key: key}).projectPath(doc.JSON); !slices.Equal(got, []string{"projects", want}) {
			t.Errorf("%s is written to %q", key, got)
		}
	}
}

// FuzzDocument takes a file all the way to what is shown of its entries.
func FuzzDocument(f *testing.F) {
	f.Add([]byte("\ufeff{\"projects\": {\"a\": {}}, // c\n\"a\": {\"command\": \"c\", \"args\": [\"--key\", 1, \"x://u:p@h?k=${A:-b}\"],},}"))
	f.Add([]byte(`{"a": {"type": "http", "url": "u", "headers": {"A": "Bearer b"}, "oauth": {"clientId": "c"}, "timeout": 1e99}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := ParseDocument("f", data)
		if err != nil {
			if rawjson.Valid(data) && rawjson.Kind(data) == '{' {
				t.Fatalf("refused an object: %v", err)
			}
			return
		}
		if !reflect.DeepEqual(doc.Top, rawjson.Open(doc.JSON)) && rawjson.Valid(doc.JSON) && strings.ToValidUTF8(string(data), "") == string(data) {
			t.Fatalf("members differ: %s and %s", doc.Top.Bytes(), doc.JSON)
		}
		for _, member := range doc.Top {
			if line := doc.Line(member.Value); line < 1 || line > 1+strings.Count(string(doc.JSON), "\n") {
				t.Fatalf("line %d", line)
			}
			if entry, _, err := ParseEntry(member.Value); err == nil {
				_, _, _, _ = entry.Target(), entry.ForReview(), entry.LiteralSecrets("s"), entry.secrets(nil)
			}
		}
	})
}
