package jsonrpc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
)

const bufferSize = 64 << 10 // what a pipe holds

// spares hold the pieces of long lines, which would otherwise be half of what a relay allocates.
var spares = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// LineReader reads lines of any length up to MaxMessage.
type LineReader struct{ from *bufio.Reader }

// NewLineReader returns a reader of the lines of from.
func NewLineReader(from io.Reader) *LineReader {
	return &LineReader{bufio.NewReaderSize(from, bufferSize)}
}

// Next returns a line without its LF or CRLF. The caller may keep it. The last line needs no newline.
func (r *LineReader) Next() ([]byte, error) {
	var pieces [][]byte // Joined at the end, which copies less than a growing buffer.
	defer func() {
		for _, piece := range pieces {
			spares.Put((*[bufferSize]byte)(piece))
		}
	}()
	for size := 0; ; {
		piece, err := r.from.ReadSlice('\n')
		if size += len(piece); size > MaxMessage+len("\r\n") {
			return nil, ErrTooLarge
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			pieces = append(pieces, append(spares.Get().(*[bufferSize]byte)[:0], piece...))
			continue
		}
		if err != nil && (size == 0 || !errors.Is(err, io.EOF)) {
			return nil, err
		}
		line := bytes.Join(append(slices.Clip(pieces), piece), nil)
		return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")), nil
	}
}

// ReadBody reads all of an HTTP body, in one allocation if its length is known. An unknown length is negative.
func ReadBody(from io.Reader, length int64) ([]byte, error) {
	if length > MaxMessage {
		return nil, ErrTooLarge
	}
	if length >= 0 {
		body := make([]byte, length)
		_, err := io.ReadFull(from, body)
		return body, err
	}
	body, err := io.ReadAll(io.LimitReader(from, MaxMessage+1))
	if len(body) > MaxMessage {
		return nil, ErrTooLarge
	}
	return body, err
}

// LineWriter writes one message a line from a goroutine of its own. So a sender can give up on a peer
// that has stopped reading without leaving half a line, and messages sent together share a system call.
type LineWriter struct {
	queue   chan *Message
	closing chan struct{}
	once    sync.Once
	done    chan struct{}
	err     error // set before done is closed
}

// NewLineWriter starts a writer, which runs until Close or until a write fails.
func NewLineWriter(to io.Writer) *LineWriter {
	w := &LineWriter{queue: make(chan *Message, 64), closing: make(chan struct{}), done: make(chan struct{})}
	go func() {
		w.err = w.drain(bufio.NewWriterSize(to, 16<<10))
		close(w.done)
	}()
	return w
}

func (w *LineWriter) drain(to *bufio.Writer) error {
	for {
		var m *Message
		select {
		case m = <-w.queue:
		case <-w.closing:
			if len(w.queue) == 0 {
				return io.ErrClosedPipe
			}
			continue
		}
		head, payload := m.Split(to.AvailableBuffer())
		_, _ = to.Write(head) // A bufio.Writer keeps its first error.
		_, _ = to.Write(payload)
		_, err := to.WriteString("}\n")
		if len(w.queue) == 0 {
			runtime.Gosched() // Senders that are ready to run can then share this write.
		}
		if err == nil && len(w.queue) == 0 {
			err = to.Flush()
		}
		if err != nil {
			return err
		}
	}
}

// Send queues m, and waits only while the queue is full. If it fails, none of m was written.
func (w *LineWriter) Send(ctx context.Context, m *Message) error {
	select {
	case <-w.done:
		return Undelivered(w.err)
	default:
	}
	select {
	case w.queue <- m:
		return nil
	default:
	}
	select {
	case w.queue <- m:
		return nil
	case <-w.done:
		return Undelivered(w.err)
	case <-ctx.Done():
		return Undelivered(context.Cause(ctx))
	}
}

// Close ends the writer once the queue is written, and waits for that as long as ctx lasts.
func (w *LineWriter) Close(ctx context.Context) {
	w.once.Do(func() { close(w.closing) })
	select {
	case <-w.done:
	case <-ctx.Done():
	}
}
