package mcp

import "context"

type readOnlyKey struct{}

// ReadOnly returns a context in which a host runs only tools that the running server marks read-only.
func ReadOnly(ctx context.Context) context.Context {
	return context.WithValue(ctx, readOnlyKey{}, true)
}

// IsReadOnly reports whether ctx comes from [ReadOnly].
func IsReadOnly(ctx context.Context) bool { return ctx.Value(readOnlyKey{}) != nil }
