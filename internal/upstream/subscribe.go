package upstream

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/patchbay-mcp/patchbay/internal/mcp"
)

// subscriptions makes one subscription at the server for each resource, however many want it.
type subscriptions struct {
	held atomic.Int64 // keeps the server from being stopped as idle

	mu    sync.Mutex // held across requests to the server, so that subscribing and ending keep their order
	byURI map[string]*subscription
}

type subscription struct {
	holders int
	client  *mcp.Client // where it is in force
	end     func()
}

// Subscribe has watchers told of changes to a resource, across reconnections, until ctx ends.
func (u *Upstream) Subscribe(ctx context.Context, uri string, elicits bool) error {
	s := &u.subscriptions
	err := u.onLink(ctx, opening{elicits, firstRetries}, func(l *link) error {
		ctx, stop := u.spec.limitStart(ctx)
		defer stop()
		return s.add(ctx, l.client, uri)
	})
	if err == nil {
		context.AfterFunc(ctx, func() { s.remove(uri) })
	}
	return u.named(err)
}

func (s *subscriptions) add(ctx context.Context, client *mcp.Client, uri string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byURI[uri] == nil {
		end, err := client.Subscribe(ctx, uri)
		if err != nil {
			return err
		}
		if s.byURI == nil {
			s.byURI = map[string]*subscription{}
		}
		s.byURI[uri] = &subscription{client: client, end: end}
	}
	s.byURI[uri].holders++
	s.held.Add(1)
	return nil
}

func (s *subscriptions) remove(uri string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held.Add(-1)
	sub := s.byURI[uri]
	if sub.holders--; sub.holders == 0 {
		sub.end()
		delete(s.byURI, uri)
	}
}

// renew carries the subscriptions over to a new connection.
func (s *subscriptions) renew(ctx context.Context, client *mcp.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for uri, sub := range s.byURI {
		if sub.client == client {
			continue
		}
		if end, err := client.Subscribe(ctx, uri); err == nil {
			sub.client, sub.end = client, end
		}
	}
}
