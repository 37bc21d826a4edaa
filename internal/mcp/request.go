package mcp

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/version"
)

// Request is one question to a server, in a form that fits both eras.
type Request struct {
	Method  string
	Params  rawjson.Object // without _meta
	Mirrors []Mirror       // of the tool, in a call
	Caller  *Caller
}

const (
	// maxEnvelope is ample room for what a message holds beside its arguments.
	maxEnvelope = 4 << 10
	// maxRounds ends a server that asks for input without end.
	maxRounds = 100
	// roundPause keeps a server that only wants to be asked again from being asked in a tight loop.
	roundPause = 50 * time.Millisecond
)

var errBadAnswer = errors.New("the answer to the elicitation is not a JSON object")

var clientInfo = sync.OnceValue(func() rawjson.Value {
	return rawjson.Value(`{"name":"patchbay","version":` + string(rawjson.Quote(version.String())) + `}`)
})

func capabilities(elicits bool) rawjson.Value {
	if elicits {
		return rawjson.Value(`{"roots":{},"elicitation":{"form":{},"url":{}}}`)
	}
	return rawjson.Value(`{"roots":{}}`)
}

// CheckArguments makes sure that bytes from a caller can go into a message as they are. None means {}.
func CheckArguments(arguments rawjson.Value) (rawjson.Value, error) {
	switch {
	case len(arguments) == 0:
		return rawjson.Value(`{}`), nil
	case len(arguments) > jsonrpc.MaxMessage-maxEnvelope:
		return nil, fault.New(fault.Usage, "the arguments do not fit the limit of 128 MiB for a message")
	case rawjson.Kind(arguments) != '{' || !rawjson.Valid(arguments):
		return nil, fault.New(fault.Usage, "the arguments are not one JSON object")
	}
	return arguments, nil
}

// Do sends a request and returns its final result exactly. On the way it supplies any input that the server asks for.
func (c *Client) Do(ctx context.Context, request Request) (rawjson.Value, error) {
	var caller *waiting
	if request.Caller != nil {
		ctx, caller = c.callers.enter(ctx, *request.Caller)
		defer c.callers.leave(caller)
		if caller.Log != nil {
			c.askForLogs(ctx)
		}
	}
	original := request.Params
	for round := range maxRounds {
		result, err := c.conn.Call(ctx, c.message(c.Info.Protocol, request, caller))
		if round > 0 && errors.Is(err, jsonrpc.ErrUndelivered) {
			// An earlier round may have had effects, so the request as a whole must not count as unsent.
			return nil, errors.New(err.Error())
		}
		if err != nil || !c.modern() {
			return result, err
		}
		interim := rawjson.Open(result)
		switch kind := rawjson.String(interim.Get("resultType")); kind {
		case "", "complete":
			if caller != nil && caller.Legacy {
				return inLegacyForm(result, interim), nil
			}
			return result, nil
		case "input_required":
			responses, err := c.supply(ctx, interim.Get("inputRequests"), round)
			if err != nil {
				return nil, err
			}
			request.Params = original.With("inputResponses", responses).With("requestState", interim.Get("requestState"))
		default:
			return nil, fmt.Errorf("the result is of type %q, which was not agreed", kind)
		}
	}
	return nil, fmt.Errorf("the server asked for input more than %d times", maxRounds)
}

// inLegacyForm puts structured content that is no object under a key, as SDKs do. A legacy client refuses it bare.
func inLegacyForm(result rawjson.Value, fields rawjson.Object) rawjson.Value {
	structured := fields.Get("structuredContent")
	if structured == nil || rawjson.Kind(structured) == '{' {
		return result
	}
	return fields.With("structuredContent", rawjson.Object{{Key: "result", Value: structured}}.Bytes()).Bytes()
}

// askForLogs has a legacy server send all its messages, since many send none until a level is set.
func (c *Client) askForLogs(ctx context.Context) {
	if !c.modern() && c.askedForLogs.CompareAndSwap(false, true) && rawjson.Get(c.Info.Capabilities, "logging") != nil {
		brief, stop := context.WithTimeout(ctx, time.Second)
		defer stop()
		// A server that will not log can still be called.
		_, _ = c.Do(brief, Request{Method: SetLogLevel, Params: rawjson.Object{{Key: "level", Value: rawjson.Value(`"debug"`)}}})
	}
}

func (c *Client) supply(ctx context.Context, requests rawjson.Value, round int) (rawjson.Value, error) {
	var responses rawjson.Object
	for key, request := range rawjson.Members(requests) {
		response, err := c.answer(context.WithValue(ctx, inputKey{}, key), rawjson.String(rawjson.Get(request, "method")), rawjson.Get(request, "params"))
		if err != nil {
			return nil, err
		}
		responses = append(responses, rawjson.Member{Key: key, Value: response})
	}
	if responses == nil {
		return nil, Pause(ctx, time.Duration(round)*roundPause)
	}
	return responses.Bytes(), nil
}

// message dresses a request for one revision of the protocol.
func (c *Client) message(protocol string, request Request, caller *waiting) *jsonrpc.Message {
	var meta rawjson.Object
	if caller != nil && caller.Progress != nil {
		meta = append(meta, rawjson.Member{Key: MetaProgressToken, Value: strconv.AppendInt(nil, caller.token, 10)})
	}
	if protocol == Modern {
		elicits := caller == nil && c.options.Elicits || caller != nil && caller.Elicit != nil
		meta = append(meta,
			rawjson.Member{Key: MetaVersion, Value: rawjson.Value(`"` + Modern + `"`)},
			rawjson.Member{Key: MetaClientInfo, Value: clientInfo()},
			rawjson.Member{Key: MetaCapabilities, Value: capabilities(elicits)})
		if caller != nil && caller.Log != nil {
			meta = append(meta, rawjson.Member{Key: MetaLogLevel, Value: rawjson.Value(`"debug"`)})
		}
	}
	params := request.Params
	if meta != nil {
		params = params.With("_meta", meta.Bytes())
	}
	m := &jsonrpc.Message{Method: request.Method, Params: params.Bytes()}
	if c.options.HTTP && protocol != "" {
		m.Headers = headers(protocol, request)
	}
	return m
}
