package gateway

import (
	"context"
	"hash/maphash"
	"strconv"
	"time"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/mcpserver"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

const (
	// Claude Code reads 20 pages, and no message above 16 MiB.
	pageBytes = 4 << 20
	// settling gathers the events of servers that start together into one look at the lists.
	settling = 20 * time.Millisecond
)

func (g *gateway) page(ctx context.Context, kind mcp.Kind, r *mcpserver.Request) (rawjson.Value, error) {
	cursor := r.Text("cursor")
	items, err := g.list(ctx, kind, cursor != "")
	if err != nil {
		return nil, err
	}
	from, err := strconv.Atoi("0" + cursor)
	if err != nil || from > len(items) {
		return nil, mcpserver.InvalidParams("the cursor is not one of this list")
	}
	if from == 0 {
		g.mu.Lock()
		g.served[kind] = digest(items)
		g.mu.Unlock()
	}
	to := from
	for size := 0; to < len(items) && size < pageBytes; to++ {
		if size += len(items[to]); kind == mcp.Tools && r.Caller.Legacy {
			items[to] = inLegacyForm(items[to])
		}
	}
	page := rawjson.Object{{Key: kind.String(), Value: rawjson.Array(items[from:to])}}
	if to < len(items) {
		page = page.With("nextCursor", rawjson.Quote(strconv.Itoa(to)))
	}
	return page.Bytes(), nil
}

// inLegacyForm leaves out an output schema that is not an object's, for which a legacy client refuses the whole list.
func inLegacyForm(tool rawjson.Value) rawjson.Value {
	if schema := rawjson.Get(tool, "outputSchema"); schema != nil && rawjson.String(rawjson.Get(schema, "type")) != "object" {
		return rawjson.Open(tool).With("outputSchema", nil).Bytes()
	}
	return tool
}

var seed = maphash.MakeSeed()

func digest(items []rawjson.Value) uint64 {
	var hash maphash.Hash
	hash.SetSeed(seed)
	for _, item := range items {
		_, _ = hash.Write(item)
	}
	return hash.Sum64()
}

// A watcher tells one client of a list only when what it would be shown differs. Most events change
// nothing in the five tools, and each list_changed may cost a client its model's cached prompt.
type watcher struct {
	*gateway
	changes chan mcpserver.Change
	told    [mcp.Kinds]uint64
}

func (g *gateway) watch(ctx context.Context) <-chan mcpserver.Change {
	events := g.host.Watch(ctx)
	g.mu.Lock()
	w := &watcher{gateway: g, changes: make(chan mcpserver.Change), told: g.served}
	g.mu.Unlock()
	for kind := range mcp.Kinds {
		if w.told[kind] == 0 { // Never sent, so only what happens from now on is news.
			w.told[kind] = w.look(ctx, kind)
		}
	}
	go w.run(ctx, events)
	return w.changes
}

func (w *watcher) run(ctx context.Context, events <-chan patchbay.Event) {
	defer close(w.changes)
	// A list may have changed between being sent and being watched.
	for settled := time.After(settling); ; {
		select {
		case <-settled:
			settled = nil
			w.compare(ctx)
		case event, open := <-events:
			switch {
			case !open:
				return
			case event.Kind == patchbay.EventResource:
				for change := range w.updates(resource{event.Server, event.URI}) {
					w.tell(ctx, change)
				}
				continue
			case event.Kind == patchbay.EventConfig:
				go w.learn()
				go w.renewSubscriptions()
			}
			if settled == nil {
				settled = time.After(settling)
			}
		}
	}
}

func (w *watcher) look(ctx context.Context, kind mcp.Kind) uint64 {
	items, _ := w.list(ctx, kind, true) // A server that may no longer run has nothing to list.
	return digest(items)
}

func (w *watcher) compare(ctx context.Context) {
	last := ""
	for kind := range mcp.Kinds {
		now := w.look(ctx, kind)
		if now != w.told[kind] && kind.Changed() != last { // Resources and templates share a notification.
			last = kind.Changed()
			w.tell(ctx, mcpserver.Change{Method: last})
		}
		w.told[kind] = now
	}
}

func (w *watcher) tell(ctx context.Context, change mcpserver.Change) {
	select {
	case w.changes <- change:
	case <-ctx.Done():
	}
}
