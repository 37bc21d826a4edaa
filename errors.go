package patchbay

import "github.com/patchbay-mcp/patchbay/internal/fault"

// Error is a failure with a Kind, a Message that says what happened and a Hint that says what to type.
type Error = fault.Error

// Kind sorts errors. Test for one with errors.Is.
type Kind = fault.Kind

// The kinds of error.
const (
	ErrFailure     = fault.Failure     // anything not below, such as a JSON-RPC error from a server
	ErrUsage       = fault.Usage       // an unknown server or tool, or bad arguments
	ErrUnreachable = fault.Unreachable // the server cannot be reached, crashed or timed out
	ErrNeedsAuth   = fault.NeedsAuth   // the user has to log in
	ErrNotAllowed  = fault.NotAllowed  // approval, trust, policy or a permission rule stands in the way
)
