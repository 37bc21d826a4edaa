// Package daemon is a Host behind a socket, so that servers stay warm from one command to the next.
// It decides nothing: each request is one method of a Host that was opened with the caller's own options.
package daemon

import (
	"errors"
	"strings"
	"time"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Both ends are the same build, so nothing here is a stored or public format.

// An opening is a caller's options. The folder and the environment go as bytes, since they need not be UTF-8.
type opening struct {
	Options patchbay.Options
	Dir     []byte
	Env     []byte
}

func newOpening(options patchbay.Options) opening {
	o := opening{Options: options, Dir: []byte(options.Dir), Env: []byte(strings.Join(options.Env, "\x00"))}
	o.Options.Dir, o.Options.Env = "", nil
	return o
}

func (o opening) options() patchbay.Options {
	o.Options.Dir = string(o.Dir)
	o.Options.Env = strings.FieldsFunc(string(o.Env), func(r rune) bool { return r == 0 })
	return o.Options
}

// A request holds the arguments of any method.
type request struct {
	Token     int64             `json:",omitzero"` // names the caller in what comes back during the request
	Offers    offers            `json:",omitzero"`
	Name      string            `json:",omitzero"`
	Names     []string          `json:",omitzero"`
	URI       string            `json:",omitzero"`
	Filter    patchbay.Filter   `json:",omitzero"`
	Query     patchbay.Query    `json:",omitzero"`
	Arguments map[string]string `json:",omitzero"`
}

// payloadKey holds, beside a request's members, JSON that has to pass unchanged.
const payloadKey = "payload"

// offers says which callbacks a caller has, since a missing one means no.
type offers struct{ Progress, Log, Elicit, Confirm, Notice bool }

// A callback is what the daemon sends during a request.
type callback struct {
	Token    int64
	Text     string            `json:",omitzero"`
	Payload  rawjson.Value     `json:",omitzero"`
	Progress patchbay.Progress `json:",omitzero"`
	Event    patchbay.Event    `json:",omitzero"`
}

// A defined list carries its items' definitions, which their own JSON leaves out.
type defined[List any] struct {
	List        List
	Definitions []rawjson.Value
}

func toolDefinitions(list *patchbay.ToolList) []*rawjson.Value {
	return fieldOf(list.Tools, func(t *patchbay.Tool) *rawjson.Value { return &t.Definition })
}

func resourceDefinitions(list *patchbay.ResourceList) []*rawjson.Value {
	return fieldOf(list.Resources, func(r *patchbay.Resource) *rawjson.Value { return &r.Definition })
}

func promptDefinitions(list *patchbay.PromptList) []*rawjson.Value {
	return fieldOf(list.Prompts, func(p *patchbay.Prompt) *rawjson.Value { return &p.Definition })
}

func fieldOf[T any](items []T, field func(*T) *rawjson.Value) []*rawjson.Value {
	fields := make([]*rawjson.Value, len(items))
	for i := range items {
		fields[i] = field(&items[i])
	}
	return fields
}

func pack[List any](list List, definitions func(*List) []*rawjson.Value) rawjson.Value {
	packed := defined[List]{List: list}
	for _, definition := range definitions(&list) {
		packed.Definitions = append(packed.Definitions, *definition)
	}
	return rawjson.EncodeNils(packed)
}

func unpack[List any](result rawjson.Value, definitions func(*List) []*rawjson.Value) (List, error) {
	var packed defined[List]
	if err := rawjson.Decode(result, &packed); err != nil {
		return packed.List, err
	}
	for i, definition := range definitions(&packed.List) {
		*definition = packed.Definitions[i]
	}
	return packed.List, nil
}

// A failure is the rest of an error, in the data of the JSON-RPC error that has its message.
type failure struct {
	Kind         fault.Kind
	Hint, Server string
	Refusal      *jsonrpc.Error // the server's own, which a gateway passes on
}

func packError(err error) error {
	if err == nil {
		return nil
	}
	cause := fault.From(err)
	refusal, _ := errors.AsType[*jsonrpc.Error](err)
	return &jsonrpc.Error{
		Code: jsonrpc.CodeInternal, Message: cause.Message,
		Data: rawjson.EncodeNils(failure{cause.Kind, cause.Hint, cause.Server, refusal}),
	}
}

func unpackError(packed *jsonrpc.Error) error {
	rest := failure{Kind: fault.Failure}
	_ = rawjson.Decode(packed.Data, &rest) // packError wrote it.
	err := fault.New(rest.Kind, "")
	if rest.Refusal != nil {
		err = fault.New(rest.Kind, "%w", rest.Refusal)
	}
	err.Message, err.Hint, err.Server = packed.Message, rest.Hint, rest.Server
	return err
}

// Status describes a running daemon.
type Status struct {
	PID     int                `json:"pid"`
	Version string             `json:"version"`
	Socket  string             `json:"socket"`
	Since   time.Time          `json:"since"`
	Memory  int64              `json:"memory"` // bytes that the daemon itself holds
	Calls   int64              `json:"calls"`
	Servers []patchbay.Running `json:"servers"`
}
