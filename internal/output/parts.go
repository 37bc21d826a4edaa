// Package output turns a tool's result into what a person or a model reads, and keeps what is too
// large for a model in a file from which it can be paged and searched.
package output

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A Part is one piece of a result: text, or else binary content.
type Part struct {
	Text string

	MIMEType string
	encoded  rawjson.Value // a JSON string of base64
	block    rawjson.Value // the content block that holds it
}

// Binary reports whether p is an image, a sound or a file.
func (p Part) Binary() bool { return p.encoded != nil }

// Bytes decodes binary content. Servers differ on padding, line breaks and the alphabet.
func (p Part) Bytes() ([]byte, error) {
	encoded := strings.TrimRight(rawjson.String(p.encoded), "=\r\n")
	if strings.ContainsAny(encoded, "-_") {
		return base64.RawURLEncoding.DecodeString(encoded)
	}
	return base64.RawStdEncoding.DecodeString(encoded)
}

// Parts splits a tool's result into its content blocks, followed by its structured content as JSON
// text unless that only repeats or wraps them.
func Parts(result rawjson.Value) []Part {
	parts, _ := open(result)
	return parts
}

func open(whole rawjson.Value) (parts []Part, result rawjson.Object) {
	result = rawjson.OpenList(whole, "content", func(block rawjson.Value, fields rawjson.Object) bool {
		parts = append(parts, partOf(block, fields))
		return true
	})
	content := result.Get("content")
	if kind := rawjson.Kind(content); kind == '"' || kind == '{' { // Against the protocol, but it is the answer.
		parts = append(parts, partOf(content, rawjson.Open(content)))
	}
	structured := result.Get("structuredContent")
	if kind := rawjson.Kind(structured); kind == 0 || kind == 'n' || repeats(structured, content, parts) {
		return parts, result
	}
	return append(parts, Part{Text: string(withoutCopies(structured, parts))}), result
}

func partOf(block rawjson.Value, fields rawjson.Object) Part {
	if rawjson.Kind(block) == '"' {
		return Part{Text: rawjson.String(block)}
	}
	kind := rawjson.String(fields.Get("type"))
	if kind == "resource" {
		fields = rawjson.Open(fields.Get("resource"))
	}
	field := func(key string) string { return rawjson.String(fields.Get(key)) }
	has := func(key string) bool { return rawjson.Kind(fields.Get(key)) == '"' }
	binary := func(key string) Part {
		return Part{MIMEType: cmp.Or(field("mimeType"), "application/octet-stream"), encoded: fields.Get(key), block: block}
	}
	switch {
	case kind == "text" && has("text"):
		return Part{Text: field("text")}
	case (kind == "image" || kind == "audio") && has("data"):
		return binary("data")
	case kind == "resource" && has("text"):
		return Part{Text: "[resource " + field("uri") + "]\n" + field("text")}
	case kind == "resource" && has("blob"):
		return binary("blob")
	case kind == "resource_link":
		return Part{Text: strings.TrimSpace("[link " + field("uri") + "] " + field("name") + " " + field("description"))}
	}
	return Part{Text: string(block)} // What we do not know is shown as it came.
}

// withoutCopies takes out of structured content the base64 that is already there as binary content.
func withoutCopies(structured rawjson.Value, parts []Part) rawjson.Value {
	const note, mostSearched = "(the binary content above)", 16 // Each search reads all of structured.
	searched := 0
	for _, part := range parts {
		if len(part.encoded) > 4*len(note) && searched < mostSearched {
			structured = bytes.ReplaceAll(structured, part.encoded[1:len(part.encoded)-1], []byte(note))
			searched++
		}
	}
	return structured
}

// Result makes a tool's result of content blocks.
func Result(blocks ...rawjson.Value) rawjson.Value {
	return rawjson.Object{{Key: "content", Value: rawjson.Array(blocks)}}.Bytes()
}

// TextBlock makes a content block of text.
func TextBlock(text string) rawjson.Value {
	return append(rawjson.AppendQuote([]byte(`{"type":"text","text":`), text), '}')
}

// FromResource gives the result of reading a resource the shape of a tool's.
func FromResource(read rawjson.Value) rawjson.Value { return Result(ResourceBlocks(read)...) }

// ResourceBlocks returns a resource as content blocks. One text stays bare; several are told apart by their URIs.
func ResourceBlocks(read rawjson.Value) []rawjson.Value {
	var blocks []rawjson.Object
	var text rawjson.Value
	rawjson.OpenList(read, "contents", func(content rawjson.Value, fields rawjson.Object) bool {
		block := blockOf("resource").With("resource", content)
		blob, mimeType := fields.Get("blob"), fields.Get("mimeType")
		if text = fields.Get("text"); rawjson.Kind(blob) == '"' && strings.HasPrefix(rawjson.String(mimeType), "image/") {
			block = blockOf("image").With("data", blob).With("mimeType", mimeType)
		}
		blocks = append(blocks, block)
		return true
	})
	if len(blocks) == 1 && rawjson.Kind(text) == '"' {
		blocks[0] = blockOf("text").With("text", text)
	}
	encoded := make([]rawjson.Value, len(blocks))
	for i, block := range blocks {
		encoded[i] = block.Bytes()
	}
	return encoded
}

func blockOf(kind string) rawjson.Object {
	return rawjson.Object{{Key: "type", Value: rawjson.Quote(kind)}}
}
