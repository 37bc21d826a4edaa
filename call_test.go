package patchbay

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcptest"
)

func TestPayloadsPassExactly(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer()})
	host := w.open()
	const odd = `{"z":9007199254740993,"a":1.0E2,"a":"\ud83d \u00e9","content":[{"type":"hologram"}]}`
	w.equal(w.call(host, "s.args", odd), odd)
	result, err := host.Call(t.Context(), "s.result", json.RawMessage("{\n\"result\":\n"+odd+"}"))
	w.must(err)
	w.equal(string(result), odd)
	w.equal(len(w.call(host, "s.blob", `{"n":20000000}`)), 20_000_000)

	_, err = host.Call(t.Context(), "s.refuse", nil)
	w.fails(err, ErrFailure, "s: not today (error 4711)")
	refusal, _ := errors.AsType[*jsonrpc.Error](err)
	w.equal(string(refusal.Data), `{"n":9007199254740993}`)
}

func TestArgumentsCannotSmuggleAnotherCall(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer()})
	host := w.open()
	for _, arguments := range []string{`{},"name":"crash"`, "{}\n{}", `[]`, `{"a":`, strings.Repeat(`{"a":`, 20_000)} {
		_, err := host.Call(t.Context(), "s.args", json.RawMessage(arguments))
		w.fails(err, ErrUsage, "not one JSON object")
	}
	w.equal(w.recorded("start"), 0)
}

func TestServerStartsInTheProjectWithItsEnvironment(t *testing.T) {
	server := testServer()
	server["env"].(entry)["GREETING"] = "${WORD:-none} there"
	w := newWorld(t, map[string]entry{"s": server})
	w.Env = append(w.Env, "WORD=hello")
	host := w.open()
	for what, want := range map[string]string{
		"dir": w.Dir, "CLAUDE_PROJECT_DIR": w.Dir, "GREETING": "hello there", "WORD": "hello",
		"roots": `{"roots":[{"uri":"file://` + filepath.ToSlash(w.Dir) + `"}]}`, "capabilities": `{"roots":{}}`,
	} {
		w.equal(w.call(host, "s.process", `{"what":"`+what+`"}`), want)
	}
}

func TestCrashIsReportedAndTheCallNotRepeated(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer()})
	var notices []string
	w.Caller.Notice = func(remark string) { notices = append(notices, remark) }
	host := w.open()
	w.equal(w.call(host, "s.counter", ""), "count 1")
	_, err := host.Call(t.Context(), "s.crash", nil)
	w.fails(err, ErrUnreachable, "outcome is unknown", "exit status 3", "fatal: disk on fire")
	w.equal(w.recorded("start"), 1)
	w.equal(w.call(host, "s.counter", ""), "count 1")
	w.equal(w.recorded("call crash"), 1)
	w.equal(notices, []string{"s was started again because the process ended (exit status 3); any state it held is gone"})
}

func TestFailureToStartNamesTheCause(t *testing.T) {
	leaky := testServer("-exit=7", "-stderr=bad key hunter2hunter2")
	leaky["env"].(entry)["API_KEY"] = "hunter2hunter2"
	w := newWorld(t, map[string]entry{"exits": leaky, "absent": {"command": "no-such-program"}, "good": testServer()})
	host := w.open()
	_, err := host.Call(t.Context(), "exits.echo", nil)
	w.fails(err, ErrUnreachable, "exit status 7", "bad key ***", "hint: run: patchbay doctor exits")
	_, err = host.Call(t.Context(), "absent.echo", nil)
	w.fails(err, ErrUnreachable, "no-such-program")
	w.equal(w.call(host, "good.echo", `{"text":"fine"}`), "fine")

	path, err := host.LogPath("exits")
	w.must(err)
	log, err := os.ReadFile(path)
	w.must(err)
	w.equal(strings.Contains(string(log), "bad key ***") && !strings.Contains(string(log), "hunter2"), true)
}

func TestSilentServerTimesOutAtStart(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer("-mute")})
	w.Env = append(w.Env, "MCP_TIMEOUT=50")
	_, err := w.open().Call(t.Context(), "s.echo", nil)
	w.fails(err, ErrUnreachable, "no answer within 50ms", "MCP_TIMEOUT")
}

func TestNoiseIsSkipped(t *testing.T) {
	w := newWorld(t, map[string]entry{
		"banner": testServer("-stdout=Server running on stdio"),
		"logger": testServer(`-stdout={"level":"info","id":1,"method":"GET"}`),
		"flood":  testServer("-flood=3000000"),
	})
	host := w.open()
	for _, server := range []string{"banner", "logger", "flood"} {
		w.equal(w.call(host, server+".echo", `{"text":"heard"}`), "heard")
	}
	path, err := host.LogPath("flood")
	w.must(err)
	w.must(host.Close())
	if info, err := os.Stat(path + ".old"); err != nil || info.Size() > 1<<20+64<<10 {
		t.Errorf("the log was not capped: %v, %v", info, err)
	}
}

func TestBrokenMessageFailsAtOnce(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer(`-stdout={"jsonrpc":"2.0","id":1,"result":NaN}`)})
	_, err := w.open().Call(t.Context(), "s.echo", nil)
	w.fails(err, ErrUnreachable, "not valid JSON")
}

func TestOldServersSurviveTheProbe(t *testing.T) {
	for probe, starts := range map[string]int{"error": 1, "null": 1, "ignore": 1, "exit": 2} {
		t.Run(probe, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, map[string]entry{"s": testServer("-probe=" + probe)})
			for range 2 {
				host := w.open()
				w.equal(w.call(host, "s.echo", `{"text":"here"}`), "here")
				w.must(host.Close())
			}
			w.equal(w.recorded("probe"), 1) // The second host remembers the era.
			w.equal(w.recorded("start"), starts+1)
		})
	}
}

func TestSimultaneousFirstCallsStartOneProcess(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer()})
	host := w.open()
	var all sync.WaitGroup
	for range 10 {
		all.Go(func() {
			if _, err := host.Call(t.Context(), "s.counter", nil); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	w.equal(w.call(host, "s.counter", ""), "count 11")
}

func TestTimeoutCancelsTheCallAndKeepsTheServer(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": with(testServer(), "timeout", 1000)})
	w.Env = append(w.Env, "MCP_TOOL_TIMEOUT=1")
	host := w.open()
	w.equal(w.call(host, "s.counter", ""), "count 1")
	_, err := host.Call(t.Context(), "s.hang", nil)
	w.fails(err, ErrUnreachable, "timed out after 1s", "outcome is unknown", `"timeout"`)
	w.equal(w.call(host, "s.cancellations", `{"await":1}`), "1")
	w.equal(w.call(host, "s.counter", ""), "count 2")
}

func TestQuestionsNeedSomeoneToAnswer(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer()})
	host := w.open()
	w.equal(w.call(host, "s.ask", ""), `{"action":"cancel"}`)
	_, err := host.Call(t.Context(), "s.guarded", nil)
	w.fails(err, ErrNotAllowed, "nobody to ask", "ask the user")

	for _, yes := range []bool{false, true} {
		ctx := WithCaller(t.Context(), Caller{Confirm: func(_ context.Context, question string) bool {
			w.equal(question, `Run s.guarded with {"a":1}?`)
			return yes
		}})
		result, err := host.Call(ctx, "s.guarded", json.RawMessage(`{"a": 1}`))
		w.equal(err == nil, yes)
		w.equal(mcptest.TextOf(result) != "", yes)
	}
	w.equal(w.recorded("call guarded"), 1)
}
