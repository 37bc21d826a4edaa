package mcp

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/textproto"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// The HTTP headers of the protocol, in Go's canonical spelling.
const (
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderSession = "Mcp-Session-Id"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"
)

func headers(protocol string, request Request) map[string]string {
	headers := map[string]string{HeaderVersion: protocol}
	if protocol != Modern {
		return headers
	}
	headers[HeaderMethod] = request.Method
	switch request.Method {
	case CallTool, GetPrompt:
		headers[HeaderName] = encodeHeader(rawjson.String(request.Params.Get("name")))
	case Read:
		headers[HeaderName] = encodeHeader(rawjson.String(request.Params.Get("uri")))
	}
	for _, mirror := range request.Mirrors {
		if value, present := mirror.Value(request.Params.Get("arguments")); present {
			headers[mirror.Header] = encodeHeader(value)
		}
	}
	return headers
}

// MismatchedHeader names a header that is not as a modern request needs it, or returns "".
func MismatchedHeader(sent http.Header, request Request) string {
	needed := headers(Modern, request)
	for _, mirror := range request.Mirrors {
		if _, present := needed[mirror.Header]; !present && sent[mirror.Header] != nil {
			return mirror.Header
		}
	}
	for name, value := range needed {
		want, _ := decodeHeader(value)
		if got, err := decodeHeader(sent.Get(name)); err != nil || got != want || len(sent[name]) != 1 {
			return name
		}
	}
	return ""
}

const base64Prefix, base64Suffix = "=?base64?", "?="

// encodeHeader makes any text safe as the value of Mcp-Name or an Mcp-Param header.
func encodeHeader(value string) string {
	plain := !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) &&
		strings.TrimSpace(value) == value &&
		(!strings.HasPrefix(value, base64Prefix) || !strings.HasSuffix(value, base64Suffix))
	if plain {
		return value
	}
	return base64Prefix + base64.StdEncoding.EncodeToString([]byte(value)) + base64Suffix
}

// decodeHeader undoes encodeHeader.
func decodeHeader(header string) (string, error) {
	rest, opens := strings.CutPrefix(header, base64Prefix)
	encoded, closes := strings.CutSuffix(rest, base64Suffix)
	if !opens || !closes {
		return header, nil
	}
	value, err := base64.StdEncoding.Strict().DecodeString(encoded)
	return string(value), err
}

// Mirror is a tool's parameter that x-mcp-header asks to have repeated in a header.
type Mirror struct {
	Header string   // Mcp-Param-…
	Path   []string // the keys that lead to it in the arguments
}

// Value returns the text that the header carries for these arguments, before encoding, and whether it is sent.
func (m Mirror) Value(arguments rawjson.Value) (string, bool) {
	switch value := rawjson.Get(arguments, m.Path...); rawjson.Kind(value) {
	case '"':
		return rawjson.String(value), true
	case 't', 'f':
		return string(value), true
	case '0':
		if n, err := strconv.ParseFloat(string(value), 64); err == nil && bytes.ContainsAny(value, ".eE") {
			return strconv.FormatFloat(n, 'f', -1, 64), true
		}
		return string(value), true
	}
	return "", false
}

const (
	mirrorKeyword  = "x-mcp-header"
	maxMirrorDepth = 64
)

// Mirrors finds a schema's x-mcp-header annotations. An error means that the tool must not be used over HTTP.
func Mirrors(inputSchema rawjson.Value) ([]Mirror, error) {
	var found mirrors
	err := found.search(inputSchema, nil, true, 0)
	return found, err
}

type mirrors []Mirror

// search walks one schema; reachable says that only "properties" keys led to it.
func (found *mirrors) search(schema rawjson.Value, path []string, reachable bool, depth int) error {
	if !bytes.Contains(schema, []byte(mirrorKeyword)) {
		return nil
	}
	if depth > maxMirrorDepth {
		return fmt.Errorf("%s is nested more than %d levels deep", mirrorKeyword, maxMirrorDepth)
	}
	var err error
	for element := range rawjson.Elements(schema) {
		err = errors.Join(err, found.search(element, nil, false, depth+1))
	}
	for key, value := range rawjson.Members(schema) {
		switch key {
		case mirrorKeyword:
			err = errors.Join(err, found.add(rawjson.String(value), schema, path, reachable))
		case "properties":
			for name, property := range rawjson.Members(value) {
				err = errors.Join(err, found.search(property, append(slices.Clip(path), name), reachable, depth+1))
			}
		case "default", "const", "enum", "examples": // These hold data, not schemas.
		default:
			err = errors.Join(err, found.search(value, nil, false, depth+1))
		}
	}
	return err
}

func (found *mirrors) add(name string, schema rawjson.Value, path []string, reachable bool) error {
	header := textproto.CanonicalMIMEHeaderKey("Mcp-Param-" + name)
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("%s %q is not a header name", mirrorKeyword, name)
	case !reachable || len(path) == 0:
		return fmt.Errorf("%s %q is not on a plain property", mirrorKeyword, name)
	case !isPrimitive(rawjson.Get(schema, "type")):
		return fmt.Errorf("%s %q is not on a string, integer or boolean", mirrorKeyword, name)
	case slices.ContainsFunc(*found, func(m Mirror) bool { return m.Header == header }):
		return fmt.Errorf("%s %q is used twice", mirrorKeyword, name)
	}
	*found = append(*found, Mirror{header, path})
	return nil
}

func isPrimitive(types rawjson.Value) bool {
	for element := range rawjson.Elements(types) {
		if rawjson.String(element) != "null" && !isPrimitive(element) {
			return false
		}
	}
	return rawjson.Kind(types) == '[' || slices.Contains([]string{"string", "integer", "boolean"}, rawjson.String(types))
}
