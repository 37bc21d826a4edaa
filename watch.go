package patchbay

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/upstream"
)

// pollEvery is how often a watched host looks at its files. Many of them do not exist, nor do their
// folders, so the system's file watching could not cover them.
const pollEvery = 500 * time.Millisecond

// Watch reports changes until ctx ends or the host is closed, and then closes the channel.
// A slow reader holds up nothing and misses nothing: like events that it has not taken yet are merged.
func (h *Host) Watch(ctx context.Context) <-chan Event {
	events, w := make(chan Event), h.watchers.add()
	finish := func() {
		h.watchers.remove(w)
		close(events)
	}
	if !h.spawn(func() { defer finish(); h.relay(ctx, w, events) }) {
		finish()
	}
	return events
}

func (h *Host) relay(ctx context.Context, w *watcher, events chan<- Event) {
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	var next Event
	var out chan<- Event // nil while there is nothing to send
	for {
		if out == nil && h.watchers.take(w, &next) {
			out = events
		}
		select {
		case out <- next:
			out = nil
		case <-w.wake:
		case <-poll.C:
			_, _ = h.current() // The next request reports a failure.
		case <-ctx.Done():
			return
		case <-h.life.Done():
			return
		}
	}
}

type watchers struct {
	mu  sync.Mutex
	all []*watcher
}

type watcher struct {
	pending []Event
	wake    chan struct{}
}

func (ws *watchers) add() *watcher {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w := &watcher{wake: make(chan struct{}, 1)}
	ws.all = append(ws.all, w)
	return w
}

func (ws *watchers) remove(w *watcher) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.all = slices.DeleteFunc(ws.all, func(other *watcher) bool { return other == w })
}

func (ws *watchers) tell(event Event) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range ws.all {
		if !slices.Contains(w.pending, event) {
			w.pending = append(w.pending, event)
		}
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

func (ws *watchers) take(w *watcher, next *Event) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if len(w.pending) == 0 {
		return false
	}
	*next, w.pending = w.pending[0], w.pending[1:]
	return true
}

func eventOf(server string, change upstream.Change) Event {
	event := Event{Kind: EventStatus, Server: server, URI: change.URI}
	switch change.Method {
	case mcp.ToolsChanged:
		event.Kind = EventTools
	case mcp.PromptsChanged:
		event.Kind = EventPrompts
	case mcp.ResourcesChanged:
		event.Kind = EventResources
	case mcp.ResourceUpdated:
		event.Kind = EventResource
	}
	return event
}
