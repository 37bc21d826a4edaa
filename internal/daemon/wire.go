// Package daemon is a Host behind a socket, so that servers stay warm from one command to the next.
// It decides nothing: each request is one method of a Host that was opened with the caller's own options.
package daemon

import (
	"errors"
	"time"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A request holds the arguments of any method.
type request struct {
	Token     int64 // names the caller in what comes back during the request
	Offers    offers
	Name      string
	Names     []string
	URI       string
	Filter    patchbay.Filter
	Query     patchbay.Query
	Arguments map[string]string
	Payload   rawjson.Value
	ReadOnly  bool // see [mcp.ReadOnly]
}

// offers says which callbacks a caller has, since a missing one means no.
type offers struct{ Progress, Log, Elicit, Confirm, Notice, Legacy bool }

// A callback is what the daemon sends during a request.
type callback struct {
	Token    int64
	Text     string
	Payload  rawjson.Value
	Progress patchbay.Progress
	Event    patchbay.Event
}

// encodeOptions leaves out what has a meaning only in the caller's process.
func encodeOptions(options patchbay.Options) []byte {
	options.Caller, options.Pool = patchbay.Caller{}, nil
	return encode(options)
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
		Data: rawjson.Encode(failure{cause.Kind, cause.Hint, cause.Server, refusal}),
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
