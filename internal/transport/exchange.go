package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const eventStreamType = "text/event-stream"

// StatusError is an HTTP response that reports a failure.
type StatusError struct {
	Status  int
	excerpt string
	refusal *jsonrpc.Error // if the body held one
}

func (e *StatusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d %s: %s", e.Status, http.StatusText(e.Status), e.excerpt), ": ")
}

func (e *StatusError) Unwrap() error {
	if e.refusal != nil {
		return e.refusal
	}
	return mcp.ErrRefused
}

// HasStatus reports whether err is a response with one of the given statuses.
func HasStatus(err error, statuses ...int) bool {
	failure, ok := errors.AsType[*StatusError](err)
	return ok && slices.Contains(statuses, failure.Status)
}

func statusError(response *http.Response) *StatusError {
	failure := &StatusError{Status: response.StatusCode}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // The status alone will do.
	if m, err := jsonrpc.Parse(body); err == nil && m.Error != nil {
		failure.refusal, failure.excerpt = m.Error, m.Error.Error()
	} else if mediaType(response) != "text/html" {
		failure.excerpt = text.Cut(text.Line(string(body)), 200)
	}
	return failure
}

// exchange makes one HTTP request. It returns only a successful response, whose body the caller closes.
func exchange(ctx context.Context, client *http.Client, method, address string, header http.Header, m *jsonrpc.Message) (*http.Response, error) {
	var body io.Reader
	if m != nil {
		body = bytes.NewReader(m.Bytes())
		header.Set("Content-Type", "application/json")
	}
	// Without a connection nothing can have been sent, whatever the error is called.
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, jsonrpc.Undelivered(withoutURL(err))
	}
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		if err = withoutURL(err); !connected.Load() || errors.Is(err, fault.NeedsAuth) {
			err = jsonrpc.Undelivered(err)
		}
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, statusError(response)
	}
	return response, nil
}

// withoutURL drops the address from an error of net/http, since it may hold a key.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

func mediaType(response *http.Response) string {
	kind, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

func notMCP(response *http.Response) error {
	return fmt.Errorf("%w: the answer is %q and not MCP; is the URL right?", mcp.ErrRefused, mediaType(response))
}

func readBody(response *http.Response) (rawjson.Value, error) {
	body, err := jsonrpc.ReadBody(response.Body, response.ContentLength)
	return withoutBOM(body), err
}
