package mcptest

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

const builtInTools = `{"name":"echo","description":"Return the text unchanged.","inputSchema":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]},"annotations":{"readOnlyHint":true}}
{"name":"args","description":"Return the arguments as they arrived.","inputSchema":{"type":"object","properties":{"s":{"type":"string"},"i":{"type":"integer"},"b":{"type":"boolean"},"a":{"type":"array","items":{"type":"string"}},"o":{"type":"object"}}}}
{"name":"result","description":"Return the given object as the whole result.","inputSchema":{"type":"object","properties":{"result":{"type":"object"}},"required":["result"]}}
{"name":"blob","description":"Return n bytes of text.","inputSchema":{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}}
{"name":"counter","description":"Count the calls made to this process.","inputSchema":{"type":"object"}}
{"name":"process","description":"Describe the process: pid, dir, capabilities, roots, or a variable.","inputSchema":{"type":"object","properties":{"what":{"type":"string"}},"required":["what"]}}
{"name":"fail","description":"Report a tool error.","inputSchema":{"type":"object"}}
{"name":"refuse","description":"Answer with a JSON-RPC error.","inputSchema":{"type":"object"}}
{"name":"crash","description":"Exit without answering.","inputSchema":{"type":"object"}}
{"name":"hang","description":"Report progress once, then wait to be cancelled.","inputSchema":{"type":"object"}}
{"name":"cancellations","description":"Wait until so many calls of hang were cancelled.","inputSchema":{"type":"object","properties":{"await":{"type":"integer"}},"required":["await"]}}
{"name":"progress","description":"Report progress and log a message.","inputSchema":{"type":"object"}}
{"name":"ask","description":"Elicit with the given params and return the answer.","inputSchema":{"type":"object","properties":{"params":{"type":"object"}}}}
{"name":"grow","description":"Add a tool and announce it, unless quiet.","inputSchema":{"type":"object","properties":{"name":{"type":"string"},"quiet":{"type":"boolean"}},"required":["name"]}}
{"name":"guarded","description":"Need a person's yes.","inputSchema":{"type":"object"},"_meta":{"anthropic/requiresUserInteraction":true}}`

// Text returns a tool's result that holds one text.
func Text(format string, args ...any) rawjson.Value {
	return fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, rawjson.Quote(fmt.Sprintf(format, args...)))
}

// TextOf returns the first text of a tool's result.
func TextOf(result rawjson.Value) string {
	for block := range rawjson.Elements(rawjson.Get(result, "content")) {
		return rawjson.String(rawjson.Get(block, "text"))
	}
	return ""
}

func (c *session) call(ctx context.Context, params rawjson.Value) (rawjson.Value, error) {
	name, arguments := rawjson.String(rawjson.Get(params, "name")), rawjson.Get(params, "arguments")
	c.record("call %s %.200s", name, arguments)
	progress := func(done int) {
		if token := rawjson.Get(params, "_meta", mcp.MetaProgressToken); token != nil {
			c.notify(ctx, mcp.Progressed, `{"progressToken":%s,"progress":%d,"total":2,"message":"step %[2]d"}`, token, done)
		}
	}
	switch name {
	case "echo":
		return Text("%s", rawjson.String(rawjson.Get(arguments, "text"))), nil
	case "result":
		return rawjson.Get(arguments, "result"), nil
	case "blob":
		var size int
		err := rawjson.Decode(rawjson.Get(arguments, "n"), &size)
		return Text("%s", strings.Repeat("0123456789", size/10+1)[:size]), err
	case "counter":
		return Text("count %d", c.count.Add(1)), nil
	case "process":
		return c.describe(ctx, rawjson.String(rawjson.Get(arguments, "what")))
	case "fail":
		return rawjson.Value(`{"isError":true,"content":[{"type":"text","text":"it did not work"}]}`), nil
	case "refuse":
		return nil, &jsonrpc.Error{Code: 4711, Message: "not today", Data: rawjson.Value(`{"n":9007199254740993}`)}
	case "crash":
		fmt.Fprintln(os.Stderr, "fatal: disk on fire")
		os.Exit(3)
	case "hang":
		progress(1)
		<-ctx.Done()
		c.record("cancelled")
		c.cancelled.add()
	case "cancellations":
		var want int
		err := rawjson.Decode(rawjson.Get(arguments, "await"), &want)
		return Text("%d", c.cancelled.await(ctx, want)), err
	case "progress":
		progress(1)
		c.notify(ctx, mcp.Logged, `{"level":"info","data":"half way"}`)
		progress(2)
		return Text("done"), nil
	case "ask":
		return c.ask(ctx, rawjson.Get(arguments, "params"))
	case "grow":
		return c.grow(ctx, arguments), nil
	}
	return Text("%s", arguments), nil
}

func (c *session) describe(ctx context.Context, what string) (rawjson.Value, error) {
	switch what {
	case "pid":
		return Text("%d", os.Getpid()), nil
	case "dir":
		dir, err := os.Getwd()
		return Text("%s", dir), err
	case "capabilities":
		return Text("%s", *c.capabilities.Load()), nil
	case "roots":
		roots, err := c.conn.Call(ctx, &jsonrpc.Message{Method: "roots/list"})
		return Text("%s", roots), err
	}
	return Text("%s", os.Getenv(what)), nil
}

func (c *session) ask(ctx context.Context, params rawjson.Value) (rawjson.Value, error) {
	if params == nil {
		params = rawjson.Value(`{"message":"Who is there?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}}`)
	}
	answer, err := c.conn.Call(ctx, &jsonrpc.Message{Method: mcp.Elicit, Params: params})
	return Text("%s", answer), err
}

func (c *session) grow(ctx context.Context, arguments rawjson.Value) rawjson.Value {
	c.mu.Lock()
	c.added = append(c.added, fmt.Appendf(nil, `{"name":%s,"inputSchema":{"type":"object"}}`, rawjson.Get(arguments, "name")))
	c.mu.Unlock()
	if !rawjson.True(rawjson.Get(arguments, "quiet")) {
		c.notify(ctx, mcp.ToolsChanged, `{}`)
	}
	return Text("grown")
}

// A tally is a count that can be waited for.
type tally struct {
	mu     sync.Mutex
	n      int
	raised chan struct{}
}

func (t *tally) add() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.n++; t.raised != nil {
		close(t.raised)
		t.raised = nil
	}
}

func (t *tally) await(ctx context.Context, want int) int {
	for {
		t.mu.Lock()
		if t.raised == nil {
			t.raised = make(chan struct{})
		}
		n, raised := t.n, t.raised
		t.mu.Unlock()
		if n >= want || ctx.Err() != nil {
			return n
		}
		select {
		case <-raised:
		case <-ctx.Done():
		}
	}
}
