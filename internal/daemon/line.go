package daemon

import (
	"context"
	"net"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
)

// A line is either end of one connection to the socket.
type line struct {
	*jsonrpc.Conn
	socket net.Conn
	writer *jsonrpc.LineWriter
}

func newLine(socket net.Conn, handle jsonrpc.Handler) *line {
	writer := jsonrpc.NewLineWriter(socket)
	return &line{jsonrpc.NewConn(writer.Send, handle), socket, writer}
}

// read feeds the connection until the other end has gone, which cancels whatever it had asked for.
func (l *line) read() {
	lines := jsonrpc.NewLineReader(l.socket)
	for l.Err() == nil {
		data, err := lines.Next()
		if err == nil {
			err = jsonrpc.ParseEach(data, func(m *jsonrpc.Message) { l.Receive(context.Background(), m) })
		}
		if err != nil {
			l.Fail(err)
		}
	}
}

func (l *line) close() {
	l.Fail(net.ErrClosed)
	brief, stop := context.WithTimeout(context.Background(), time.Second)
	defer stop()
	l.writer.Close(brief)
	_ = l.socket.Close()
}
