package rawjson

import (
	"slices"
	"testing"
)

func TestObjectKeepsWhatItDoesNotChange(t *testing.T) {
	object := Open([]byte(`{"z": 9007199254740993, "\u0061": 1, "s": "\ud83d", "a": [1.0, 2]}`))
	for got, want := range map[string]string{
		string(object.Get("a")):                            `[1.0, 2]`,
		string(object.With("a", Value("0")).Bytes()):       `{"z":9007199254740993,"a":0,"s":"\ud83d"}`,
		string(object.With("a", nil).Bytes()):              `{"z":9007199254740993,"s":"\ud83d"}`,
		string(Object{}.With("\n", Quote("<")).Bytes()):    `{"\n":"<"}`,
		string(Compact([]byte("{ \"a\":\n\"\\u00e9\" }"))): `{"a":"\u00e9"}`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestValuesOfAnotherKindReadAsEmpty(t *testing.T) {
	for _, value := range []string{"", "null", "7", "{", "["} {
		data := []byte(value)
		if Get(data, "a", "b") != nil || Open(data) != nil || slices.Collect(Elements(data)) != nil || String(data) != "" {
			t.Errorf("%q gave something", value)
		}
	}
}

func FuzzOpenListAgreesWithOpen(f *testing.F) {
	f.Add(`{"a": 1, "list" : [ {"x": [1], "y":"\\""} , 2,"s", [ ], {} ], "z": null}`)
	f.Add(`{"list": {"a": 1}}`)
	f.Fuzz(func(t *testing.T, data string) {
		var got, want []string
		object := OpenList([]byte(data), "list", func(element Value, fields Object) bool {
			got = append(got, string(element), string(fields.Bytes()))
			return true
		})
		for key, list := range Members([]byte(data)) {
			for element := range Elements(list) {
				if key == "list" {
					want = append(want, string(element), string(Open(element).Bytes()))
				}
			}
		}
		if Valid([]byte(data)) && (!slices.Equal(got, want) || string(object.Bytes()) != string(Open([]byte(data)).Bytes())) {
			t.Errorf("got %q in %s, want %q", got, object.Bytes(), want)
		}
	})
}
