package gateway

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/mcpserver"
)

// A subscription is one client's. The host's ends when its server's entry changes, so it is made anew then.
type subscription struct {
	resource
	knownAs string // the client's URI for it
	life    context.Context
	release atomic.Pointer[context.CancelFunc] // ends the host's
}

func (g *gateway) subscribe(ctx context.Context, uri string) error {
	r, err := g.locate(ctx, uri)
	if err != nil {
		return onTheWire(err)
	}
	s := &subscription{resource: r, knownAs: uri, life: ctx}
	g.subscriptions.Store(s, nil) // First, since a server may report a change as it agrees.
	if err := g.place(s); err != nil {
		g.subscriptions.Delete(s)
		return onTheWire(err)
	}
	context.AfterFunc(ctx, func() { g.subscriptions.Delete(s) })
	return nil
}

// place lets go of the last subscription only once it has the next, so a server that is unchanged hears of neither.
func (g *gateway) place(s *subscription) error {
	ctx, release := context.WithCancel(s.life)
	if err := g.host.Subscribe(ctx, s.server, s.uri); err != nil {
		release()
		return err
	}
	if last := s.release.Swap(&release); last != nil {
		(*last)()
	}
	return nil
}

func (g *gateway) renewSubscriptions() {
	for s := range g.subscriptions.Range {
		go func() { _ = g.place(s.(*subscription)) }() // A failure shows in the server's status.
	}
}

// updates returns what to tell clients of a change to a resource, which may be a part of one that they subscribed to.
func (g *gateway) updates(changed resource) map[mcpserver.Change]bool {
	updates := map[mcpserver.Change]bool{}
	for key := range g.subscriptions.Range {
		s := key.(*subscription)
		part, within := strings.CutPrefix(changed.uri, s.uri)
		if within && s.server == changed.server && (part == "" || strings.HasSuffix(s.uri, "/") || strings.ContainsAny(part[:1], "/#?")) {
			updates[mcpserver.Change{Method: mcp.ResourceUpdated, URI: s.knownAs, Part: part}] = true
		}
	}
	return updates
}
