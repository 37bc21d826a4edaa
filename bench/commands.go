//go:build linux

package main

import (
	"fmt"
	"time"
)

const emptyBinary = "an empty Go binary"

// adding is the step of adding a server under a name that is new each time.
func (w *world) adding(separator string, command ...string) step {
	added := 0
	return func() (time.Duration, error) {
		added++
		name := fmt.Sprint(command[0], added)
		return w.run(name, append(command, name, separator, "echoserver")...)()
	}
}

func (b *bench) timeAdd() {
	w := newWorld(echoServers(20, 50))
	defer w.close()
	t := b.comparisons()
	defer t.print()

	figures := b.medians(w.run("", "empty"), w.adding("--", "patchbay", "add").after(w.reset))
	t.compare("patchbay add", figures[1], emptyBinary, figures[0], target{})
	if b.peers {
		t.compare("claude mcp add", b.median(w.adding("--", "claude", "mcp", "add").after(w.reset)), "patchbay add", figures[1], target{atLeast: 10})
		t.compare("mcporter config add", b.median(w.adding("--stdio", "mcporter", "config", "add")), "patchbay add", figures[1], target{})
		b.timeLargeFile(w, t)
	}
}

func (b *bench) timeLargeFile(w *world, t *table) {
	const large, servers = ", 10 MB ~/.claude.json", 20
	w.untrusted = true
	// Claude Code drops the history that makes up the bulk when it first writes.
	rewrite := func() (time.Duration, error) {
		w.writeUserFile(10 << 20)
		return 0, nil
	}
	add := b.medians(w.adding("--", "patchbay", "add").after(rewrite), w.adding("--", "claude", "mcp", "add").after(rewrite))
	t.compare("claude mcp add"+large, add[1], "patchbay add", add[0], target{atLeast: 3})
	list := b.medians(w.feed("", servers, "echoserver", "patchbay", "list", "--no-check").after(rewrite),
		w.feed("", servers, "Not checked", "claude", "mcp", "list").after(rewrite))
	t.compare("claude mcp list, checking nothing"+large, list[1], "patchbay list --no-check", list[0], target{atLeast: 3})
}

// oneCall is the least that any client can do: start a server, and hand it the handshake and a call at once.
func (w *world) oneCall(flags ...string) step {
	input := string(message(1, "initialize", initializeParams)) + initialized + string(message(2, "tools/call", direct("echo", echoArguments)))
	return w.feed(input, 1, echoed, append([]string{"echoserver"}, flags...)...)
}

func (b *bench) timeList() {
	const servers, floorName = 20, "one server's start"
	t := b.comparisons()
	defer t.print()
	for _, test := range []struct {
		delay string
		goal  target
	}{{"500ms", target{atMost: 1.3}}, {"0ms", target{}}} {
		w := newWorld(echoServers(servers, 50, "-delay", test.delay))
		what := fmt.Sprintf(" list, %d servers that wait %s", servers, test.delay)
		figures := b.medians(w.oneCall("-delay", test.delay), w.feed("", servers, "onnected", "patchbay", "list"))
		t.compare("patchbay"+what, figures[1], floorName, figures[0], test.goal)
		if b.peers {
			t.compare("claude mcp"+what, b.median(w.feed("", servers, "Connected", "claude", "mcp", "list")), floorName, figures[0], target{})
			w.configureMcporter("ephemeral")
			t.compare("mcporter"+what, b.median(w.run("20 healthy", "mcporter", "list")), floorName, figures[0], target{})
		}
		w.close()
	}
}

func (b *bench) timeCall() {
	const floorName = "the server's start and answer"
	w := newWorld(echoServers(20, 50))
	defer w.close()
	t := b.comparisons()
	defer t.print()
	call := func(command ...string) step {
		return w.run(echoed, append(command, "call", "s1.echo", "text="+echoed)...)
	}

	cold := b.medians(w.oneCall(), call("patchbay", "--no-daemon"), w.run("", "empty"))
	t.compare("patchbay call, cold", cold[1], floorName, cold[0], target{})
	// The target is twice a floor of 4.7 ms, which was set where an empty binary took 1.4.
	t.compare("patchbay call, cold", cold[1], emptyBinary, cold[2], target{atMost: 6.7})

	warm := func(remark string) figure {
		figures := b.medians(w.run("", "empty"), call("patchbay"), w.run(found, "patchbay", "search", query))
		t.compare("patchbay call, warm"+remark, figures[1], emptyBinary, figures[0], target{atMost: 3.5})
		t.compare("patchbay search of 1,000 tools, warm"+remark, figures[2], emptyBinary, figures[0], target{atMost: 3.5})
		return figures[1]
	}
	ours := warm("")
	w.writeUserFile(10 << 20)
	warm(", 10 MB ~/.claude.json")

	if b.peers {
		w.configureMcporter("ephemeral")
		t.compare("mcporter call, cold", b.median(call("mcporter")), floorName, cold[0], target{})
		w.configureMcporter("keep-alive")
		t.compare("mcporter call, warm", b.median(call("mcporter")), "patchbay call, warm", ours, target{atLeast: 50})
	}
}
