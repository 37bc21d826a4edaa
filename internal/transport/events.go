package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
)

// An eventStream reads server-sent events, as the HTML standard defines them.
// It outlives one connection, since its id and retry say how to make the next.
type eventStream struct {
	lastID string
	retry  time.Duration // zero until the server names one

	lines *jsonrpc.LineReader
}

type event struct {
	name string
	data []byte
}

func (s *eventStream) attach(body io.Reader) { s.lines = jsonrpc.NewLineReader(&lineFeeds{from: body}) }

// next returns the next event that has data. One that the end of the stream cuts short is dropped.
func (s *eventStream) next() (event, error) {
	var e event
	for id := s.lastID; ; {
		line, err := s.lines.Next()
		if err != nil {
			return event{}, err
		}
		if len(line) == 0 {
			if s.lastID = id; len(bytes.TrimSpace(e.data)) > 0 {
				return e, nil
			}
			e = event{}
		}
		field, value, _ := bytes.Cut(withoutBOM(line), []byte(":"))
		switch value = bytes.TrimPrefix(value, []byte(" ")); string(field) {
		case "event":
			e.name = string(value)
		case "data":
			if len(e.data)+len(value) > jsonrpc.MaxMessage {
				return event{}, jsonrpc.ErrTooLarge
			}
			if e.data != nil {
				value = append(append(e.data, '\n'), value...)
			}
			e.data = value
		case "id":
			if bytes.IndexByte(value, 0) < 0 {
				id = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				s.retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
}

// deliver passes messages to conn until one of them is the last, which returns nil, or the stream fails.
func (s *eventStream) deliver(ctx context.Context, conn *jsonrpc.Conn, last func(*jsonrpc.Message) bool) error {
	for finished := false; !finished; {
		e, err := s.next()
		if err != nil {
			return err
		}
		if e.name != "" && e.name != "message" {
			continue
		}
		err = jsonrpc.ParseEach(e.data, func(m *jsonrpc.Message) {
			finished = finished || last != nil && last(m)
			conn.Receive(ctx, m)
		})
		if errors.Is(err, jsonrpc.ErrMalformed) {
			return err
		}
	}
	return nil
}

// isGarbled reports whether a stream failed by what it held, so that opening it again would not help.
func isGarbled(err error) bool {
	return errors.Is(err, jsonrpc.ErrMalformed) || errors.Is(err, jsonrpc.ErrTooLarge)
}

func withoutBOM(line []byte) []byte { return bytes.TrimPrefix(line, []byte("\ufeff")) }

// lineFeeds turns CRLF and a lone CR into LF, without waiting to see what follows a CR.
type lineFeeds struct {
	from    io.Reader
	afterCR bool
}

func (l *lineFeeds) Read(into []byte) (int, error) {
	n, err := l.from.Read(into)
	if !l.afterCR && bytes.IndexByte(into[:n], '\r') < 0 {
		return n, err
	}
	kept := into[:0]
	for _, b := range into[:n] {
		if b == '\r' {
			kept = append(kept, '\n')
		} else if b != '\n' || !l.afterCR {
			kept = append(kept, b)
		}
		l.afterCR = b == '\r'
	}
	return len(kept), err
}
