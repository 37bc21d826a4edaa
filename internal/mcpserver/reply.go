package mcpserver

import (
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
)

const (
	// writePatience ends a stream whose client has stopped reading it.
	writePatience = time.Minute
	// reportPatience is how long such a client may hold up a server, which other clients share.
	reportPatience = time.Second
)

// A reply is one HTTP response. It is plain JSON, unless something has to go ahead of the answer,
// which makes it a stream of events.
type reply struct {
	mu        sync.Mutex
	w         http.ResponseWriter
	streaming bool
	closed    bool // what comes late is dropped, since w may then not be used

	late atomic.Int32 // reports that the client has yet to take
}

func (r *reply) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
}

func (r *reply) stream(pieces ...[]byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.streamLocked(pieces...)
}

func (r *reply) streamLocked(pieces ...[]byte) error {
	if r.closed {
		return jsonrpc.Undelivered(io.ErrClosedPipe)
	}
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-store")
		r.w.Header().Set("X-Accel-Buffering", "no")
	}
	control := http.NewResponseController(r.w)
	_ = control.SetWriteDeadline(time.Now().Add(writePatience))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	for _, piece := range pieces {
		_, _ = r.w.Write(piece) // Flush reports it.
	}
	return control.Flush()
}

func eventOf(m *jsonrpc.Message) [][]byte {
	head, payload := m.Split([]byte("event: message\ndata: "))
	return [][]byte{head, payload, []byte("}\n\n")}
}

func (r *reply) event(m *jsonrpc.Message) error { return r.stream(eventOf(m)...) }

func (r *reply) notify(m *jsonrpc.Message) {
	if m.Method == mcp.Progressed || m.Method == mcp.Logged {
		r.report(m)
	} else {
		_ = r.event(m)
	}
}

// report runs in a server's reader. A client that is behind misses reports until it has caught up.
func (r *reply) report(m *jsonrpc.Message) {
	if r.late.Load() > 0 {
		return
	}
	taken := make(chan struct{})
	go func() {
		defer close(taken)
		_ = r.event(m)
	}()
	select {
	case <-taken:
	case <-time.After(reportPatience):
		r.late.Add(1)
		go func() {
			<-taken
			r.late.Add(-1)
		}()
	}
}

func (r *reply) comment() { _ = r.stream([]byte(":\n\n")) }

// finish sends the last message. The status counts only if nothing went before it.
func (r *reply) finish(status int, m *jsonrpc.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() { r.closed = true }()
	if r.streaming {
		_ = r.streamLocked(eventOf(m)...)
		return
	}
	head, payload := m.Split(make([]byte, 0, 64))
	header := r.w.Header()
	header["Content-Type"] = jsonType
	header["Content-Length"] = []string{strconv.Itoa(len(head) + len(payload) + 1)}
	r.w.WriteHeader(status)
	_, _ = r.w.Write(head)
	_, _ = r.w.Write(payload)
	_, _ = io.WriteString(r.w, "}")
}

var jsonType = []string{"application/json"}

// accept answers messages that need no response.
func (r *reply) accept() {
	r.close()
	r.w.WriteHeader(http.StatusAccepted)
}

func (r *reply) refuse(status int, why string) {
	r.finish(status, &jsonrpc.Message{Error: &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: why}})
}
