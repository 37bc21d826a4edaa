//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/patchbay-mcp/patchbay"
)

// An input is a column of the table. Each but the first is large in one way.
type input struct {
	name                  string
	servers, tools, bytes int
}

const smallResult, largeResult = 100, 50 << 20

var inputs = []input{
	{"1 server, 10 tools, 100 B", 1, 10, smallResult},
	{"300 servers of 100 tools", 300, 100, smallResult},
	{"1 server of 30,000 tools", 1, 30_000, smallResult},
	{"50 MB result", 1, 10, largeResult},
}

// A feature is a row of the table.
type feature struct {
	name string
	step step
}

// matrix prints how long each feature takes on each input. features calls measure for those that apply to one.
func (b *bench) matrix(columns []input, features func(in input, measure func(way string, features ...feature))) {
	t := b.table("Feature", "Through")
	for column, in := range columns {
		t.rows[0] = append(t.rows[0], in.name)
		features(in, func(way string, features ...feature) {
			for _, f := range features {
				row := slices.IndexFunc(t.rows, func(row []string) bool { return row[0] == f.name && row[1] == way })
				if row < 0 {
					row, t.rows = len(t.rows), append(t.rows, append([]string{f.name, way}, make([]string, len(columns))...))
				}
				t.rows[row][2+column] = t.cell(fmt.Sprintf("%s, %s, %s", f.name, way, in.name), b.median(f.step))
			}
		})
	}
	t.print()
}

func (b *bench) timeFeatures() {
	b.matrix(inputs, func(in input, measure func(string, ...feature)) {
		w := newWorld(echoServers(in.servers, in.tools))
		defer w.close()
		if in.bytes == smallResult {
			measure("command", w.fileFeatures(in)...)
		}
		for _, way := range commandWays {
			measure(way.name, w.commandFeatures(in, way.words)...)
			w.stopAll()
		}
		measure("gateway on stdio", gatewayFeatures(in, w.gatewayOnStdio)...)
		w.stopAll()
		measure("gateway on HTTP", gatewayFeatures(in, w.gatewayOnHTTP)...)
		w.stopAll()
		measure("library", w.libraryFeatures(in)...)
	})
}

var commandWays = []struct {
	name  string
	words []string
}{
	{"command, no daemon", []string{"PATCHBAY_NO_DAEMON=1", "patchbay"}},
	{"command, daemon", []string{"patchbay"}},
}

// fileFeatures never involve the daemon.
func (w *world) fileFeatures(in input) []feature {
	add := w.run("extra", "patchbay", "add", "-s", "user", "extra", "--", "echoserver")
	remove := w.run("extra", "patchbay", "remove", "-s", "user", "extra")
	return []feature{
		{"add", add.after(w.reset)},
		{"remove", remove.after(add.after(w.reset))},
		{"list --no-check", w.feed("", in.servers, "echoserver", "patchbay", "list", "--no-check")},
		{"doctor", w.run("", "patchbay", "doctor")},
	}
}

func (w *world) commandFeatures(in input, program []string) []feature {
	run := func(times int, want string, args ...string) step {
		return w.feed("", times, want, slices.Concat(program, args)...)
	}
	size := strconv.Itoa(in.bytes)
	features := []feature{
		{"call", run(1, blobEnd, "call", "s1.blob", "bytes="+size)},
		{"read", run(1, blobEnd, "read", "@s1:blob://"+size)},
		{"expand", run(1, "liquor", "expand", "Sum up @s1:blob://"+size+" for me")},
		{"call, result saved", run(1, "saved", "call", "--max-tokens", "10", "s1.blob", "bytes="+size)},
	}
	if in.bytes == largeResult {
		return features
	}
	return append(features,
		feature{"tools", run(in.servers*(in.tools-2), "key", "tools")},
		feature{"search", run(1, found, "search", query)},
		feature{"completion", run(1, found, "__complete", "call", "s1.create_b")},
		feature{"list", run(in.servers, "onnected", "list")},
	)
}

var savedID = regexp.MustCompile(`id: ([\w-]+)`)

func gatewayFeatures(in input, start func(variables ...string) *client) []feature {
	relaying, saving := start(relayAll), start("MAX_MCP_OUTPUT_TOKENS=20")
	blob := deferred("blob", blobArguments(in.bytes))
	readSaved := func() (time.Duration, error) {
		answer, err := saving.request("tools/call", blob)
		id := savedID.FindSubmatch(answer)
		if id == nil {
			return 0, fmt.Errorf("nothing was saved: %.400q (%w)", answer, err)
		}
		return relaying.call(blobEnd, direct("read_result", fmt.Sprintf(`{"id":%q,"pattern":%q}`, id[1], blobEnd)))()
	}
	features := []feature{
		{"call", relaying.call(blobEnd, blob)},
		{"read", relaying.call(blobEnd, direct("read_resource", fmt.Sprintf(`{"uri":"@s1:blob://%d"}`, in.bytes)))},
		{"call, result saved", saving.call("saved", blob)},
		{"search in a saved result", readSaved},
	}
	if in.bytes == largeResult {
		return features
	}
	return append(features,
		feature{"tools", relaying.ask("search_tools", "tools/list", "{}")},
		feature{"search", relaying.call(found, direct("search_tools", fmt.Sprintf(`{"query":%q}`, query)))},
	)
}

func (w *world) libraryFeatures(in input) []feature {
	ctx := context.Background()
	host, err := patchbay.Open(ctx, patchbay.Options{
		Dir: w.project, Home: w.home, Env: w.env, ManagedDir: filepath.Join(w.home, "managed"),
		StateDir: filepath.Join(w.home, "state"), CacheDir: filepath.Join(w.home, "cache"),
	})
	if err != nil {
		return []feature{{"call", failing(err)}}
	}
	w.stops = append(w.stops, func() { _ = host.Close() })
	features := []feature{
		{"call", timed(blobEnd, func() ([]byte, error) { return host.Call(ctx, "s1.blob", json.RawMessage(blobArguments(in.bytes))) })},
		{"read", timed(blobEnd, func() ([]byte, error) { return host.Read(ctx, "s1", fmt.Sprint("blob://", in.bytes)) })},
	}
	if in.bytes == largeResult {
		return features
	}
	return append(features,
		feature{"tools", timed(fmt.Sprintf("[%d]", in.servers*in.tools), func() ([]byte, error) {
			list, err := host.Tools(ctx, patchbay.Filter{})
			return fmt.Appendf(nil, "[%d]", len(list.Tools)), err
		})},
		feature{"search", timed(found, func() ([]byte, error) {
			list, err := host.Search(ctx, patchbay.Query{Text: query})
			if len(list.Tools) == 0 {
				return nil, err
			}
			return []byte(list.Tools[0].Name), err
		})},
	)
}

func (b *bench) timeTransports() {
	b.matrix([]input{inputs[0], inputs[2], inputs[3]}, func(in input, measure func(string, ...feature)) {
		w := newWorld(echoServers(1, in.tools))
		defer w.close()
		address := must(w.listen("echoserver", "-tools", strconv.Itoa(in.tools), "-port", "PORT"))
		w.servers = entries{
			"stdio": w.servers["s1"],
			"http":  {"type": "http", "url": "http://" + address + "/http"},
			"sse":   {"type": "sse", "url": "http://" + address + "/sse"},
			"ws":    {"type": "ws", "url": "ws://" + address + "/ws"},
		}
		w.writeUserFile(0)
		gateway := w.gatewayOnStdio(relayAll)
		for _, transport := range []string{"stdio", "http", "sse", "ws"} {
			name := "call over " + transport
			for _, way := range commandWays {
				measure(way.name, feature{name, w.run(blobEnd, slices.Concat(way.words, []string{"call", transport + ".blob", fmt.Sprint("bytes=", in.bytes)})...)})
			}
			measure("gateway on stdio", feature{name, gateway.call(blobEnd, direct("call_tool", direct(transport+"__blob", blobArguments(in.bytes))))})
		}
	})
}
