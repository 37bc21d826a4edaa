package schema

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

func readFiles(path string) ([]byte, error) {
	content, found := map[string]string{"note": "a\r\nb\n", "a=b": "7\n", "-": "{\n\"n\": 1}\n", "image": "\x89PNG"}[path]
	if !found {
		return nil, fs.ErrNotExist
	}
	return []byte(content), nil
}

func TestArguments(t *testing.T) {
	for line, want := range map[string]string{
		``:                                     `{}`,
		`pin=000123 n=9007199254740993`:        `{"pin":"000123","n":9007199254740993}`,
		`title=@note pin=a=b@c free=5 other=5`: `{"title":"@note","pin":"a=b@c","free":"5","other":"5"}`,
		`title= pin=null draft=true`:           `{"title":"","pin":"null","draft":true}`,
		`title={"a":1} size=auto`:              `{"title":"{\"a\":1}","size":"auto"}`,
		`size=1.50 owner=null`:                 `{"size":1.50,"owner":null}`,
		`tags=1`:                               `{"tags":["1"]}`,
		`tags=a,b n=1 tags=[c]`:                `{"tags":["a,b","[c]"],"n":1}`,
		`tags=["a","b"]`:                       `{"tags":["a","b"]}`,
		`other=a other:=2`:                     `{"other":["a",2]}`,
		`owner.name=1 owner.boss.age=1`:        `{"owner":{"name":"1","boss":{"age":1}}}`,
		`cc={"name":"a"} cc={"name":"b"}`:      `{"cc":[{"name":"a"},{"name":"b"}]}`,
		`cc.name=a cc.age=3`:                   `{"cc":[{"name":"a","age":3}]}`,
		`cc.1.age=2 cc.0.age=1`:                `{"cc":[{"age":1},{"age":2}]}`,
		`n:="5" pin:=1e400`:                    `{"n":"5","pin":1e400}`,
		`title@note n@a=b owner@-`:             `{"title":"a\r\nb\n","n":7,"owner":{"n":1}}`,
		`@id=1 owner.@type=x`:                  `{"@id":"1","owner":{"@type":"x"}}`,
		`{"n":"5","z":1,"a":9007199254740993}`: `{"n":5,"z":1,"a":9007199254740993}`,
		`-`:                                    `{"n":1}`,

		`title`:                `"title" is not key=value, key:=JSON or key@file`,
		`=x`:                   `"=x" is not key=value, key:=JSON or key@file`,
		`n=five`:               `argument "n" must be of type integer`,
		`n=`:                   `argument "n" must be of type integer`,
		`draft=yes`:            `argument "draft" must be of type boolean`,
		`n=1 n=2`:              `argument "n" is given 2 times, but takes one value`,
		`tags=[a,b]`:           `argument "tags" is not valid JSON`,
		`free:=secret`:         `argument "free" is not valid JSON`,
		`owner={} owner.age=1`: `argument "owner" is given both whole and in parts`,
		`tags.1=a`:             `argument "tags" has no element 0`,
		`title@nowhere`:        `argument "title": file does not exist`,
		`title@image`:          `argument "title" is not UTF-8 text, which is all that JSON can carry`,
		`{n:1}`:                `the arguments are not valid JSON`,
		`{} n=1`:               `a JSON object, or - for one on stdin, must be the only argument`,
	} {
		got, err := Parse([]byte(issueSchema)).Arguments(strings.Fields(line), readFiles)
		if errors.Is(err, fault.Usage) {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s\n got %s (%v)\nwant %s", line, got, err, want)
		}
	}
}

func TestKeysWithOperatorsInThemAreLookedUp(t *testing.T) {
	s := Parse([]byte(`{"properties":{"a.b":{"type":"number"},"user@odata.bind":{}}}`))
	got, err := s.Arguments([]string{"a.b=1", "user@odata.bind=x"}, readFiles)
	if want := `{"a.b":1,"user@odata.bind":"x"}`; string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestComplete(t *testing.T) {
	for line, want := range map[string]string{
		`t`:                `tags= title=`,
		`title=x tags=a t`: `tags=`,
		`ow`:               `owner. owner=`,
		`owner.boss.a`:     `owner.boss.age=`,
		`cc.`:              `cc.age= cc.boss. cc.boss= cc.name=`,
		`cc.n`:             `cc.name=`,
		`state=`:           `state=open state=closed`,
		`state=c`:          `state=closed`,
		`draft=`:           `draft=true draft=false`,
		`title=`:           ``,
		`title@`:           ``,
	} {
		words := strings.Fields(line)
		var got []string
		for _, completion := range Parse([]byte(issueSchema)).Complete(words[:len(words)-1], words[len(words)-1]) {
			got = append(got, completion.Word)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", line, got, want)
		}
	}
}

// Whatever a script puts after the equals sign of a string field is that field's value, and changes no other.
func FuzzArgumentTextStaysText(f *testing.F) {
	for _, seed := range []string{"", "000123", "@note", `","n":5`, "a=b:=c", "null", "{\n}", "\xff"} {
		f.Add(seed)
	}
	s := Parse([]byte(issueSchema))
	f.Fuzz(func(t *testing.T, value string) {
		got, err := s.Arguments([]string{"n=1", "title=" + value}, func(path string) ([]byte, error) {
			t.Errorf("%q was read", path)
			return nil, fs.ErrNotExist
		})
		if !utf8.ValidString(value) {
			if !errors.Is(err, fault.Usage) {
				t.Errorf("%q, which JSON cannot carry, gave %s, %v", value, got, err)
			}
			return
		}
		var decoded map[string]any
		if err = errors.Join(err, json.Unmarshal(got, &decoded)); err != nil || !maps.Equal(decoded, map[string]any{"n": 1.0, "title": value}) {
			t.Errorf("%q gave %s, %v", value, got, err)
		}
	})
}

func TestNestingPastTheLimitIsNamed(t *testing.T) {
	for depth, refused := range map[int]bool{maxJSONDepth - 10: false, maxJSONDepth + 1: true} {
		_, err := Parse(nil).Arguments([]string{"a:=" + strings.Repeat("[", depth) + strings.Repeat("]", depth)}, readFiles)
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "limit of 10,000 levels") {
			t.Errorf("%d levels: %v", depth, err)
		}
	}
}
