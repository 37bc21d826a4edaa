package upstream

import (
	"context"
	"net/http"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/oauth"
	"github.com/patchbay-mcp/patchbay/internal/transport"
)

const (
	// A first connection is retried after 0.25, 0.5 and 1 s, since someone is waiting for it.
	firstRetries, firstDelay = 3, 250 * time.Millisecond
	// A dropped one is sought after 1, 2, 4, 8 and 16 s.
	reconnects, reconnectDelay = 5, time.Second
)

// An opening says how to go about a connection.
type opening struct {
	elicits bool // someone could answer the server's questions
	retries int  // after passing errors of a remote server
}

// An attempt is shared by all who need the server while it starts, and goes on if they stop waiting.
type attempt struct {
	done chan struct{}
	link *link
	err  error
}

func (a *attempt) wait(ctx context.Context) error {
	select {
	case <-a.done:
		return a.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (u *Upstream) attemptLocked(how opening) *attempt {
	if u.attempt != nil {
		return u.attempt
	}
	a, previous := &attempt{done: make(chan struct{})}, u.ending
	u.elicits = u.elicits || how.elicits || u.pool.Shared
	how.elicits = u.elicits
	started := u.spawnLocked(func() {
		if previous != nil && u.spec.Launch.Type == config.Stdio {
			<-previous // The old process may hold a port or a lock.
		}
		u.finish(a, how)
	})
	if !started {
		a.err = u.explain(errStopped)
		close(a.done)
		return a
	}
	u.attempt = a
	u.setStatusLocked(Connecting, nil)
	return a
}

func (u *Upstream) finish(a *attempt, how opening) {
	defer close(a.done)
	client, err := u.connect(how.elicits)
	for retry := 0; retry < how.retries && u.spec.Launch.Type != config.Stdio && transport.IsPassing(err); retry++ {
		if mcp.Pause(u.life, mcp.Backoff(firstDelay, retry)) == nil {
			client, err = u.connect(how.elicits)
		}
	}
	if err != nil {
		if u.life.Err() != nil {
			err = errStopped
		}
		a.err = u.explain(err)
		u.log.note("could not connect: %s", err)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.attempt = nil; err != nil {
		u.setStatusLocked(Failed, a.err)
		return
	}
	a.link = u.adoptLocked(client)
	u.spawnLocked(func() { u.subscriptions.renew(u.life, client) })
	u.refreshSoonLocked(mcp.Tools) // In case they changed while they were being listed.
}

// connect makes the handshake and lists the tools, since rules for a call rest on the tool's current definition.
func (u *Upstream) connect(elicits bool) (*mcp.Client, error) {
	ctx, stop := u.spec.limitStart(u.life)
	defer stop()
	u.log.begin()
	client, err := u.handshake(ctx, elicits)
	if err == nil {
		if _, err = u.fetch(ctx, client, mcp.Tools); err != nil {
			client.Close()
		}
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return client, err
}

func (u *Upstream) handshake(ctx context.Context, elicits bool) (*mcp.Client, error) {
	launch := u.spec.Launch
	options := mcp.Options{Protocol: u.Info().Protocol, Root: u.spec.Root, Elicits: elicits, Notified: u.notified}
	if launch.Type == config.Stdio {
		options.NewTransport = func() mcp.Transport {
			u.log.forgetTail()
			return &transport.Stdio{Launch: launch, Log: u.log}
		}
		return mcp.Connect(ctx, options)
	}
	web, err := oauth.NewClient(u.spec.Store, u.spec.Account, launch, u.refused, u.secrets.add)
	if err != nil {
		return nil, err
	}
	if launch.Type != config.HTTP {
		return connectOver(ctx, launch.Type, launch.URL, web, options)
	}
	client, err := connectOver(ctx, config.HTTP, launch.URL, web, options)
	if transport.HasStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed) {
		if client, older := connectOver(ctx, config.SSE, launch.URL, web, options); older == nil || unauthorized(older) {
			return client, older
		}
	}
	return client, err
}

func connectOver(ctx context.Context, kind config.Type, url string, web *http.Client, options mcp.Options) (*mcp.Client, error) {
	options.NewTransport = func() mcp.Transport {
		switch kind {
		case config.SSE:
			return &transport.SSE{URL: url, Client: web}
		case config.WebSocket:
			return &transport.WebSocket{URL: url, Client: web}
		}
		return &transport.HTTP{URL: url, Client: web}
	}
	if options.HTTP = kind == config.HTTP; !options.HTTP && options.Protocol == "" {
		options.Protocol = mcp.NewestLegacy // Both transports are older than the modern era.
	}
	return mcp.Connect(ctx, options)
}

func (u *Upstream) reconnect() {
	u.mu.Lock()
	dropped := u.ending
	u.mu.Unlock()
	for failures := range reconnects {
		if mcp.Pause(u.life, mcp.Backoff(reconnectDelay, failures)) != nil {
			return
		}
		u.mu.Lock()
		if u.ending != dropped { // A call has connected in the meantime.
			u.mu.Unlock()
			return
		}
		a := u.attemptLocked(opening{})
		u.mu.Unlock()
		if err := a.wait(u.life); err == nil || unauthorized(err) {
			return
		}
	}
}
