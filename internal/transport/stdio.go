// Package transport moves MCP messages, with a file for each way of doing so.
package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay/internal/child"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	// farewell is how long Close waits for last words, such as a cancellation, to reach a server.
	farewell = 250 * time.Millisecond
	// lastGasp is how long a process's exit and the end of its output may lie apart.
	lastGasp = time.Second
	// maxStray is how many characters are logged of a line that is not protocol.
	maxStray = 2000
)

// Stdio runs a server as a child process and speaks to it in lines.
type Stdio struct {
	Launch config.Launch
	Log    io.Writer // takes the server's stderr, and whatever on its stdout is not protocol

	process *child.Process
	writer  *jsonrpc.LineWriter
	conn    *jsonrpc.Conn
}

// Open starts the process.
func (s *Stdio) Open(_ context.Context, conn *jsonrpc.Conn) (err error) {
	if s.process, err = child.Start(s.Launch, s.Log); err != nil {
		return err
	}
	s.conn, s.writer = conn, jsonrpc.NewLineWriter(s.process.Stdin)
	go func() { conn.Fail(s.read()) }()
	go func() {
		<-s.process.Done()
		// A grandchild that left the process group could hold the pipe open for ever.
		_ = s.process.Stdout.SetReadDeadline(time.Now().Add(lastGasp))
	}()
	return nil
}

func (s *Stdio) read() error {
	receive := func(m *jsonrpc.Message) { s.conn.Receive(context.Background(), m) }
	for lines := jsonrpc.NewLineReader(s.process.Stdout); ; {
		line, err := lines.Next()
		if errors.Is(err, jsonrpc.ErrTooLarge) {
			return err
		} else if err != nil {
			return s.exit()
		}
		err = jsonrpc.ParseEach(withoutBOM(line), receive)
		if err != nil && len(line) > 0 {
			_, _ = fmt.Fprintf(s.Log, "[stdout] %s\n", text.Cut(string(line[:min(len(line), maxStray*utf8.UTFMax+1)]), maxStray))
		}
		// The broken message may be the answer that a caller is waiting for, and there is no telling which.
		if errors.Is(err, jsonrpc.ErrMalformed) {
			return err
		}
	}
}

func (s *Stdio) exit() error {
	select {
	case <-s.process.Done():
		return fmt.Errorf("the process ended (%s)", s.process.Exit())
	case <-time.After(lastGasp):
		return errors.New("the process closed its standard output")
	}
}

// Send queues a message for the server's stdin.
func (s *Stdio) Send(ctx context.Context, m *jsonrpc.Message) error {
	err := s.writer.Send(ctx, m)
	if err != nil && ctx.Err() == nil {
		// How the process ended says more than a broken pipe does.
		select {
		case <-s.conn.Done():
		case <-time.After(lastGasp):
			s.conn.Fail(errors.New("the process closed its standard input"))
		}
		return jsonrpc.Undelivered(s.conn.Err())
	}
	return err
}

// Close ends the server's whole process tree.
func (s *Stdio) Close() {
	brief, stop := context.WithTimeout(context.Background(), farewell)
	defer stop()
	s.writer.Close(brief)
	s.process.Stop()
}

// Process returns the running server.
func (s *Stdio) Process() *child.Process { return s.process }
