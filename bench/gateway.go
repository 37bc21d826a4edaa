//go:build linux

package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	gatewayToken = "only-for-this-benchmark-on-loopback"
	relayAll     = "MAX_MCP_OUTPUT_TOKENS=100000000" // a large result is relayed, not saved
)

func direct(tool, arguments string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)
}

func prefixed(tool, arguments string) string { return direct("s1__"+tool, arguments) }

func deferred(tool, arguments string) string { return direct("call_tool", prefixed(tool, arguments)) }

func blobArguments(bytes int) string { return fmt.Sprintf(`{"bytes":%d}`, bytes) }

func (w *world) gatewayOnStdio(variables ...string) *client {
	return w.connect(append(variables, "patchbay", "serve")...)
}

func (w *world) gatewayOnHTTP(variables ...string) *client {
	return w.connectHTTP("/mcp", append(variables, "PATCHBAY_TOKEN="+gatewayToken, "patchbay", "serve", "--http", "127.0.0.1:PORT")...)
}

// A load is how one road to the echo server bears calls.
type load struct{ latency, throughput, megabyte figure }

// load times one road after another, not in turn: a call that follows a pause would measure the waking of a core.
func (b *bench) load(c *client, params func(tool, arguments string) string) load {
	echo := c.call(echoed, params("echo", echoArguments))
	return load{b.median(echo), b.throughput(echo), b.median(c.call(blobEnd, params("blob", blobArguments(1<<20))))}
}

type loadTargets struct{ latency, throughput, megabyte target }

func (t *table) compareLoads(what string, measured load, against string, base load, goals loadTargets) {
	t.compare(what+", a call", measured.latency, against, base.latency, goals.latency)
	t.compare(what+", 32 at once", measured.throughput, against, base.throughput, goals.throughput)
	t.compare(what+", a 1 MB result", measured.megabyte, against, base.megabyte, goals.megabyte)
}

func (b *bench) timeGateway() {
	w := newWorld(echoServers(20, 50))
	defer w.close()
	t := b.comparisons()
	defer t.print()

	stdio := b.load(w.connect("echoserver"), direct)
	t.compareLoads("patchbay serve", b.load(w.gatewayOnStdio(relayAll), deferred), "direct stdio", stdio,
		loadTargets{target{atMost: 3}, target{atLeast: 0.2}, target{atMost: 2}})
	w.stopAll()

	// To add at most 45% to a call is to take at most 1.45 times as long.
	http := b.load(w.connectHTTP("/http", "echoserver", "-port", "PORT"), direct)
	relayed := b.load(w.gatewayOnHTTP(relayAll), deferred)
	t.compareLoads("patchbay serve --http", relayed, "direct HTTP", http, loadTargets{target{atMost: 1.45}, target{atLeast: 0.7}, target{atMost: 2}})
	// A relay that did no work at all would still make both trips.
	t.compare("patchbay serve --http, a call", relayed.latency, "direct HTTP and stdio, added", http.latency.plus(stdio.latency), target{})
	w.stopAll()

	_, err := w.run(found, "patchbay", "--no-daemon", "tools")()
	t.cell("filling the cache", figure{err: err})
	first := b.medians(w.firstList("echo", "echoserver"), w.firstList("search_tools", "patchbay", "serve"))
	t.compare("patchbay serve, first tools/list", first[1], "one bare server", first[0], target{atMost: 4})
	t.compare("patchbay serve, idle after a search", w.idleMemory(), "the limit", figure{value: 20, unit: "MB"}, target{atMost: 1})
	w.stopAll()

	if b.peers {
		b.timeGatewayPeers(w, t, stdio, http, first[0])
	}
}

func (b *bench) timeGatewayPeers(w *world, t *table, stdio, http load, firstList figure) {
	supergateway := w.connectHTTP("/mcp", "supergateway", "--stdio", "echoserver", "--outputTransport", "streamableHttp",
		"--stateful", "--logLevel", "none", "--port", "PORT")
	t.compareLoads("supergateway, 1 server", b.load(supergateway, direct), "direct HTTP", http, loadTargets{})
	w.stopAll()

	address := must(w.listen("echoserver", "-port", "PORT"))
	remote := []string{"mcp-remote", "http://" + address + "/http", "--allow-http"}
	t.compareLoads("mcp-remote, 1 server", b.load(w.connect(remote...), direct), "direct stdio", stdio, loadTargets{})
	t.compare("mcp-remote, first tools/list", b.median(w.firstList("echo", remote...)), "one bare server", firstList, target{})
	w.stopAll()

	w.configureMcporter("keep-alive")
	t.compare("mcporter serve, first tools/list", b.median(w.firstList("s1__echo", "mcporter", "serve")), "one bare server", firstList, target{})
	t.compareLoads("mcporter serve", b.load(w.connect("mcporter", "serve"), prefixed), "direct stdio", stdio, loadTargets{})
}

// firstList is the step from starting a command to having its tools.
func (w *world) firstList(want string, words ...string) step {
	return func() (time.Duration, error) {
		start := time.Now()
		c := w.connect(words...)
		defer c.stop()
		_, err := c.ask(want, "tools/list", "{}")()
		return time.Since(start), err
	}
}

// idleMemory is what the sandbox's patchbay processes hold once a gateway has built its search index.
func (w *world) idleMemory() figure {
	if _, err := w.gatewayOnStdio().call(found, direct("search_tools", fmt.Sprintf(`{"query":%q}`, query)))(); err != nil {
		return figure{err: err}
	}
	time.Sleep(time.Second)
	memory := figure{unit: "MB"}
	for _, status := range must(filepath.Glob("/proc/[0-9]*/status")) {
		switch procField(status, "Name") {
		case "patchbay":
			kibibytes, _ := strconv.ParseFloat(strings.TrimSuffix(procField(status, "VmRSS"), " kB"), 64)
			memory.value += kibibytes / 1024
		case "echoserver":
			memory.err = errors.New("a server is running, though the cache is warm")
		}
	}
	return memory
}
