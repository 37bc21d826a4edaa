package mcp

import (
	"context"
	"math/rand/v2"
	"time"
)

// Pause waits for d, or returns why ctx ended first.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Backoff is the wait after a number of failures in a row: first, doubled for each up to 32 times as much.
// It varies by a tenth either way, so that clients which lost a server together do not return together.
func Backoff(first time.Duration, failures int) time.Duration {
	return time.Duration(float64(first<<min(failures, 5)) * (0.9 + rand.Float64()/5))
}
