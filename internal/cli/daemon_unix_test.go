//go:build unix

package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	ossignal "os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/daemon"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A shell runs real patchbay processes, with the daemon on, in a temporary home. Its one server is "s".
type shell struct {
	*testing.T
	dir, program string
	env          []string
}

func newShell(t *testing.T) *shell {
	t.Parallel()
	dir := t.TempDir()
	sh := &shell{t, dir, "patchbay", []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "MANAGED=" + filepath.Join(dir, "managed"), "GORACE=atexit_sleep_ms=0",
	}}
	sh.configure()
	t.Cleanup(func() {
		sh.must("daemon", "stop")
		for _, pid := range sh.servers() {
			sh.until("every server has ended", func() bool { return !alive(pid) })
		}
	})
	return sh
}

func (sh *shell) configure(serverArgs ...string) {
	server := map[string]any{"command": "testserver", "args": append(serverArgs, "-journal=journal")}
	if err := os.WriteFile(filepath.Join(sh.dir, "s.json"), rawjson.Encode(map[string]any{"mcpServers": map[string]any{"s": server}}), 0o600); err != nil {
		sh.Fatal(err)
	}
}

func (sh *shell) command(args ...string) *exec.Cmd {
	cmd := exec.Command(sh.program, append([]string{"--mcp-config=s.json"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = sh.dir, sh.env, new(bytes.Buffer)
	return cmd
}

func (sh *shell) must(args ...string) string {
	sh.Helper()
	cmd := sh.command(args...)
	out, err := cmd.Output()
	if err != nil {
		sh.Errorf("%q: %v: %s", args, err, cmd.Stderr)
	}
	return string(out)
}

func (sh *shell) status() (status daemon.Status) {
	if err := rawjson.Decode([]byte(sh.must("daemon", "status", "--json")), &status); err != nil {
		sh.Fatal(err)
	}
	return status
}

// journal returns the rest of each line that the servers recorded with this beginning.
func (sh *shell) journal(prefix string) (rests []string) {
	data, _ := os.ReadFile(filepath.Join(sh.dir, "journal"))
	for line := range strings.Lines(string(data)) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			rests = append(rests, strings.TrimSpace(rest))
		}
	}
	return rests
}

func (sh *shell) servers() (pids []int) {
	for _, word := range sh.journal("start") {
		pid, _ := strconv.Atoi(word)
		pids = append(pids, pid)
	}
	return pids
}

// until polls, since other processes have no way to signal the test.
func (sh *shell) until(what string, holds func() bool) {
	sh.Helper()
	for ticks, deadline := time.Tick(5*time.Millisecond), time.Now().Add(time.Minute); !holds(); <-ticks {
		if time.Now().After(deadline) {
			sh.Fatalf("gave up waiting until %s", what)
		}
	}
}

// alive does not count a zombie, which a container's first process may never reap.
func alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}

func TestRacingFirstCallsStartOneDaemonAndOneServer(t *testing.T) {
	sh := newShell(t)
	counts := make([]string, 8)
	var all sync.WaitGroup
	for i := range counts {
		all.Go(func() { counts[i] = sh.must("call", "s.counter") })
	}
	all.Wait()
	if slices.Sort(counts); len(slices.Compact(counts)) != 8 || len(sh.servers()) != 1 {
		t.Errorf("got %q from %d servers", counts, len(sh.servers()))
	}
	socket := sh.status().Socket
	for path, want := range map[string]os.FileMode{socket: 0o600, filepath.Dir(socket): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

// reach starts a call and returns when it has got as far as the stage.
func (sh *shell) reach(stage string) (call *exec.Cmd, output io.Reader) {
	call = sh.command("call", "s.blob", "n=3000000")
	if stage == "running" {
		call = sh.command("call", "s.hang")
	}
	output, err := call.StdoutPipe()
	if err == nil {
		err = call.Start()
	}
	if err != nil {
		sh.Fatal(err)
	}
	switch stage {
	case "starting":
		sh.until("the server starts", func() bool { return sh.servers() != nil })
	case "running":
		sh.until("the call arrives", func() bool { return sh.journal("call") != nil })
	case "answering":
		if _, err := io.ReadFull(output, make([]byte, 1)); err != nil {
			sh.Fatal(err)
		}
	}
	return call, output
}

func TestKillsAtEachStageOfACall(t *testing.T) {
	const killed = -1
	for _, c := range []struct {
		stage, victim string
		exit          int
		says          string
	}{
		{"starting", "daemon", 0, ""}, // Nothing was sent, so a new daemon goes on with it.
		{"starting", "server", 0, ""}, // It is taken for one that dies of the probe.
		{"starting", "caller", killed, ""},
		{"running", "daemon", 3, "outcome is unknown"},
		{"running", "server", 3, "signal: killed"},
		{"running", "caller", killed, ""},
		{"running", "ctrl-c", exitInterrupted, ""},
		{"answering", "daemon", 0, ""},
		{"answering", "server", 0, ""},
		{"answering", "caller", killed, ""},
	} {
		t.Run(c.victim+" while "+c.stage, func(t *testing.T) {
			sh := newShell(t)
			if c.stage == "starting" {
				sh.configure("-mute-once")
			}
			call, output := sh.reach(c.stage)
			daemonPID, serverPID := sh.status().PID, sh.servers()[0]
			pid, signal := map[string]int{"daemon": daemonPID, "server": serverPID, "caller": call.Process.Pid, "ctrl-c": call.Process.Pid}[c.victim], syscall.SIGKILL
			if c.victim == "ctrl-c" {
				signal = syscall.SIGINT
			}
			if err := syscall.Kill(pid, signal); err != nil {
				t.Fatal(err)
			}
			_, _ = io.Copy(io.Discard, output)
			_ = call.Wait()
			if said := fmt.Sprint(call.Stderr); call.ProcessState.ExitCode() != c.exit || !strings.Contains(said, c.says) {
				t.Errorf("the call ended with %s and %q, want %d and %q", call.ProcessState, said, c.exit, c.says)
			}
			if pid != call.Process.Pid {
				sh.until("the server has ended", func() bool { return !alive(serverPID) })
			} else if c.stage == "running" {
				sh.until("the server sees the cancellation", func() bool { return sh.journal("cancelled") != nil })
			}
			sh.configure("-tools=1")
			if got := sh.must("call", "s.counter"); got != "count 1" || len(sh.journal("call")) > 2 {
				t.Errorf("then got %q; the servers ran %q", got, sh.journal("call"))
			}
		})
	}
}

func TestIdleDaemonGoesAndTheNextCallSaysSo(t *testing.T) {
	sh := newShell(t)
	sh.env = append(sh.env, "PATCHBAY_IDLE_TIMEOUT=300")
	sh.must("call", "s.counter")
	sh.until("the daemon has gone", func() bool { return sh.status().PID == 0 && !alive(sh.servers()[0]) })
	again := sh.command("call", "s.counter")
	if out, err := again.Output(); string(out) != "count 1" || !strings.Contains(fmt.Sprint(again.Stderr), "state it held is gone") {
		t.Errorf("got %q, %q, %v", out, again.Stderr, err)
	}
}

func TestUpgradeReplacesTheDaemon(t *testing.T) {
	sh := newShell(t)
	self, _ := os.Executable()
	program, err := os.ReadFile(self)
	sh.program = filepath.Join(sh.dir, "patchbay")
	install := func(content []byte) {
		syscall.ForkLock.Lock() // A child forked meanwhile would hold the file open for writing, and it could not be run.
		defer syscall.ForkLock.Unlock()
		if err := errors.Join(err, os.WriteFile(sh.program+".new", content, 0o700), os.Rename(sh.program+".new", sh.program)); err != nil {
			t.Fatal(err)
		}
	}
	install(program)
	sh.must("call", "s.counter")
	old := sh.status().PID
	install(append(program, 0))
	if got := sh.must("call", "s.counter"); got != "count 1" || sh.status().PID == old {
		t.Errorf("got %q from the old daemon", got)
	}
	sh.until("the old daemon has gone", func() bool { return !alive(old) && !alive(sh.servers()[0]) })
}

// through runs a command from a shell script, where it is "$@".
func (sh *shell) through(script string, args ...string) *exec.Cmd {
	cmd := sh.command(args...)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", script, "sh"}, cmd.Args...)
	return cmd
}

func TestCallsGoOnWhenNoFileCanGrow(t *testing.T) {
	sh := newShell(t)
	server := `{"mcpServers": {"t": {"command": "testserver", "args": ["-stderr=hello"]}}}`
	for _, c := range [][2]string{{"--no-daemon", "count 1"}, {"--json=false", "count 1"}, {"--json=false", "count 2"}} {
		cmd := sh.through(`ulimit -f 0; exec "$@"`, "--mcp-config", server, c[0], "call", "t.counter")
		if out, err := cmd.Output(); string(out) != c[1] || fmt.Sprint(cmd.Stderr) != "" {
			t.Errorf("%s: got %q, %q, %v", c[0], out, cmd.Stderr, err)
		}
	}
}

func TestServersDoNotInheritAnIgnoredSIGPIPE(t *testing.T) {
	sh := newShell(t)
	server := `{"mcpServers": {"t": {"command": "sh", "args": ["-c", "kill -s PIPE $$; exit 9"]}}}`
	for _, way := range []string{"--no-daemon", "--json=false"} {
		cmd := sh.command("call", "--mcp-config", server, way, "t.any")
		if _ = cmd.Run(); !strings.Contains(fmt.Sprint(cmd.Stderr), "signal: broken pipe") {
			t.Errorf("%s: %s", way, cmd.Stderr)
		}
	}
}

func TestAStoppedCallerHoldsUpNobody(t *testing.T) {
	sh := newShell(t)
	sh.configure("-mute-once")
	stuck, output := sh.reach("starting")
	_ = stuck.Process.Signal(syscall.SIGSTOP)
	_ = syscall.Kill(sh.servers()[0], syscall.SIGKILL)
	if got := sh.must("call", "s.blob", "n=3000000"); len(got) != 3000000 {
		t.Errorf("another caller got %d bytes", len(got))
	}
	sh.must("daemon", "stop")
	_ = stuck.Process.Signal(syscall.SIGCONT)
	if n, _ := io.Copy(io.Discard, output); stuck.Wait() != nil || n != 3000000 {
		t.Errorf("once woken it got %d bytes and %q", n, stuck.Stderr)
	}
}

func TestTheDaemonGivesBackTheMemoryOfALargeResult(t *testing.T) {
	sh := newShell(t)
	sh.must("call", "s.blob", "n=40000000")
	sh.until("it holds less than the result", func() bool { return sh.status().Memory < 40_000_000 })
}

func TestSignalsEndTheServersOfACommandWithNoDaemon(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			if ossignal.Ignored(signal) {
				t.Skip("the tests themselves ignore it")
			}
			sh := newShell(t)
			sh.env = append(sh.env, "PATCHBAY_NO_DAEMON=1")
			call, _ := sh.reach("running")
			_ = call.Process.Signal(signal)
			if _ = call.Wait(); call.ProcessState.ExitCode() != exitInterrupted || alive(sh.servers()[0]) {
				t.Errorf("it ended with %s, and its server is alive: %t", call.ProcessState, alive(sh.servers()[0]))
			}
		})
	}
}
