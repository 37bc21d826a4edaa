package patchbay

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func await(events <-chan Event, want Event) {
	for event := range events {
		if event == want {
			return
		}
	}
	panic("the events ended")
}

func TestUnapprovedServerNeverStarts(t *testing.T) {
	w := newWorld(t, map[string]entry{})
	w.write(filepath.Join(w.Dir, ".mcp.json"), rawjson.Encode(entry{"mcpServers": entry{"s": testServer()}}))
	host, ctx := w.open(), t.Context()
	_, err := host.Call(ctx, "s.echo", nil)
	w.fails(err, ErrNotAllowed, "approve s")
	_, err = host.Read(ctx, "s", "note://welcome")
	w.fails(err, ErrNotAllowed)
	_, err = host.Prompt(ctx, "s.greet", nil)
	w.fails(err, ErrNotAllowed)
	w.fails(host.Restart(ctx, "s"), ErrNotAllowed)
	listing, err := host.Check(ctx)
	w.must(err)
	w.equal(listing.Servers[0].Status, StatusPending)
	w.equal(w.tools(host, Filter{}).Unavailable[0].Status, StatusPending)
	w.equal(w.recorded("start"), 0)
}

func TestEditHoldsFromTheNextCallAndSparesNeighbours(t *testing.T) {
	servers := map[string]entry{"edited": testServer(), "kept": testServer(), "removed": testServer()}
	w := newWorld(t, servers)
	host := w.open()
	for name := range servers {
		w.call(host, name+".counter", "")
	}
	servers["edited"] = testServer("-tools=1")
	delete(servers, "removed")
	w.configure(servers)
	w.equal(w.call(host, "edited.counter", ""), "count 1")
	w.equal(w.call(host, "kept.counter", ""), "count 2")
	_, err := host.Call(t.Context(), "removed.counter", nil)
	w.fails(err, ErrUsage, "no server is named")
}

func TestWatchReportsFilesStatusAndResources(t *testing.T) {
	w := newWorld(t, map[string]entry{})
	host := w.open()
	events := host.Watch(t.Context())
	w.configure(map[string]entry{"s": testServer()})
	await(events, Event{Kind: EventConfig})
	w.must(host.Subscribe(t.Context(), "s", "note://welcome"))
	await(events, Event{Kind: EventResource, Server: "s", URI: "note://welcome"})

	w.must(host.Restart(t.Context(), "s"))
	await(events, Event{Kind: EventResource, Server: "s", URI: "note://welcome"}) // The subscription was renewed.
	w.equal(w.recorded("start"), 2)
}

func TestPoolSharesOnlyWhatAgrees(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer()})
	var notices []string
	w.Pool, w.Caller.Notice = NewPool(0), func(remark string) { notices = append(notices, remark) }
	base := w.Env
	count := func(env ...string) string {
		w.Env = slices.Concat(env, base)
		return w.call(w.open(), "s.counter", "")
	}
	w.equal(count("AWS_PROFILE=dev", "SHLVL=1"), "count 1")
	w.equal(count("OLDPWD=/elsewhere", "AWS_PROFILE=dev", "SHLVL=2"), "count 2")
	w.equal(len(notices), 0)
	w.equal(count("AWS_PROFILE=prod"), "count 1")
	w.equal(notices, []string{"s runs as a separate instance here, because the environment differs in AWS_PROFILE"})
	w.equal(len(w.Pool.Running()), 2)
}

func TestIdleServerStopsAndTheNextCallSaysSo(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer()})
	var notice string
	w.Pool, w.Caller.Notice = NewPool(200*time.Millisecond), func(remark string) { notice = remark }
	host := w.open()
	events := host.Watch(t.Context())
	for w.call(host, "s.counter", ""); len(w.Pool.Running()) > 0; {
		await(events, Event{Kind: EventStatus, Server: "s"})
	}
	w.equal(w.call(host, "s.counter", ""), "count 1")
	w.equal(strings.Contains(notice, "it had been idle"), true)
}

func TestCloseEndsCallsUnderWay(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer()})
	host := w.open()
	_, err := host.Call(WithCaller(t.Context(), Caller{Progress: func(Progress) { go host.Close() }}), "s.hang", nil)
	w.fails(err, ErrUnreachable, "outcome is unknown", "stopped")
	_, err = host.Call(t.Context(), "s.echo", nil)
	w.fails(err, ErrFailure, "closed")
}

func TestStragglerHoldsUpAListOnlyWhileOthersArrive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results, began := make(chan listed), time.Now()
		go func() {
			for _, after := range []time.Duration{20 * time.Second, 4 * time.Second} {
				time.Sleep(after)
				results <- listed{member: new(member)}
			}
		}()
		got, err := awaitLists(context.Background(), results, 3, false, began)
		if waited := time.Since(began); err != nil || len(got) != 2 || waited != 24*time.Second+stragglerPatience {
			t.Errorf("got %d lists after %s, %v", len(got), waited, err)
		}
	})
}

func TestResourcesAndPrompts(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer()})
	host, ctx := w.open(), t.Context()
	resources, err := host.Resources(ctx, Filter{})
	w.must(err)
	w.equal(resources.Resources[2], Resource{Server: "s", URI: "note://pages/{number}", Template: true, Name: "Page", Description: "One page."})
	page, err := host.Read(ctx, "s", "note://pages/7")
	w.must(err)
	w.equal(string(page), `{"contents":[{"uri":"note://pages/7","mimeType":"text/plain","text":"This is page 7."}]}`)
	prompt, err := host.Prompt(ctx, "mcp__s__greet", map[string]string{"who": "Ada"})
	w.must(err)
	w.equal(string(prompt), `{"messages":[{"role":"user","content":{"type":"text","text":"Greet Ada"}}]}`)
	_, err = host.Prompt(ctx, "s.gret", nil)
	w.fails(err, ErrUsage, "did you mean s.greet?")
}
