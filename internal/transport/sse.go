package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/httpclient"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
)

// SSE is the HTTP+SSE transport of revision 2024-11-05: one stream brings everything, and names where to post.
type SSE struct {
	URL    string
	Client *http.Client

	endpoint string
	life     context.Context
	end      context.CancelFunc
}

// Open opens the stream and waits for its endpoint event.
func (s *SSE) Open(ctx context.Context, conn *jsonrpc.Conn) error {
	s.life, s.end = context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, s.end)()
	response, err := exchange(s.life, s.Client, http.MethodGet, s.URL, http.Header{"Accept": {eventStreamType}}, nil) //nolint:bodyclose // The reader closes it.
	if err != nil {
		s.Close()
		return err
	}
	var stream eventStream
	if s.endpoint, err = findEndpoint(&stream, response, s.URL); err != nil {
		_ = response.Body.Close()
		s.Close()
		return err
	}
	go func() {
		defer response.Body.Close()
		conn.Fail(fmt.Errorf("the connection was lost: %w", stream.deliver(s.life, conn, nil)))
	}()
	return nil
}

func findEndpoint(stream *eventStream, response *http.Response, configured string) (string, error) {
	if mediaType(response) != eventStreamType {
		return "", notMCP(response)
	}
	for stream.attach(response.Body); ; {
		e, err := stream.next()
		if err != nil {
			return "", fmt.Errorf("the event stream named no endpoint: %w", err)
		}
		if e.name != "endpoint" {
			continue
		}
		endpoint, err := response.Request.URL.Parse(strings.TrimSpace(string(e.data)))
		origin, _ := url.Parse(configured) // It has just been fetched.
		if err != nil || !httpclient.SameOrigin(origin, endpoint) {
			return "", errors.New("the event stream names an endpoint on another origin, where calls and credentials must not go")
		}
		return endpoint.String(), nil
	}
}

// Send posts a message. Its answer comes on the stream.
func (s *SSE) Send(ctx context.Context, m *jsonrpc.Message) error {
	exchanging, abort := context.WithCancel(s.life)
	defer abort()
	defer context.AfterFunc(ctx, abort)()
	response, err := exchange(exchanging, s.Client, http.MethodPost, s.endpoint, http.Header{}, m)
	if HasStatus(err, http.StatusNotFound) {
		return jsonrpc.Undelivered(errSessionExpired)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // So that the connection can be used again.
	return nil
}

// Close ends the stream, and with it the session.
func (s *SSE) Close() {
	s.end()
	s.Client.CloseIdleConnections()
}
