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
