// Package fault gives every failure a kind, a cause and a hint.
//
// The kind is set where the failure happens, so nothing further up decides by an error's wording.
package fault

import (
	"errors"
	"fmt"
)

// Kind says what sort of thing went wrong. It is an error itself, so that errors.Is(err, kind) works.
type Kind string

// The kinds, in the order of their exit codes.
const (
	Failure     Kind = "failure"     // anything not below
	Usage       Kind = "usage"       // an unknown flag, server or tool, or bad arguments
	Unreachable Kind = "unreachable" // the server cannot be reached, crashed or timed out
	NeedsAuth   Kind = "needs-auth"  // the user has to log in
	NotAllowed  Kind = "not-allowed" // approval, trust, policy or a permission rule stands in the way
)

func (k Kind) Error() string { return string(k) }

// Error is a failure that a person can act on.
type Error struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"` // what happened
	Hint    string `json:"hint"`    // what to type; may be empty
	Server  string `json:"-"`       // the server that it is about, if any
	cause   error
}

// New formats an error of the given kind. A %w verb records the cause, whose hint carries over.
func New(kind Kind, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	e := &Error{Kind: kind, Message: cause.Error(), cause: cause}
	if inner, ok := errors.AsType[*Error](cause); ok {
		e.Hint, e.Server = inner.Hint, inner.Server
	}
	return e
}

// From describes any error, with the kind and hint of the outermost Error in its chain.
func From(err error) *Error {
	if inner, ok := errors.AsType[*Error](err); ok {
		return &Error{Kind: inner.Kind, Message: err.Error(), Hint: inner.Hint, Server: inner.Server, cause: err}
	}
	return &Error{Kind: Failure, Message: err.Error(), cause: err}
}

// WithHint returns a copy of e with the formatted hint.
func (e *Error) WithHint(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// Is reports whether target is e's kind.
func (e *Error) Is(target error) bool { return target == e.Kind }
