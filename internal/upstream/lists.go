package upstream

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

const (
	// A list is reason enough not to start its server for this long.
	restingAge = 24 * time.Hour
	// A running server's tools are listed again in the background after this long.
	runningAge = 5 * time.Minute
	// refreshPause keeps a server that reports a change whenever it is asked from being asked without rest.
	refreshPause = 100 * time.Millisecond
)

// List is what a server listed. It never changes, and is replaced only when the server lists something else.
type List struct {
	Items []mcp.Item
	// Mirrored says that calls repeat arguments in headers, so that x-mcp-header counts.
	Mirrored bool
}

// known is what has been learnt of a server, in this run or an earlier one.
type known struct {
	info  mcp.Info
	lists [mcp.Kinds]knownList
}

type knownList struct {
	list       *List
	at         time.Time
	changes    int // list_changed notices received
	seen       int // of them, before it was fetched
	refreshing bool
}

func (k *knownList) stale() bool { return k.seen != k.changes }

// Info returns what the server said of itself when it was last seen, or the zero value.
func (u *Upstream) Info() mcp.Info {
	u.loaded.Do(u.loadCache)
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.known.info
}

// Known returns the last list of a kind, or nil, and whether List would return the same without asking the server.
func (u *Upstream) Known(kind mcp.Kind) (list *List, current bool) {
	u.loaded.Do(u.loadCache)
	u.mu.Lock()
	defer u.mu.Unlock()
	k := &u.known.lists[kind]
	switch {
	case k.list == nil || k.stale():
		return k.list, false
	case u.link == nil:
		return k.list, time.Since(k.at) < restingAge
	case kind != mcp.Tools: // Few servers report changes to these, and asking a running one costs little.
		return k.list, !u.known.info.Offers(kind)
	case time.Since(k.at) > runningAge:
		k.at = time.Now()
		k.changes++
		u.refreshSoonLocked(kind)
	}
	return k.list, true
}

// List returns a current list, for which it asks the server only if it must.
func (u *Upstream) List(ctx context.Context, kind mcp.Kind, elicits bool) (*List, error) {
	if list, current := u.Known(kind); current {
		return list, nil
	}
	return u.Refresh(ctx, kind, elicits)
}

// Refresh asks the server for a list whatever is known of it.
func (u *Upstream) Refresh(ctx context.Context, kind mcp.Kind, elicits bool) (*List, error) {
	return u.relist(ctx, kind, opening{elicits, firstRetries})
}

// Check is Refresh of the tools with a single try to reach the server.
func (u *Upstream) Check(ctx context.Context, elicits bool) (*List, error) {
	return u.relist(ctx, mcp.Tools, opening{elicits: elicits})
}

func (u *Upstream) relist(ctx context.Context, kind mcp.Kind, how opening) (list *List, err error) {
	asked := time.Now()
	err = u.onLink(ctx, how, func(l *link) error {
		ctx, stop := u.spec.limitStart(ctx)
		defer stop()
		select {
		case u.fetching[kind] <- struct{}{}:
			defer func() { <-u.fetching[kind] }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		u.mu.Lock()
		k := u.known.lists[kind]
		u.mu.Unlock()
		if list = k.list; list == nil || k.stale() || k.at.Before(asked) { // Else it came while this waited.
			list, err = u.fetch(ctx, l.client, kind)
		}
		return err
	})
	return list, u.named(err)
}

func (u *Upstream) fetch(ctx context.Context, client *mcp.Client, kind mcp.Kind) (*List, error) {
	u.loaded.Do(u.loadCache)
	u.mu.Lock()
	changes := u.known.lists[kind].changes
	u.mu.Unlock()
	items, err := client.List(ctx, kind)
	if err != nil {
		return nil, err
	}

	u.mu.Lock()
	k, old := &u.known.lists[kind], u.known
	u.known.info, k.at, k.seen = client.Info, time.Now(), changes
	fresh := &List{Items: items, Mirrored: u.spec.mirrors(client.Info)}
	changed := k.list == nil || k.list.Mirrored != fresh.Mirrored || !slices.EqualFunc(k.list.Items, items, sameItem)
	if changed {
		k.list = fresh
	}
	changed = u.known.fillUnoffered() || changed || !sameInfo(old.info, client.Info)
	if changed {
		u.announceLocked(Change{Method: kind.Changed()})
	}
	if changed || time.Since(u.saved) > time.Hour {
		u.saved = time.Now()
		u.spawnLocked(u.saveCache)
	}
	list := k.list
	u.mu.Unlock()
	return list, nil
}

// fillUnoffered records empty lists for what the server does not have, so that nobody starts it to find that out.
func (k *known) fillUnoffered() (changed bool) {
	for kind := range mcp.Kinds {
		if known := &k.lists[kind]; !k.info.Offers(kind) {
			if known.at, known.seen = time.Now(), known.changes; known.list == nil || len(known.list.Items) > 0 {
				known.list, changed = &List{}, true
			}
		}
	}
	return changed
}

func sameItem(a, b mcp.Item) bool { return bytes.Equal(a.JSON, b.JSON) }

func sameInfo(a, b mcp.Info) bool {
	return a.Protocol == b.Protocol && a.Instructions == b.Instructions && bytes.Equal(a.Capabilities, b.Capabilities)
}

func (u *Upstream) notified(method string, params rawjson.Value) {
	if method == mcp.Logged {
		u.log.message(params)
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for kind := range mcp.Kinds {
		if method == kind.Changed() {
			u.known.lists[kind].changes++
			u.refreshSoonLocked(kind)
		}
	}
	if method == mcp.ResourceUpdated {
		u.announceLocked(Change{Method: method, URI: rawjson.String(rawjson.Get(params, "uri"))})
	}
}

// refreshSoonLocked fetches a stale list in the background, and so tells watchers if it really has changed.
func (u *Upstream) refreshSoonLocked(kind mcp.Kind) {
	k := &u.known.lists[kind]
	if !k.stale() || k.refreshing || u.link == nil {
		return
	}
	k.refreshing = u.spawnLocked(func() {
		_, err := u.relist(u.life, kind, opening{})
		_ = mcp.Pause(u.life, refreshPause)
		u.mu.Lock()
		defer u.mu.Unlock()
		if k.refreshing = false; err == nil {
			u.refreshSoonLocked(kind)
		}
	})
}
