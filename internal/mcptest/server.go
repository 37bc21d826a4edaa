// Package mcptest is an MCP server of the legacy era for tests, with the faults that real servers have.
package mcptest

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Config says what a server offers and how it misbehaves.
type Config struct {
	Generated    int    // tools beyond the built-in ones
	ToolsFile    string // a JSON array that is listed in place of all other tools; each returns its arguments
	Instructions string
	Page         int    // tools on a page; zero for all
	RepeatCursor bool   // the last page points to itself
	OnlyTools    bool   // no resources or prompts
	Probe        string // what server/discover does: "ignore", "exit", "null"; otherwise it is an unknown method
	Journal      string // a file that gets a line for each start, call and cancellation
}

// Server is the state that one process holds.
type Server struct {
	Config
	count     atomic.Int64
	cancelled tally

	mu    sync.Mutex
	added []rawjson.Value
}

// A session is one client's connection.
type session struct {
	*Server
	conn         *jsonrpc.Conn
	send         jsonrpc.Sender
	capabilities atomic.Pointer[rawjson.Value]
}

// Connect returns a connection that answers through send. The transport feeds it with Receive.
func (s *Server) Connect(send jsonrpc.Sender) *jsonrpc.Conn {
	c := &session{Server: s, send: send}
	c.conn = jsonrpc.NewConn(send, c.handle)
	return c.conn
}

func (s *Server) record(format string, args ...any) {
	if s.Journal == "" {
		return
	}
	file, err := os.OpenFile(s.Journal, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	fmt.Fprintf(file, format+"\n", args...)
}

func (c *session) handle(ctx context.Context, m *jsonrpc.Message) (rawjson.Value, error) {
	switch m.Method {
	case mcp.Discover:
		return c.probed(ctx)
	case mcp.Initialize:
		return c.initialize(m.Params), nil
	case "ping", "resources/unsubscribe":
		return rawjson.Value(`{}`), nil
	case "tools/list":
		return c.listTools(rawjson.String(rawjson.Get(m.Params, "cursor")))
	case mcp.CallTool:
		return c.call(ctx, m.Params)
	}
	if !c.OnlyTools {
		return c.handleContent(ctx, m)
	}
	return nil, errNoMethod
}

var errNoMethod = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "Method not found"}

func (c *session) probed(ctx context.Context) (rawjson.Value, error) {
	c.record("probe")
	switch c.Probe {
	case "exit":
		os.Exit(1)
	case "null":
		_ = c.send(ctx, &jsonrpc.Message{Error: errNoMethod})
		<-ctx.Done()
	case "ignore":
		<-ctx.Done()
	}
	return nil, errNoMethod
}

func (c *session) initialize(params rawjson.Value) rawjson.Value {
	offered := rawjson.Get(params, "capabilities")
	c.capabilities.Store(&offered)
	capabilities := `{"tools":{},"prompts":{},"resources":{"subscribe":true},"completions":{},"logging":{}}`
	if c.OnlyTools {
		capabilities = `{"tools":{}}`
	}
	return fmt.Appendf(nil, `{"protocolVersion":%s,"capabilities":%s,"serverInfo":{"name":"testserver","version":"1"},"instructions":%s}`,
		rawjson.Get(params, "protocolVersion"), capabilities, rawjson.Quote(c.Instructions))
}

func (s *Server) allTools() (tools []rawjson.Value, err error) {
	if s.ToolsFile != "" {
		data, err := os.ReadFile(s.ToolsFile)
		if err != nil {
			return nil, err
		}
		err = rawjson.Decode(data, &tools)
		return tools, err
	}
	for line := range strings.Lines(builtInTools) {
		tools = append(tools, rawjson.Value(strings.TrimSpace(line)))
	}
	for i := range s.Generated {
		tools = append(tools, fmt.Appendf(nil, `{"name":"tool_%d","description":"Generated tool number %d.","inputSchema":{"type":"object"}}`, i, i))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return append(tools, s.added...), nil
}

func (s *Server) listTools(cursor string) (rawjson.Value, error) {
	tools, err := s.allTools()
	if err != nil {
		return nil, err
	}
	from, _ := strconv.Atoi(cursor)
	to, next := len(tools), rawjson.Value(nil)
	if s.Page > 0 && from+s.Page < to {
		to = from + s.Page
		next = rawjson.Quote(strconv.Itoa(to))
	} else if s.RepeatCursor {
		next = rawjson.Quote(strconv.Itoa(from))
	}
	return rawjson.Object{{Key: "tools", Value: rawjson.Array(tools[from:to])}, {Key: "nextCursor", Value: next}}.Bytes(), nil
}

func (c *session) notify(ctx context.Context, method, format string, args ...any) {
	_ = c.conn.Notify(ctx, &jsonrpc.Message{Method: method, Params: fmt.Appendf(nil, format, args...)})
}
