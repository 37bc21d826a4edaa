package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
)

// maxResumes is how many tries in a row to pick up a cut stream may bring nothing.
const maxResumes = 5

// streamPatience is how long a session's first call waits for the optional stream, whose headers some servers hold back.
const streamPatience = 500 * time.Millisecond

var (
	errSessionExpired = errors.New("the server no longer knows the session")
	errCut            = errors.New("the connection was cut before the answer came")
)

// HTTP is the streamable HTTP transport of both eras: a POST for each message.
type HTTP struct {
	URL    string
	Client *http.Client

	conn       *jsonrpc.Conn
	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup
	settled    chan struct{} // closed by settle, once the optional stream is open or not worth waiting for
	settle     func()

	mu      sync.Mutex
	session string
	version string // of a legacy session, once it is agreed
}

// Open contacts nothing: the first message does.
func (h *HTTP) Open(_ context.Context, conn *jsonrpc.Conn) error {
	h.conn = conn
	h.life, h.end = context.WithCancel(context.Background())
	h.settled = make(chan struct{})
	h.settle = sync.OnceFunc(func() { close(h.settled) })
	return nil
}

func (h *HTTP) header(accept string) http.Header {
	header := http.Header{"Accept": {accept}}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.session != "" {
		header[mcp.HeaderSession] = []string{h.session}
	}
	if h.version != "" {
		header[mcp.HeaderVersion] = []string{h.version}
	}
	return header
}

func (h *HTTP) isLegacy() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.version != ""
}

// Send posts a message and, for a request, reads on until its answer has been passed to the connection.
func (h *HTTP) Send(ctx context.Context, m *jsonrpc.Message) error {
	if m.Method == jsonrpc.Cancelled && !h.isLegacy() {
		return nil // In the modern era, closing the request's stream has said it.
	}
	if m.IsRequest() && !strings.HasSuffix(m.Method, "/list") && h.isLegacy() {
		// The TypeScript SDK sends its questions on the optional stream, and drops them while that is not open.
		h.awaitStream(ctx, streamPatience)
	}
	// The exchange has a context of its own so that it can outlast the caller's by the moment that it
	// takes to read the stream's end, without which the connection could not be used again.
	exchanging, abort := context.WithCancel(h.life)
	defer context.AfterFunc(ctx, abort)()
	response, err := h.post(exchanging, m) //nolint:bodyclose // discard closes it
	if err != nil {
		abort()
		return err
	}
	defer discard(response, abort)
	if m.Method == mcp.Initialized {
		h.mu.Lock()
		h.version = m.Headers[mcp.HeaderVersion]
		h.mu.Unlock()
		h.background.Go(h.listen)
	}
	switch {
	case !m.IsRequest() || response.StatusCode == http.StatusAccepted:
		return nil
	case mediaType(response) == eventStreamType:
		return h.follow(ctx, exchanging, response, m)
	}
	return h.receive(ctx, response, m)
}

// awaitStream waits until the server has answered the first request for the optional stream.
func (h *HTTP) awaitStream(ctx context.Context, patience time.Duration) {
	select {
	case <-h.settled:
	case <-ctx.Done():
	case <-time.After(patience):
		h.settle()
	}
}

func discard(response *http.Response, abort context.CancelFunc) {
	finish := func() {
		timer := time.AfterFunc(lastGasp, abort)
		_, _ = io.Copy(io.Discard, response.Body)
		timer.Stop()
		_ = response.Body.Close()
		abort()
	}
	if response.ContentLength < 0 {
		go finish()
	} else {
		finish()
	}
}

func (h *HTTP) post(ctx context.Context, m *jsonrpc.Message) (*http.Response, error) {
	header := h.header("application/json, " + eventStreamType)
	for name, value := range m.Headers {
		header[name] = []string{value}
	}
	response, err := exchange(ctx, h.Client, http.MethodPost, h.URL, header, m)
	if err != nil {
		if header[mcp.HeaderSession] != nil && m.Method != "ping" && h.hasExpired(ctx, err) {
			return nil, jsonrpc.Undelivered(errSessionExpired)
		}
		return nil, err
	}
	if m.Method == mcp.Initialize {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.session = response.Header.Get(mcp.HeaderSession)
	}
	return response, nil
}

// hasExpired tells whether a refusal was about the session and not about the message. The specification
// says 404, but the SDKs' examples say 400, and a tool's own failure can surface as either; so ask again
// with a message that has no effect.
func (h *HTTP) hasExpired(ctx context.Context, refusal error) bool {
	if !HasStatus(refusal, http.StatusNotFound, http.StatusBadRequest) {
		return false
	}
	response, err := h.post(ctx, &jsonrpc.Message{ID: []byte(`"session-check"`), Method: "ping"})
	if err == nil {
		_ = response.Body.Close()
	}
	return HasStatus(err, http.StatusNotFound, http.StatusBadRequest)
}

// receive takes an answer that came as plain JSON.
func (h *HTTP) receive(ctx context.Context, response *http.Response, request *jsonrpc.Message) error {
	body, err := readBody(response)
	if err != nil {
		return err
	}
	answered := false
	err = jsonrpc.ParseEach(body, func(m *jsonrpc.Message) {
		answered = claims(request, m) || answered
		h.conn.Receive(ctx, m)
	})
	if isGarbled(err) {
		return err
	} else if !answered {
		return notMCP(response)
	}
	return nil
}

// claims reports whether m answers the request on whose exchange it came. An error with no id does, and gets the id.
func claims(request, m *jsonrpc.Message) bool {
	if m.Method == "" && m.ID == nil {
		m.ID = request.ID
	}
	return m.Answers(request)
}

// follow reads a request's event stream up to the answer, and picks it up again if it is cut and has ids.
func (h *HTTP) follow(ctx, exchanging context.Context, response *http.Response, request *jsonrpc.Message) error {
	isAnswer := func(m *jsonrpc.Message) bool { return claims(request, m) }
	var stream eventStream
	stream.attach(response.Body)
	err := stream.deliver(ctx, h.conn, isAnswer)
	for failures := 0; err != nil && !isGarbled(err); failures++ {
		before := stream.lastID
		if before == "" || request.Headers[mcp.HeaderVersion] == mcp.Modern || failures == maxResumes ||
			HasStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed) {
			return errCut
		}
		if err := mcp.Pause(exchanging, stream.delay(failures)); err != nil {
			return err
		}
		if _, err = h.reopen(ctx, exchanging, &stream, isAnswer); stream.lastID != before {
			failures = -1
		}
	}
	return err
}

func (s *eventStream) delay(failures int) time.Duration {
	if s.retry > 0 && failures == 0 {
		return s.retry
	}
	return max(s.retry, mcp.Backoff(500*time.Millisecond, failures))
}

// reopen reads a stream by GET, from its last event if it had any.
func (h *HTTP) reopen(ctx, exchanging context.Context, stream *eventStream, last func(*jsonrpc.Message) bool) (opened bool, err error) {
	header := h.header(eventStreamType)
	if stream.lastID != "" {
		header.Set("Last-Event-ID", stream.lastID)
	}
	response, err := exchange(exchanging, h.Client, http.MethodGet, h.URL, header, nil)
	h.settle()
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if mediaType(response) != eventStreamType {
		return false, notMCP(response)
	}
	stream.attach(response.Body)
	return true, stream.deliver(ctx, h.conn, last)
}

// listen holds a legacy session's optional stream open. Calls carry on without it, so trouble with it
// matters only if a stream that once worked shows the server or the session to be gone.
func (h *HTTP) listen() {
	var stream eventStream
	for failures, worked := 0, false; failures < maxResumes; failures++ {
		opened, err := h.reopen(h.life, h.life, &stream, nil)
		switch {
		case opened:
			failures, worked = 0, true
		case worked && (errors.Is(err, jsonrpc.ErrUndelivered) || h.hasExpired(h.life, err)):
			h.conn.Fail(fmt.Errorf("the connection was lost: %s", err.Error()))
			return
		case !worked && !IsPassing(err):
			return
		}
		if mcp.Pause(h.life, stream.delay(failures)) != nil {
			return
		}
	}
}

// Close ends all streams and tells the server that the session is over.
func (h *HTTP) Close() {
	if h.isLegacy() { // A request for the optional stream that was cut on its way could arrive after the session's end.
		h.awaitStream(h.life, farewell)
	}
	h.end()
	h.background.Wait()
	if header := h.header("application/json"); header[mcp.HeaderSession] != nil {
		brief, stop := context.WithTimeout(context.Background(), 2*farewell)
		defer stop()
		if response, err := exchange(brief, h.Client, http.MethodDelete, h.URL, header, nil); err == nil {
			_ = response.Body.Close()
		}
	}
	h.Client.CloseIdleConnections()
}
