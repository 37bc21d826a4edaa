package patchbay

import (
	"context"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/mailbox"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/upstream"
)

// pollEvery is how often a watched host looks at its files. Many of them do not exist, nor do their
// folders, so the system's file watching could not cover them.
const pollEvery = 500 * time.Millisecond

// Watch reports changes until ctx ends or the host is closed, and then closes the channel.
// A slow reader holds up nothing and misses nothing: like events that it has not taken yet are merged.
func (h *Host) Watch(ctx context.Context) <-chan Event {
	ctx, stop := context.WithCancel(ctx)
	events, pending := make(chan Event), mailbox.New[Event]()
	h.watchers.Store(pending, nil)
	go pending.Deliver(ctx, events)
	go func() {
		defer h.watchers.Delete(pending)
		defer stop()
		defer context.AfterFunc(h.life, stop)()
		for mcp.Pause(ctx, pollEvery) == nil {
			_, _ = h.current() // The next request reports a failure.
		}
	}()
	return events
}

func (h *Host) announce(event Event) {
	for pending := range h.watchers.Range {
		pending.(*mailbox.Box[Event]).Put(event)
	}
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
