package mcpserver

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// farewell is how long requests may take once the input has ended. A script that pipes some in wants
// their answers, and a client that was killed must not keep the server alive.
const farewell = 5 * time.Second

// ServeStdio serves one client, of either era, until its input or ctx ends.
func (s *Server) ServeStdio(ctx context.Context, from io.Reader, to io.Writer) error {
	serving, stop := context.WithCancel(ctx)
	defer stop()
	life, hangUp := context.WithCancel(serving)
	defer hangUp()
	writer := jsonrpc.NewLineWriter(to)
	c := &session{server: s, life: life, subscribed: map[string]context.CancelFunc{}}
	startPushing := sync.OnceFunc(func() { go c.push(s.changes(life), c.notifier(life)) })
	c.conn = jsonrpc.NewConn(writer.Send, func(ctx context.Context, m *jsonrpc.Message) (rawjson.Value, error) {
		if !m.IsRequest() {
			if m.Method == mcp.Initialized {
				startPushing()
			}
			return nil, nil
		}
		in := newIncoming(m, c.notifier(ctx))
		if s.isOwnGreeting(in) {
			return nil, errOwnServer
		}
		if !in.isModern() {
			return c.answer(ctx, in)
		}
		if err := in.checkModern(); err != nil {
			return nil, err
		}
		if in.Method == mcp.Listen {
			return s.answerModern(ctx, life, in)
		}
		return s.answerModern(ctx, serving, in)
	})

	ended := make(chan error, 1)
	go func() { // Nothing can interrupt a read of standard input, so nothing waits for one.
		// Handlers end by conn.Fail, so each request is spared the lock of a parent context.
		err := receive(context.WithoutCancel(ctx), c.conn, writer, from)
		hangUp()
		defer time.AfterFunc(farewell, stop).Stop()
		c.conn.Wait()
		writer.Close(serving)
		ended <- err
	}()
	defer c.conn.Fail(io.EOF)
	select {
	case err := <-ended:
		return err
	case <-serving.Done():
		writer.Close(serving)
		return nil
	}
}

var errOwnServer = &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "patchbay does not run as one of its own servers"}

// isOwnGreeting reports whether the client that started this server is the same program. A wrapper that
// clears the environment leaves no other sign, and each copy would start the next without end.
func (s *Server) isOwnGreeting(in *incoming) bool {
	var client rawjson.Value
	switch in.Method {
	case mcp.Initialize:
		client = in.Params.Get("clientInfo")
	case mcp.Discover:
		client = in.meta.Get(mcp.MetaClientInfo)
	}
	return client != nil && rawjson.String(rawjson.Get(client, "name")) == s.Name
}

func receive(ctx context.Context, conn *jsonrpc.Conn, writer *jsonrpc.LineWriter, from io.Reader) error {
	for lines := jsonrpc.NewLineReader(from); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			_ = writer.Send(ctx, unreadable(err))
			return err
		}
		err = jsonrpc.ParseEach(line, func(m *jsonrpc.Message) { conn.Receive(ctx, m) })
		if err != nil && len(bytes.TrimSpace(line)) > 0 {
			_ = writer.Send(ctx, unreadable(err))
		}
	}
}

// unreadable answers what could not be taken as a message.
func unreadable(err error) *jsonrpc.Message {
	refusal := &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: err.Error()}
	if errors.Is(err, jsonrpc.ErrMalformed) {
		refusal.Code = jsonrpc.CodeParse
	}
	return &jsonrpc.Message{Error: refusal}
}
