package schema

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// issueSchema has the shapes that zod and pydantic produce.
const issueSchema = `{"type":"object","additionalProperties":false,"required":["title"],
	"$defs":{"Person":{"type":"object","description":"Who.","required":["name"],
		"properties":{"name":{"type":"string"},"age":{"type":"integer"},"boss":{"$ref":"#/$defs/Person"}}}},
	"properties":{
		"title":{"type":"string","description":"One line.\nNo markup.","maxLength":80},
		"pin":{"type":"string"},
		"n":{"type":"integer","default":5,"minimum":1},
		"draft":{"type":"boolean"},
		"state":{"enum":["open","closed"]},
		"size":{"anyOf":[{"const":"auto"},{"type":"number"},{"type":"null"}],"default":null},
		"tags":{"type":"array","items":{"type":"string"}},
		"owner":{"anyOf":[{"$ref":"#/$defs/Person"},{"type":"null"}]},
		"cc":{"type":"array","items":{"$ref":"#/$defs/Person"}},
		"free":true}}`

const unionSchema = `{"oneOf":[
	{"type":"object","required":["by","id"],"properties":{"by":{"const":"id"},"id":{"type":"integer"}}},
	{"type":"object","required":["by","url"],"properties":{"by":{"const":"url"},"url":{"type":"string"}}}]}`

func TestSignature(t *testing.T) {
	const person = `{name: string, age?: integer, boss?: object}`
	for schema, want := range map[string]string{
		issueSchema: `f(title: string, pin?: string, n?: integer = 5, draft?: boolean, state?: "open"|"closed", size?: "auto"|number, ` +
			`tags?: string[], owner?: ` + person + `, cc?: ` + person + `[], free?: any)`,
		unionSchema: `f(by: "id", id: integer | by: "url", url: string)`,
		``:          `f()`,
		`[1]`:       `f()`,
		`{"properties":{"a":{"type":"array","items":{"enum":[1,2]}},"b":{"type":["string","null"]}},"required":["b","c"]}`:                             `f(a?: (1|2)[], b: string|null, c: any)`,
		`{"properties":{"at":{"prefixItems":[{"type":"number"},{"type":"string"}]},"env":{"type":"object","additionalProperties":{"type":"string"}}}}`: `f(at?: [number, string], env?: {*: string})`,
		`{"allOf":[{"properties":{"a":{"type":"int"}}},{"properties":{"due date":{"type":"string"}},"required":["a"]}]}`:                               `f(a: integer, "due date"?: string)`,
		`{"properties":{"a/b":{"type":"boolean"},"c":{"$ref":"#/properties/a~1b"},"d":{"$ref":"https://example.com/s.json"}}}`:                         `f("a/b"?: boolean, c?: boolean, d?: any)`,
		`{"properties":{"a\u001b[2J\n":{"enum":["x\ny"]}}}`:                                                                                            `f("a\x1b[2J\n"?: "x\ny")`,
	} {
		if got := Parse([]byte(schema)).Signature("f"); got != want {
			t.Errorf("%s\n got %s\nwant %s", schema, got, want)
		}
	}
}

func TestManual(t *testing.T) {
	const want = `  title  string, required, maxLength 80
      One line.
      No markup.
  pin  string
  n  integer, default 5, minimum 1
  draft  boolean
  state  "open"|"closed"
  size  "auto"|number
  tags  string[]
  owner  object
  owner.name  string, required
  owner.age  integer
  owner.boss  object
      Who.
  cc  object[]
  cc.name  string, required
  cc.age  integer
  cc.boss  object
      Who.
  free  any
`
	if got := Parse([]byte(issueSchema)).Manual(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestManualHasTheValuesThatASignatureCuts(t *testing.T) {
	s := Parse([]byte(`{"properties":{"a":{"enum":[` + repeat(100, `"v%[1]d"`) + `]}}}`))
	if !strings.HasSuffix(s.Signature("f"), `"v23"|…)`) || !strings.Contains(s.Manual(), `"v99"`) {
		t.Errorf("got %s\n%s", s.Signature("f"), s.Manual())
	}
}

func TestCheck(t *testing.T) {
	const open = `{"properties":{"query":{},"limit":{}},"required":["query"]}`
	for _, test := range []struct{ schema, arguments, problem, warning string }{
		{issueSchema, `{"title":"x","n":"types are the server's business","owner":null}`, "", ""},
		{issueSchema, ``, `missing argument "title"`, ""},
		{issueSchema, `[]`, `the arguments must be a JSON object`, ""},
		{issueSchema, `{"titel":"x"}`, `unknown argument "titel" (did you mean "title"?)`, ""},
		{issueSchema, `{"colour":1}`, `unknown argument "colour"; missing argument "title"`, ""},
		{issueSchema, `{"title":"x","cc":[{"name":"a"},{"name":"b","boss":{}}]}`, `missing argument "cc.1.boss.name"`, ""},
		{issueSchema, `{"title":"x","state":"opne"}`, "", `"state" is "opne", which is not one of "open"|"closed" (did you mean "open"?)`},
		{open, `{"query":1,"limt":1,"other":1}`, "", `unknown argument "limt" (did you mean "limit"?)`},
		{open, `{"qurey":1}`, `unknown argument "qurey" (did you mean "query"?)`, ""},
		{unionSchema, `{"by":"url","url":"x"}`, "", ""},
		{unionSchema, `{"by":"url"}`, `missing argument "url"`, ""},
		{`{"properties":{"a":{"default":1}},"required":["a"]}`, `{}`, "", ""},
		{`{"additionalProperties":false,"patternProperties":{"^(?!y)":{}}}`, `{"x":1}`, "", ""},
		{`{"anyOf":[{"required":["a"]},{"$ref":"https://example.com/s.json"}]}`, `{}`, "", ""},
		{`{"$ref":"#"}`, `{"x":1}`, "", ""},
		{`{"required":true,"properties":[],"type":7}`, `{"x":1}`, "", ""},
		{`{"required":["a"`, `{}`, "", ""},
	} {
		warnings, err := Parse([]byte(test.schema)).Check("", []byte(test.arguments))
		problem := ""
		if err != nil {
			problem = err.Error()
			if !errors.Is(err, fault.Usage) || fault.From(err).Hint != "usage: "+Parse([]byte(test.schema)).Signature("") {
				t.Errorf("%s: got %#v, want a usage error with the signature", test.arguments, err)
			}
		}
		if warning := strings.Join(warnings, "\n"); problem != test.problem || warning != test.warning {
			t.Errorf("%s: got %q and %q, want %q and %q", test.arguments, problem, warning, test.problem, test.warning)
		}
	}
}

func TestCoerce(t *testing.T) {
	s := Parse([]byte(issueSchema))
	for arguments, want := range map[string]string{
		`{"n":"9007199254740993","pin":"000123","x":1.0}`:     `{"n":9007199254740993,"pin":"000123","x":1.0}`,
		`{"owner":"{\"name\":\"7\",\n\"age\":\"7\"}"}`:        `{"owner":{"name":"7","age":7}}`,
		`{"cc":["{}",{"boss":{"age":"1"}}],"tags":"[\"1\"]"}`: `{"cc":[{},{"boss":{"age":1}}],"tags":["1"]}`,
		`{"size":"1.5","draft":"false"}`:                      `{"size":1.5,"draft":false}`,
		`"{\"n\":1}"`:                                         `{"n":1}`,
	} {
		if got := s.Coerce([]byte(arguments)); string(got) != want {
			t.Errorf("%s: got %s, want %s", arguments, got, want)
		}
	}
	same := []byte(`{ "title": "[1]", "size": "auto", "n": "five", "free": "5", "tags": "{}", "other": "5" }`)
	if got := s.Coerce(same); &got[0] != &same[0] {
		t.Errorf("got a copy: %s", got)
	}
}

func repeat(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i, i+1)
	}
	return strings.Join(parts, ",")
}

func hostileSchemas() map[string]string {
	chain := func(link string) string {
		link = strings.ReplaceAll(link, "NEXT", `{"$ref":"#/$defs/d%[2]d"}`)
		return `{"$ref":"#/$defs/d0","$defs":{` + repeat(30, `"d%[1]d":`+link) + `,"d30":{"type":"object"}}}`
	}
	return map[string]string{
		"anyOf":      chain(`{"anyOf":[NEXT,NEXT,NEXT]}`),
		"allOf":      chain(`{"allOf":[NEXT,NEXT],"anyOf":[{"properties":{"x%[1]d":{}}},{"properties":{"y%[1]d":{}}}]}`),
		"properties": chain(`{"properties":{` + strings.ReplaceAll(repeat(40, `"k%[1]d":NEXT`), "k0", "a") + `}}`),
		"tuples":     chain(`{"properties":{"a":NEXT},"type":["object","array"],"prefixItems":[` + strings.Repeat("NEXT,", 50) + `NEXT]}`),
		"recursive":  `{"anyOf":[` + repeat(200, `{"properties":{"a":{"$ref":"#"},"b%[1]d":{"type":"array","items":{"$ref":"#"}}},"required":["z%[1]d"]}`) + `,{}]}`,
		"list":       `{"properties":{"a":{"$ref":"#/$defs/l"}},"$defs":{"l":{"type":"array","items":{"$ref":"#/$defs/l"}}}}`,
		"deep":       strings.Repeat(`{"properties":{"a":`, 4000) + "{}" + strings.Repeat("}}", 4000),
		"wide":       `{"properties":{` + repeat(20000, `"p%[1]d":{"$ref":"#/$defs/d%[1]d"}`) + `},"$defs":{` + repeat(20000, `"d%[1]d":{"type":"string"}`) + `}}`,
	}
}

// Without their bounds, most of these would not end.
func TestHostileSchemasStayBounded(t *testing.T) {
	arguments := strings.Repeat(`{"a":`, 2000) + "1" + strings.Repeat("}", 2000)
	for name, schema := range hostileSchemas() {
		t.Run(name, func(t *testing.T) {
			exercise(t, []byte(schema), []byte(arguments), "a.a.a.b=1")
			if _, err := Parse([]byte(schema)).Check("", []byte(arguments)); err != nil {
				t.Errorf("the call is blocked: %v", err)
			}
		})
	}
}

// exercise checks what must hold for any schema and any arguments.
func exercise(t *testing.T, schema, arguments []byte, line string) {
	s := Parse(schema)
	if got := s.Signature("f"); strings.Contains(got, "\n") || text.Printable(got) != got || utf8.RuneCountInString(got) > maxSignature+len("f()") {
		t.Errorf("the signature is not one short, printable line: %q", got)
	}
	if got := s.Manual(); len(got) > 2*maxManual+4*len(schema) {
		t.Errorf("the manual has %d bytes", len(got))
	}
	if _, err := s.Check("f", arguments); err != nil && !errors.Is(err, fault.Usage) {
		t.Errorf("Check: %v", err)
	}
	if got := s.Coerce(arguments); rawjson.Valid(got) != rawjson.Valid(arguments) {
		t.Errorf("Coerce made %s of %s", got, arguments)
	}
	if got, err := s.Arguments(strings.Split(line, " "), readFiles); err == nil && (!rawjson.Valid(got) || kindOf(got) != kindObject) {
		t.Errorf("Arguments made %s of %s", got, line)
	}
	for _, completion := range s.Complete(nil, line[:len(line)/2]) {
		if !strings.HasPrefix(completion.Word, line[:len(line)/2]) {
			t.Errorf("Complete offers %q", completion.Word)
		}
	}
	for _, field := range s.Fields() {
		if got, _ := field.Answer(line); got != nil && !rawjson.Valid(got) {
			t.Errorf("Answer made %s of %s", got, line)
		}
	}
	repaired, _ := Repair(schema)
	if !rawjson.Valid(repaired) || rawjson.String(rawjson.Get(repaired, "type")) != "object" || rawjson.Get(repaired, "anyOf") != nil {
		t.Errorf("Repair made %s", repaired)
	}
}

func FuzzSchema(f *testing.F) {
	f.Add(issueSchema, `{"title":"x","cc":"[{\"age\":\"1\"}]"}`, "title=x cc.0.age=1 tags=a tags:=1 pin@note")
	f.Add(unionSchema, `{"by":"id"}`, `{"id":"1"}`)
	f.Add(formSchema, `{}`, "1,2")
	f.Fuzz(func(t *testing.T, schema, arguments, line string) {
		exercise(t, []byte(schema), []byte(arguments), line)
	})
}

func BenchmarkCoerceAndCheck(b *testing.B) {
	s, arguments := Parse([]byte(issueSchema)), []byte(`{"title":"Crash on start","n":3,"state":"open","tags":["bug","p1"]}`)
	for b.Loop() {
		if _, err := s.Check("f", s.Coerce(arguments)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		Parse([]byte(issueSchema))
	}
}
