package output

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// repeats reports whether structured content says nothing that the content blocks do not. The protocol
// asks servers to send it as text too, and SDKs put a value that is no object under one key, such as "result".
func repeats(structured, content rawjson.Value, parts []Part) bool {
	if len(parts) == 0 {
		return false
	}
	inAnyPart := func(value rawjson.Value) bool { return slices.ContainsFunc(parts, sameAs(value)) }
	if inAnyPart(structured) {
		return true
	}
	wrapper := rawjson.Open(structured)
	if len(wrapper) != 1 {
		return false
	}
	wrapped := wrapper[0].Value
	return inAnyPart(wrapped) || onePartEach(wrapped, parts) || sameAs(wrapped)(Part{Text: string(content)})
}

// onePartEach reports whether list is an array whose elements are the parts, in order.
func onePartEach(list rawjson.Value, parts []Part) bool {
	return slices.EqualFunc(slices.Collect(rawjson.Elements(list)), parts, func(element rawjson.Value, part Part) bool {
		return sameAs(element)(part)
	})
}

// sameAs returns a test for whether a part is value: as the same string, or as JSON in any layout.
func sameAs(value rawjson.Value) func(Part) bool {
	if rawjson.Kind(value) == '"' {
		text := rawjson.String(value)
		return func(part Part) bool { return !part.Binary() && part.Text == text }
	}
	var want []byte
	return func(part Part) bool {
		if part.Text == string(value) {
			return true
		}
		got, ok := canonical([]byte(part.Text))
		if ok && want == nil {
			want, _ = canonical(value)
		}
		return ok && bytes.Equal(got, want)
	}
}

// canonical evens out layout, escapes and key order. Numbers keep their digits.
func canonical(data []byte) ([]byte, bool) {
	out, err := jsontext.AppendFormat(nil, data, jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))
	return out, err == nil
}
