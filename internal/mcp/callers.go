package mcp

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Caller takes what a server sends about one request. Any field may be nil.
type Caller struct {
	Progress func(params rawjson.Value)
	Log      func(params rawjson.Value)
	Elicit   func(ctx context.Context, params rawjson.Value) (rawjson.Value, error)

	Legacy bool // it is of the era in which structured content has to be an object
}

// Dismissed answers a question that nobody saw.
var Dismissed = rawjson.Value(`{"action":"cancel"}`)

// A waiting caller has a request under way.
type waiting struct {
	Caller
	token int64
	done  context.Context
}

type (
	waitingKey struct{}
	inputKey   struct{}
)

// InputKey returns, within an Elicit callback, the key that a modern server gave its question. Otherwise it is "".
func InputKey(ctx context.Context) string {
	key, _ := ctx.Value(inputKey{}).(string)
	return key
}

// callers routes a server's messages to the requests that they are about.
type callers struct {
	mu        sync.Mutex
	lastToken int64
	waiting   []*waiting // oldest first
}

func (c *callers) enter(ctx context.Context, caller Caller) (context.Context, *waiting) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastToken++
	w := &waiting{Caller: caller, token: c.lastToken, done: ctx}
	c.waiting = append(c.waiting, w)
	return context.WithValue(ctx, waitingKey{}, w), w
}

func (c *callers) leave(w *waiting) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.Index(c.waiting, w); i >= 0 {
		c.waiting = slices.Delete(c.waiting, i, i+1)
	}
}

func (c *callers) newest(fits func(*waiting) bool) *waiting {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range slices.Backward(c.waiting) {
		if fits(w) {
			return w
		}
	}
	return nil
}

// concerned finds whom a message without a token is for. Over HTTP it came on its request's own stream.
// Elsewhere the legacy protocol does not say, and a server most likely speaks of what it was just asked.
func (c *callers) concerned(ctx context.Context) *waiting {
	if w, ok := ctx.Value(waitingKey{}).(*waiting); ok {
		return w
	}
	return c.newest(func(*waiting) bool { return true })
}

func (c *callers) progress(params rawjson.Value) {
	token, _ := strconv.ParseInt(string(rawjson.Get(params, MetaProgressToken)), 10, 64)
	if w := c.newest(func(w *waiting) bool { return w.token == token }); w != nil && w.Progress != nil {
		w.Progress(params)
	}
}

func (c *callers) log(ctx context.Context, params rawjson.Value) {
	if w := c.concerned(ctx); w != nil && w.Log != nil {
		w.Log(params)
	}
}

func (c *callers) elicit(ctx context.Context, params rawjson.Value) (rawjson.Value, error) {
	w := c.concerned(ctx)
	if w == nil || w.Elicit == nil {
		return Dismissed, nil
	}
	// The question ends when either side gives up, and carries the values of the caller's context.
	asking, stop := context.WithCancel(context.WithValue(w.done, inputKey{}, InputKey(ctx)))
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	answer, err := w.Elicit(asking, params)
	if err != nil {
		return nil, err
	}
	if rawjson.Kind(answer) != '{' || !rawjson.Valid(answer) {
		return nil, errBadAnswer
	}
	return withDefaults(answer, params), nil
}

// withDefaults gives the fields that an accepted form leaves out their defaults, which is a client's job (SEP-1034).
func withDefaults(answer, params rawjson.Value) rawjson.Value {
	if rawjson.String(rawjson.Get(answer, "action")) != "accept" {
		return answer
	}
	content := rawjson.Open(rawjson.Get(answer, "content"))
	given := len(content)
	for name, field := range rawjson.Members(rawjson.Get(params, "requestedSchema", "properties")) {
		if preset := rawjson.Get(field, "default"); preset != nil && rawjson.Kind(preset) != 'n' && content.Get(name) == nil {
			content = append(content, rawjson.Member{Key: name, Value: preset})
		}
	}
	if len(content) == given {
		return answer
	}
	return rawjson.Open(answer).With("content", content.Bytes()).Bytes()
}
