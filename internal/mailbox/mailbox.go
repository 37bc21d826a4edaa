// Package mailbox passes cues from senders who must never wait to a reader who may be slow.
package mailbox

import (
	"context"
	"slices"
	"sync"
)

// Box holds the values that have not been delivered yet, each once.
type Box[T comparable] struct {
	wake chan struct{}

	mu      sync.Mutex
	pending []T
}

// New returns an empty box.
func New[T comparable]() *Box[T] { return &Box[T]{wake: make(chan struct{}, 1)} }

// Put adds a value unless an equal one is waiting.
func (b *Box[T]) Put(value T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.pending, value) {
		b.pending = append(b.pending, value)
	}
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// Deliver sends the values in order until ctx ends, and then closes the channel.
func (b *Box[T]) Deliver(ctx context.Context, to chan<- T) {
	defer close(to)
	for {
		select {
		case <-b.wake:
		case <-ctx.Done():
			return
		}
		b.mu.Lock()
		batch := b.pending
		b.pending = nil
		b.mu.Unlock()
		for _, value := range batch {
			select {
			case to <- value:
			case <-ctx.Done():
				return
			}
		}
	}
}
