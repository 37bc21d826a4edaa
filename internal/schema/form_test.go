package schema

import "testing"

const formSchema = `{"type":"object","required":["name"],"properties":{
	"name":{"type":"string","minLength":2},
	"email":{"type":"string","format":"email"},
	"site":{"type":"string","format":"uri"},
	"day":{"type":"string","format":"date"},
	"age":{"type":"integer","minimum":18,"default":30},
	"agree":{"type":"boolean"},
	"floor":{"type":"string","enum":["2","1"],"enumNames":["Upper","Lower"]},
	"colour":{"type":"string","oneOf":[{"const":"#f00","title":"Red"},{"const":"#0f0","title":"Green"}]},
	"extras":{"type":"array","maxItems":2,"items":{"anyOf":[{"const":"a","title":"A"},{"const":"b","title":"B"},{"const":"c","title":"C"}]}}}}`

func TestAnswer(t *testing.T) {
	fields := map[string]Field{}
	for _, field := range Parse([]byte(formSchema)).Fields() {
		fields[field.Name] = field
	}
	for _, test := range []struct{ field, line, want string }{
		{"name", "007", `"007"`},
		{"name", "", "an answer is required"},
		{"name", "é", "that does not fit minLength 2"},
		{"email", "", ""},
		{"email", "a@example.com", `"a@example.com"`},
		{"email", "nobody", "that does not fit format email"},
		{"site", "example.com", "that does not fit format uri"},
		{"day", "2026-02-30", "that does not fit format date"},
		{"age", "", "30"},
		{"age", "9007199254740993", "9007199254740993"},
		{"age", "17", "that does not fit minimum 18"},
		{"age", "18.5", "that is no integer"},
		{"agree", "Y", "true"},
		{"agree", "1", "that is no boolean"},
		{"floor", "1", `"1"`},
		{"floor", "upper", `"2"`},
		{"colour", "2", `"#0f0"`},
		{"colour", "red", `"#f00"`},
		{"colour", "3", `"3" is not among the choices`},
		{"extras", "3, a", `["c","a"]`},
		{"extras", "1,2,3", "that does not fit maxItems 2"},
	} {
		got, err := fields[test.field].Answer(test.line)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != test.want {
			t.Errorf("%s %q: got %s, want %s", test.field, test.line, got, test.want)
		}
	}
}
