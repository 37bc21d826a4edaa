package daemon

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A line is either end of one connection to the socket. It has JSON-RPC's requests and cancellation, in frames:
// the sizes of a message's id, method, error and payload, and then those four. So a payload is neither parsed
// nor copied on its way, and the tools of all servers together are not held to the limit on one server's message.
// Builds stop each other's daemons, so this much must stay the same between them.
type line struct {
	*jsonrpc.Conn
	socket  net.Conn
	writing chan struct{} // held while a frame is written
}

const frameParts, sizeBytes = 4, 4

func newLine(socket net.Conn, handle jsonrpc.Handler) *line {
	l := &line{socket: socket, writing: make(chan struct{}, 1)}
	l.Conn = jsonrpc.NewConn(l.send, handle)
	return l
}

// send gives up when ctx ends, even on a reader that has stalled, and never leaves half a frame.
func (l *line) send(ctx context.Context, m *jsonrpc.Message) error {
	select {
	case l.writing <- struct{}{}:
	default:
		select {
		case l.writing <- struct{}{}:
		case <-l.Done():
			return jsonrpc.Undelivered(l.Err())
		case <-ctx.Done():
			return jsonrpc.Undelivered(context.Cause(ctx))
		}
	}
	go func() {
		defer func() { <-l.writing }()
		pieces := frame(m)
		if _, err := pieces.WriteTo(l.socket); err != nil {
			l.Fail(err)
		}
	}()
	return nil
}

func frame(m *jsonrpc.Message) net.Buffers {
	var sizes, refusal []byte
	if m.Error != nil {
		refusal = rawjson.Encode(m.Error)
	}
	payload := m.Params
	if m.Method == "" {
		payload = m.Result
	}
	parts := [frameParts][]byte{m.ID, []byte(m.Method), refusal, payload}
	for _, part := range parts {
		sizes = binary.BigEndian.AppendUint32(sizes, uint32(len(part)))
	}
	return append(net.Buffers{sizes}, parts[:]...)
}

func readFrame(from io.Reader) (*jsonrpc.Message, error) {
	var sizes [frameParts * sizeBytes]byte
	if _, err := io.ReadFull(from, sizes[:]); err != nil {
		return nil, err
	}
	var parts [frameParts][]byte
	for i := range parts {
		parts[i] = make([]byte, binary.BigEndian.Uint32(sizes[i*sizeBytes:]))
		if _, err := io.ReadFull(from, parts[i]); err != nil {
			return nil, err
		}
	}
	id, method, refusal, payload := parts[0], parts[1], parts[2], parts[3]
	m := &jsonrpc.Message{Method: string(method), Params: payload, Result: payload}
	if len(id) > 0 {
		m.ID = id
	}
	if len(refusal) > 0 {
		return m, rawjson.Decode(refusal, &m.Error)
	}
	return m, nil
}

// read feeds the connection until the other end has gone, which cancels whatever it had asked for.
func (l *line) read() {
	for from := bufio.NewReader(l.socket); l.Err() == nil; {
		if m, err := readFrame(from); err != nil {
			l.Fail(err)
		} else {
			l.Receive(context.Background(), m)
		}
	}
}

// close lets a frame that is under way finish, if it does so soon.
func (l *line) close() {
	l.Fail(net.ErrClosed)
	select {
	case l.writing <- struct{}{}:
		defer func() { <-l.writing }()
	case <-time.After(time.Second):
	}
	_ = l.socket.Close()
}
