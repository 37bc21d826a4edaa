package mcpserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// answerPatience is how long a request is held for a client that may never come back with an answer.
const answerPatience = 30 * time.Minute

// A heldRequest is one whose handler may ask questions. A modern client is not sent a question: it gets it as
// a result, and sends its request again with the answer. The handler waits meanwhile, so nothing runs twice.
type heldRequest struct {
	subject   string
	cancel    context.CancelFunc
	questions chan *question
	outcome   chan outcome

	asked  *question // while the client is away
	expiry *time.Timer

	mu        sync.Mutex
	round     *incoming      // nil while the client is away
	foreknown rawjson.Object // answers that came before their questions
}

type question struct {
	key    string
	params rawjson.Value
	answer chan rawjson.Value
}

type outcome struct {
	result rawjson.Value
	err    error
}

func (in *incoming) subject() string { return in.Method + " " + in.Text("name") + " " + in.Text("uri") }

// hold starts the handler so that it can outlive the request.
func (s *Server) hold(ctx, life context.Context, in *incoming, elicitation rawjson.Value) (rawjson.Value, error) {
	running, cancel := context.WithCancel(life)
	h := &heldRequest{subject: in.subject(), cancel: cancel, questions: make(chan *question), outcome: make(chan outcome, 1)}
	h.foreknown = rawjson.Open(in.Params.Get("inputResponses"))
	h.attend(in)
	request := in.Request
	request.Caller.Elicit = within(elicitation, h.ask)
	if in.Caller.Progress != nil {
		request.Caller.Progress = func(params rawjson.Value) { tell(h.present().Progress, params) }
	}
	if in.Caller.Log != nil {
		request.Caller.Log = func(params rawjson.Value) { tell(h.present().Log, params) }
	}
	go func() {
		defer cancel()
		result, err := s.Handle(running, &request)
		h.outcome <- outcome{result, err}
	}()
	return s.await(ctx, h)
}

func tell(callback func(rawjson.Value), params rawjson.Value) {
	if callback != nil {
		callback(params)
	}
}

func (h *heldRequest) attend(round *incoming) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.round = round
}

func (h *heldRequest) present() mcp.Caller {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.round == nil {
		return mcp.Caller{}
	}
	return h.round.Caller
}

func (h *heldRequest) ask(ctx context.Context, params rawjson.Value) (rawjson.Value, error) {
	// A question that a modern server asked keeps its key. Any other's cannot be guessed, and so not answered ahead.
	q := &question{key: cmp.Or(mcp.InputKey(ctx), rand.Text()), params: params, answer: make(chan rawjson.Value, 1)}
	h.mu.Lock()
	answer := h.foreknown.Get(q.key)
	h.foreknown = h.foreknown.With(q.key, nil)
	h.mu.Unlock()
	if isAnswer(answer) {
		return answer, nil
	}
	for {
		select {
		case h.questions <- q:
			select {
			case answer = <-q.answer:
			case <-ctx.Done():
			}
		case <-ctx.Done():
		}
		if ctx.Err() != nil || isAnswer(answer) { // Without an answer the question is put again.
			return answer, context.Cause(ctx)
		}
	}
}

func isAnswer(answer rawjson.Value) bool { return rawjson.Get(answer, "action") != nil }

// await ends one round, with the handler's outcome or with its next question.
func (s *Server) await(ctx context.Context, h *heldRequest) (rawjson.Value, error) {
	select {
	case done := <-h.outcome:
		h.attend(nil)
		return done.result, done.err
	case <-ctx.Done():
		h.attend(nil)
		h.cancel()
		return nil, context.Cause(ctx)
	case q := <-h.questions:
		h.attend(nil)
		state := rand.Text()
		h.asked, h.expiry = q, time.AfterFunc(answerPatience, func() {
			s.held.Delete(state)
			h.cancel()
		})
		s.held.Store(state, h)
		request := rawjson.Object{{Key: "method", Value: rawjson.Quote(mcp.Elicit)}, {Key: "params", Value: q.params}}
		return rawjson.Object{
			{Key: "resultType", Value: rawjson.Quote("input_required")},
			{Key: "inputRequests", Value: rawjson.Object{{Key: q.key, Value: request.Bytes()}}.Bytes()},
			{Key: "requestState", Value: rawjson.Quote(state)},
		}.Bytes(), nil
	}
}

var errUnknownState = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the requestState is unknown, used up or expired"}

// resume takes a request that comes again. A state is good once, and only for the request that it was given to.
func (s *Server) resume(ctx context.Context, in *incoming) (rawjson.Value, error) {
	state := in.Text("requestState")
	found, _ := s.held.Load(state)
	h, _ := found.(*heldRequest)
	if h == nil || h.subject != in.subject() || !s.held.CompareAndDelete(state, h) {
		return nil, errUnknownState
	}
	h.expiry.Stop()
	h.attend(in)
	h.asked.answer <- rawjson.Get(in.Params.Get("inputResponses"), h.asked.key)
	return s.await(ctx, h)
}
