package schema

import "testing"

func TestRepair(t *testing.T) {
	for _, test := range []struct{ schema, want, note string }{
		{``, `{"type":"object","properties":{}}`, ""},
		{`{"properties":{"x":true}}`, `{"properties":{"x":{}},"type":"object"}`, ""},
		{
			unionSchema,
			`{"properties":{"by":{"anyOf":[{"const":"id"},{"const":"url"}]},"id":{"type":"integer"},"url":{"type":"string"}},"required":["by"],"type":"object"}`,
			`Give the arguments of one of these groups: (by: "id", id) or (by: "url", url).`,
		},
		{
			`{"type":"object","properties":{"a":{},"b":{}},"anyOf":[{"required":["a"]},{"required":["b"]}]}`,
			`{"type":"object","properties":{"a":{},"b":{}}}`,
			`Give the arguments of one of these groups: (a, b?) or (a?, b).`,
		},
		{
			`{"allOf":[{"$ref":"#/$defs/a"},{"properties":{"b":{"$ref":"#/allOf/0"}},"required":["b"]}],"$defs":{"a":{"required":["a"]}}}`,
			`{"$defs":{"a":{"required":["a"]}},"properties":{"b":{},"a":{}},"required":["b","a"],"type":"object"}`, "",
		},
		{
			`{"type":"object","required":null,"properties":{"a":{"type":"list","required":true,"description":null},"b":{"type":"any","$ref":"https://example.com/s"}}}`,
			`{"type":"object","properties":{"a":{"type":"array","items":{}},"b":{}}}`, "",
		},
		{
			`{"type":"object","properties":{"a":{"items":[{"minimum":0,"exclusiveMinimum":true}]}}}`,
			`{"type":"object","properties":{"a":{"prefixItems":[{"minimum":0}]}}}`, "",
		},
		{
			`{"type":"object","additionalProperties":false,"required":["año","a"],"properties":{"año":{"type":"integer"},"a":{}}}`,
			`{"type":"object","required":["a"],"properties":{"a":{}}}`,
			`It also takes these arguments: año: integer.`,
		},
	} {
		got, note := Repair([]byte(test.schema))
		if string(got) != test.want || note != test.note {
			t.Errorf("%s\n got %s %s\nwant %s %s", test.schema, got, note, test.want, test.note)
		}
		if again, note := Repair(got); &again[0] != &got[0] || note != "" {
			t.Errorf("%s is repaired again, to %s", got, again)
		}
	}
}

func TestRepairKeepsTheBytesOfASoundSchema(t *testing.T) {
	const sound = `{ "type": "object", "properties": { "type": { "type": ["string", "null"], "x-y": 9007199254740993 },
		"required": { "anyOf": [{ "$ref": "#/properties/type" }] } }, "additionalProperties": false }`
	if got, note := Repair([]byte(sound)); string(got) != sound || note != "" {
		t.Errorf("got %s %s", got, note)
	}
}
