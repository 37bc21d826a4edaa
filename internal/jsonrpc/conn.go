package jsonrpc

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Cancelled is the notification by which either side withdraws a request.
const Cancelled = "notifications/cancelled"

// cancelPatience bounds the wait to tell a peer of a cancellation, which holds up Ctrl-C.
const cancelPatience = time.Second

// maxWaiting bounds the goroutines that a burst of requests leaves behind.
const maxWaiting = 32

// ErrUndelivered marks a failure after which the peer has certainly not acted on the message.
// After any other, it may have.
var ErrUndelivered = errors.New("not delivered")

type undelivered struct{ error }

func (u undelivered) Unwrap() []error { return []error{u.error, ErrUndelivered} }

// Undelivered marks err with ErrUndelivered and keeps its wording.
func Undelivered(err error) error { return undelivered{err} }

var errWithdrawn = errors.New("the request was cancelled")

// A Handler takes what the peer sends of its own accord. Each request has a goroutine and a context that
// ends if the peer cancels it. Notifications come in order and hold up the transport; what is returned
// for them is ignored. An error that answers no request comes as a notification with no method.
type Handler func(ctx context.Context, m *Message) (rawjson.Value, error)

// A Sender puts a message on a transport. It is called from many goroutines at once.
type Sender func(ctx context.Context, m *Message) error

// Conn matches responses to requests, in both directions, over any transport.
type Conn struct {
	send     Sender
	handle   Handler
	handlers sync.WaitGroup
	work     chan func()
	waiting  atomic.Int32 // goroutines, for work
	done     chan struct{}

	mu       sync.Mutex
	lastID   int64
	outgoing map[int64]chan *Message
	incoming map[string]context.CancelCauseFunc
	err      error
}

// NewConn returns a connection that writes with send. Its transport feeds it with Receive and ends it with Fail.
func NewConn(send Sender, handle Handler) *Conn {
	return &Conn{
		send: send, handle: handle, work: make(chan func()), done: make(chan struct{}),
		outgoing: map[int64]chan *Message{}, incoming: map[string]context.CancelCauseFunc{},
	}
}

// Call gives request an id, sends it and waits for the answer. If ctx ends first, the peer is told.
func (c *Conn) Call(ctx context.Context, request *Message) (rawjson.Value, error) {
	result, err := c.CallQuietly(ctx, request)
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) && !errors.Is(err, ErrUndelivered) {
		params := rawjson.Object{{Key: "requestId", Value: request.ID}, {Key: "reason", Value: rawjson.Quote(err.Error())}}
		patient, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelPatience)
		defer stop()
		_ = c.Notify(patient, &Message{Method: Cancelled, Params: params.Bytes()}) // Only a courtesy.
	}
	return result, err
}

// CallQuietly is Call for a request that must not be cancelled, such as a handshake: it just stops waiting.
func (c *Conn) CallQuietly(ctx context.Context, request *Message) (rawjson.Value, error) {
	if ctx.Err() != nil {
		return nil, Undelivered(context.Cause(ctx))
	}
	answer := make(chan *Message, 1)
	c.mu.Lock()
	if c.err != nil {
		defer c.mu.Unlock()
		return nil, Undelivered(c.err)
	}
	c.lastID++
	id := c.lastID
	c.outgoing[id] = answer
	c.mu.Unlock()

	request.ID = strconv.AppendInt(nil, id, 10)
	err := c.send(ctx, request)
	if err == nil {
		select {
		case response := <-answer:
			return c.outcome(response)
		case <-ctx.Done():
		}
	}
	c.claim(id)
	if ctx.Err() != nil && !errors.Is(err, ErrUndelivered) {
		err = context.Cause(ctx)
	}
	return nil, err
}

func (c *Conn) outcome(response *Message) (rawjson.Value, error) {
	switch {
	case response == nil:
		return nil, c.Err()
	case response.Error != nil:
		return nil, response.Error
	case response.Result == nil:
		return nil, &Error{Code: CodeInternal, Message: "the response has neither a result nor an error"}
	}
	return response.Result, nil
}

func (c *Conn) claim(id int64) chan *Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.outgoing[id]
	delete(c.outgoing, id)
	return answer
}

// Notify sends a message that has no answer.
func (c *Conn) Notify(ctx context.Context, m *Message) error {
	if err := c.Err(); err != nil {
		return Undelivered(err)
	}
	return c.send(ctx, m)
}

// Answers reports whether m is the response to a request that a Conn sent.
func (m *Message) Answers(request *Message) bool {
	return m.Method == "" && ownID(m.ID) == ownID(request.ID)
}

// ownID reads back one of our ids, which some peers return in quotes. Any other gives 0.
func ownID(id rawjson.Value) int64 {
	if len(id) > 2 && id[0] == '"' {
		id = id[1 : len(id)-1]
	}
	n, _ := strconv.ParseInt(string(id), 10, 64)
	return n
}

// Receive takes one message from the transport. A handler's context and its response's derive from ctx.
func (c *Conn) Receive(ctx context.Context, m *Message) {
	switch {
	case m.IsRequest():
		// Admitted before Receive returns, so that a cancellation right behind it finds it.
		if run := c.admit(ctx, m); run != nil {
			c.dispatch(func() {
				run(func(response *Message) { _ = c.send(ctx, response) }) // The reader notices a broken transport.
			})
		}
	case m.Method == Cancelled:
		c.mu.Lock()
		defer c.mu.Unlock()
		if cancel := c.incoming[string(rawjson.Get(m.Params, "requestId"))]; cancel != nil {
			cancel(errWithdrawn)
		}
	case m.ID == nil:
		_, _ = c.handle(ctx, m)
	default:
		if answer := c.claim(ownID(m.ID)); answer != nil {
			answer <- m
		}
	}
}

// dispatch runs work at once, in a goroutine that has run some before if one is waiting. A new
// goroutine would spend an eighth of a relayed call on growing its stack.
func (c *Conn) dispatch(work func()) {
	select {
	case c.work <- work:
	default:
		go c.toil(work)
	}
}

func (c *Conn) toil(work func()) {
	for work != nil {
		work()
		if work = nil; c.waiting.Add(1) <= maxWaiting {
			select {
			case work = <-c.work:
			case <-c.done:
			}
		}
		c.waiting.Add(-1)
	}
}

// Serve handles a request in the calling goroutine and returns the response, or nil if it was cancelled.
func (c *Conn) Serve(ctx context.Context, request *Message) (response *Message) {
	if run := c.admit(ctx, request); run != nil {
		run(func(m *Message) { response = m })
	}
	return response
}

func (c *Conn) admit(ctx context.Context, request *Message) func(respond func(*Message)) {
	id := string(request.ID)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return nil
	}
	ctx, cancel := context.WithCancelCause(ctx)
	c.incoming[id] = cancel
	c.handlers.Add(1)
	return func(respond func(*Message)) {
		defer c.handlers.Done()
		result, err := c.handle(ctx, request)
		c.mu.Lock()
		delete(c.incoming, id)
		c.mu.Unlock()
		wanted := ctx.Err() == nil
		if cancel(nil); wanted {
			respond(Response(request.ID, result, err))
		}
	}
}

// Fail ends the connection: waiting calls return err, and handlers' contexts end. The first error counts.
func (c *Conn) Fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return
	}
	c.err = err
	close(c.done) // First, since a call that is woken below asks Err why.
	for _, answer := range c.outgoing {
		close(answer)
	}
	clear(c.outgoing)
	for _, cancel := range c.incoming {
		cancel(err)
	}
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Err returns why the connection ended, or nil.
func (c *Conn) Err() error {
	select {
	case <-c.done:
		return c.err
	default:
		return nil
	}
}

// Wait returns when every request received so far has been answered. Call it once no more can arrive.
func (c *Conn) Wait() { c.handlers.Wait() }
