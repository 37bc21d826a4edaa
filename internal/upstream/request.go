package upstream

import (
	"context"
	"errors"
	"fmt"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/oauth"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Connect makes sure that the server is running, and returns the tools that it has now.
func (u *Upstream) Connect(ctx context.Context, elicits bool) (*List, error) {
	l, err := u.use(ctx, opening{elicits, firstRetries})
	if err != nil {
		return nil, u.named(err)
	}
	u.release(l)
	return u.List(ctx, mcp.Tools, elicits)
}

// Do sends a request, starting the server if need be. notice, which may be nil, is told if a tool is
// about to run on a server that has lost its state.
func (u *Upstream) Do(ctx context.Context, request mcp.Request, notice func(string)) (result rawjson.Value, err error) {
	elicits := request.Caller != nil && request.Caller.Elicit != nil
	err = u.onLink(ctx, opening{elicits, firstRetries}, func(l *link) error {
		if request.Method == mcp.CallTool {
			u.countCall(l, notice)
		}
		ctx, stop := u.spec.limitCall(ctx)
		defer stop()
		result, err = l.client.Do(ctx, request)
		return err
	})
	if errors.Is(err, errUncertain) && request.Method == mcp.CallTool {
		failure := fault.From(err)
		failure.Message = "the call's outcome is unknown, and it was not sent again: " + failure.Message
		err = failure
	}
	return result, u.named(err)
}

// errUncertain marks a failure after which the request may or may not have been carried out.
var errUncertain = errors.New("outcome unknown")

// onLink runs work on a connection. Only if nothing reached the server does it run again, on a new one.
func (u *Upstream) onLink(ctx context.Context, how opening, work func(*link) error) error {
	for first := true; ; first = false {
		l, err := u.use(ctx, how)
		if err != nil {
			return err
		}
		err = work(l)
		u.release(l)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if errors.Is(err, oauth.ErrNotRenewed) { // The session is sound, and a new one would meet the same trouble.
			return u.judge(err)
		}
		undelivered := errors.Is(err, jsonrpc.ErrUndelivered)
		if ended := l.client.Err(); ended != nil && !undelivered && !isAnswer(err) {
			err = ended // It says why, where a cut exchange only says that it was cancelled.
		} else if ended != nil && errors.Is(err, context.Canceled) {
			err = jsonrpc.Undelivered(ended)
		}
		if undelivered && !errors.Is(err, errTimedOut) || l.client.Err() != nil {
			u.drop(l, err)
		}
		if !undelivered || !first || unauthorized(err) || errors.Is(err, errTimedOut) {
			return u.judge(err)
		}
	}
}

// unauthorized reports whether the server turned down the credentials, which trying again would not change.
func unauthorized(err error) bool {
	return errors.Is(err, fault.NeedsAuth) || errors.Is(err, oauth.ErrHeaderRejected)
}

func isAnswer(err error) bool {
	_, answered := errors.AsType[*jsonrpc.Error](err)
	return answered
}

// judge gives a failed request its kind.
func (u *Upstream) judge(err error) error {
	if errors.Is(err, mcp.ErrClosed) {
		err = fmt.Errorf("%w, since its entry changed or patchbay is ending", errStopped)
	}
	switch refusal, answered := errors.AsType[*jsonrpc.Error](err); {
	case answered:
		failure := fault.New(fault.Failure, "%w", errors.Join(u.secrets.maskRefusal(*refusal), err))
		failure.Message = u.secrets.mask(err.Error())
		return failure
	case errors.Is(err, jsonrpc.ErrUndelivered):
		return u.explain(err)
	}
	return u.explain(uncertain{err})
}

type uncertain struct{ error }

func (u uncertain) Unwrap() []error { return []error{u.error, errUncertain} }

// explain turns a failure to reach the server into what a person needs: the cause with no secret in it,
// a local server's last words, and something to type.
func (u *Upstream) explain(cause error) *fault.Error {
	failure := fault.From(cause)
	if failure.Kind != fault.NeedsAuth {
		failure.Kind = fault.Unreachable
	}
	failure.Message = u.secrets.mask(failure.Message)
	if tail := u.log.tail(); tail != "" && !errors.Is(cause, errStopped) && !errors.Is(cause, errTimedOut) {
		failure.Message += "\n" + tail
	}
	if failure.Hint == "" && !errors.Is(cause, errStopped) {
		failure.Hint = "run: " + text.Command("doctor", u.spec.Name)
	}
	return failure
}

// named says which server a failure is about. A context's own error stays as it is.
func (u *Upstream) named(err error) error {
	if _, ours := errors.AsType[*fault.Error](err); !ours {
		return err
	}
	failure := fault.From(err)
	failure.Message, failure.Server = u.spec.Name+": "+failure.Message, u.spec.Name
	return failure
}

func (u *Upstream) countCall(l *link, notice func(string)) {
	u.mu.Lock()
	u.state.Calls++
	firstEver, lost := u.state.Calls == 1, u.lost
	l.called, u.lost = true, ""
	u.mu.Unlock()
	var remark string
	switch {
	case lost != "" && u.spec.Launch.Type == config.Stdio:
		remark = fmt.Sprintf("%s was started again because %s; any state it held is gone", u.spec.Name, lost)
	case lost != "":
		remark = fmt.Sprintf("%s was reconnected because %s; any state of its session is gone", u.spec.Name, lost)
	case firstEver && u.spec.Launch.Type == config.Stdio:
		remark = u.pool.introduce(u)
	}
	if remark != "" && notice != nil {
		notice(remark)
	}
}
