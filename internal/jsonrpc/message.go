// Package jsonrpc is JSON-RPC 2.0 with payloads kept as raw bytes: framing, ids and cancellation.
package jsonrpc

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// MaxMessage is the size of the largest message that is read.
const MaxMessage = 128 << 20

// Why bytes are not taken as a message.
var (
	ErrTooLarge   = errors.New("a message is larger than the limit of 128 MiB")
	ErrMalformed  = errors.New("a message is not valid JSON")
	ErrNotMessage = errors.New("not a JSON-RPC message")
)

// The error codes of JSON-RPC itself.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
)

// Error is the error member of a response.
type Error struct {
	Code    int64         `json:"code"`
	Message string        `json:"message"`
	Data    rawjson.Value `json:"data,omitzero"`
}

func (e *Error) Error() string { return fmt.Sprintf("%s (error %d)", e.Message, e.Code) }

// HasCode reports whether err is, or wraps, a peer's error with the given code.
func HasCode(err error, code int64) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == code
}

// Message is a request, a notification or a response. Its payloads are valid JSON and are never changed.
type Message struct {
	ID     rawjson.Value // nil in a notification, and where the peer sent null
	Method string        // empty in a response
	Params rawjson.Value
	Result rawjson.Value
	Error  *Error

	// Headers go beside the message on a transport that has headers.
	Headers map[string]string
}

// IsRequest reports whether m expects a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// Parse splits one message, whose payloads are then slices of data. What is evidently meant as a
// message but is broken gives ErrMalformed; anything else, such as a log line, gives ErrNotMessage.
func Parse(data []byte) (*Message, error) {
	m, marked := new(Message), false
	err := rawjson.Scan(data, func(key []byte, value rawjson.Value) bool {
		switch string(key) {
		case "jsonrpc":
			marked = true
		case "id":
			if string(value) != "null" {
				m.ID = value
			}
		case "method":
			m.Method = rawjson.String(value)
		case "params":
			m.Params = value
		case "result":
			m.Result = value
		case "error":
			m.Error = parseError(value)
		}
		return true
	})
	switch {
	case err != nil && rawjson.Kind(data) == '{' && bytes.Contains(data, []byte(`"jsonrpc"`)):
		if rawjson.TooDeep(err) {
			return nil, fmt.Errorf("%w: it is nested more than the limit of 10,000 levels deep", ErrMalformed)
		}
		return nil, fmt.Errorf("%w: %.200s", ErrMalformed, err.Error())
	case err != nil || !marked || m.Method == "" && m.ID == nil && m.Error == nil:
		return nil, ErrNotMessage
	}
	return m, nil
}

func parseError(value rawjson.Value) *Error {
	if string(value) == "null" {
		return nil
	}
	refusal := new(Error)
	if rawjson.Decode(value, refusal) != nil {
		return &Error{Code: CodeInternal, Message: string(value)}
	}
	return refusal
}

// ParseEach is Parse for one message or a batch of them, which revision 2025-03-26 allowed.
func ParseEach(data []byte, each func(*Message)) error {
	if rawjson.Kind(data) != '[' {
		m, err := Parse(data)
		if err == nil {
			each(m)
		}
		return err
	}
	err := ErrNotMessage
	for element := range rawjson.Elements(data) {
		if m, bad := Parse(element); bad == nil {
			each(m)
			err = nil
		}
	}
	return err
}

// Response answers a request. An err that does not wrap an *Error becomes an internal error.
func Response(id, result rawjson.Value, err error) *Message {
	if err == nil {
		return &Message{ID: id, Result: result}
	}
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		refusal = &Error{Code: CodeInternal, Message: err.Error()}
	}
	return &Message{ID: id, Error: refusal}
}

// Bytes encodes m on one line, with no newline after it.
func (m *Message) Bytes() []byte {
	head, payload := m.Split(make([]byte, 0, len(m.Method)+len(m.ID)+len(m.Params)+len(m.Result)+64))
	return append(append(head, payload...), '}')
}

// Split encodes m in two parts, which a closing brace must follow, so that a large payload need not
// be copied. The head is appended to dst. Neither part has a line break.
func (m *Message) Split(dst []byte) (head, payload []byte) {
	dst = append(dst, `{"jsonrpc":"2.0"`...)
	if m.ID != nil {
		dst = append(append(dst, `,"id":`...), oneLine(m.ID)...)
	} else if m.Method == "" {
		dst = append(dst, `,"id":null`...)
	}
	switch {
	case m.Method != "":
		dst = rawjson.AppendQuote(append(dst, `,"method":`...), m.Method)
		if m.Params == nil {
			return dst, nil
		}
		return append(dst, `,"params":`...), oneLine(m.Params)
	case m.Error != nil:
		return append(dst, `,"error":`...), rawjson.Encode(m.Error)
	case m.Result == nil:
		return append(dst, `,"result":{}`...), nil
	}
	return append(dst, `,"result":`...), oneLine(m.Result)
}

// oneLine matters when JSON that came indented, over HTTP or from a file, leaves on a line of its own.
func oneLine(value rawjson.Value) []byte {
	if bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 {
		return value
	}
	return rawjson.Compact(value)
}
