//go:build unix

package child

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// TestMain lets the test binary play an owner, and a descendant that makes a session of its own.
func TestMain(m *testing.M) {
	switch os.Getenv("PLAY") {
	case "owner":
		playOwner(os.Args[1:])
	case "stray":
		signal.Ignore(syscall.SIGTERM)
		if _, err := syscall.Setsid(); err != nil {
			panic(err)
		}
		panic(syscall.Exec("/bin/sh", []string{"sh", "-c", `exec 3>"$0"; echo ready >&3; exec sleep 600`, os.Args[1]}, os.Environ()))
	default:
		os.Exit(m.Run())
	}
}

// playOwner starts a server for each script, stops the second one, and waits to be killed.
func playOwner(scripts []string) {
	var servers []*Process
	for _, script := range scripts {
		p, err := Start(shell(script), nil)
		if err != nil {
			panic(err)
		}
		servers = append(servers, p)
	}
	servers[1].Stop()
	fmt.Println("started")
	<-servers[0].Done()
}

func shell(script string) config.Launch {
	return config.Launch{Command: "sh", Args: []string{"-c", script}, Env: []string{"PATH=/usr/bin:/bin"}}
}

func start(t testing.TB, launch config.Launch, stderr io.Writer) *Process {
	t.Helper()
	p, err := Start(launch, stderr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	return p
}

func readAll(t *testing.T, from io.Reader) string {
	t.Helper()
	data, err := io.ReadAll(from)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// A lifeline is a named pipe that descendants hold open, so its end shows that all are gone, reaped or not.
type lifeline struct {
	path string
	file *os.File
}

func newLifeline(t *testing.T) *lifeline {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lifeline")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return &lifeline{path: path}
}

// holder is a background job that ignores the end of its input and SIGTERM.
func (l *lifeline) holder() string {
	return fmt.Sprintf("(trap '' TERM; echo ready; exec sleep 600) >'%s' &", l.path)
}

func (l *lifeline) awaitHeld(t *testing.T) {
	t.Helper()
	var err error
	if l.file, err = os.Open(l.path); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.file.Close() })
	if line, err := bufio.NewReader(l.file).ReadString('\n'); line != "ready\n" {
		t.Fatalf("the descendant said %q, %v", line, err)
	}
}

func (l *lifeline) awaitReleased(t *testing.T) {
	t.Helper()
	if rest := readAll(t, l.file); rest != "" {
		t.Fatalf("the descendant went on to say %q", rest)
	}
}

func TestChildGetsItsLaunchAndNothingElse(t *testing.T) {
	t.Setenv("OWNERS_SECRET", "leaked")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	launch := shell(`printf '%s|' "$(pwd -P)" "$A" "$OWNERS_SECRET" "$@"`)
	launch.Args = append(launch.Args, "sh", "*", "a b", "$HOME;", "")
	launch.Dir = dir
	for want, env := range map[string][]string{"last": {"A=first", "A=last"}, "": nil} {
		launch.Env = env
		if got, want := readAll(t, start(t, launch, nil).Stdout), dir+"|"+want+"||*|a b|$HOME;||"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOutputOutlivesTheServer(t *testing.T) {
	var stderr bytes.Buffer
	p := start(t, shell(`head -c 1000000 /dev/zero >&2; printf last >&2; echo answer; exit 3`), &stderr)
	<-p.Done()
	if p.Exit() != "exit status 3" || stderr.Len() != 1000004 || p.Memory() != 0 {
		t.Errorf("exit %q, %d bytes of stderr, %d of memory", p.Exit(), stderr.Len(), p.Memory())
	}
	if got := readAll(t, p.Stdout); got != "answer\n" {
		t.Errorf("stdout is %q", got)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestFailingLogDoesNotBlockTheServer(t *testing.T) {
	p := start(t, shell(`head -c 1000000 /dev/zero >&2 && echo answer`), fullDisk{})
	if got := readAll(t, p.Stdout); got != "answer\n" {
		t.Errorf("stdout is %q", got)
	}
}

func TestStopGoesNoFurtherThanItMust(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`trap '' TERM; echo; exec cat`:       "exit status 0",
		`echo; exec sleep 600`:               "signal: terminated",
		`trap '' TERM; echo; exec sleep 600`: "signal: killed",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			p := start(t, shell(script), nil)
			if _, err := p.Stdout.Read(make([]byte, 1)); err != nil {
				t.Fatal(err)
			}
			if p.Exit() != "" || p.Memory() <= 0 {
				t.Errorf("while it runs: exit %q, %d bytes of memory", p.Exit(), p.Memory())
			}
			var callers sync.WaitGroup
			callers.Go(p.Stop)
			callers.Go(p.Stop)
			callers.Wait()
			if p.Exit() != want {
				t.Errorf("exit %q", p.Exit())
			}
		})
	}
}

func TestStopEndsGrandchildren(t *testing.T) {
	t.Parallel()
	line := newLifeline(t)
	p := start(t, shell(line.holder()+"exec cat"), nil)
	line.awaitHeld(t)
	p.Stop()
	line.awaitReleased(t)
}

func TestExitEndsGrandchildren(t *testing.T) {
	t.Parallel()
	line := newLifeline(t)
	p := start(t, shell(line.holder()+"read -r line; exit 7"), nil)
	line.awaitHeld(t)
	fmt.Fprintln(p.Stdin)
	line.awaitReleased(t)
	<-p.Done()
	if p.Exit() != "exit status 7" {
		t.Errorf("exit %q", p.Exit())
	}
}

func TestStopEndsDescendantsInOtherSessions(t *testing.T) {
	t.Parallel()
	line := newLifeline(t)
	p := start(t, shell(fmt.Sprintf("PLAY=stray '%s' '%s' & exec cat", os.Args[0], line.path)), nil)
	line.awaitHeld(t)
	p.Stop()
	line.awaitReleased(t)
}

func TestACrashEndsDescendantsInOtherSessions(t *testing.T) {
	line := newLifeline(t)
	p := start(t, shell(fmt.Sprintf("PLAY=stray '%s' '%s' & read -r line; exit 7", os.Args[0], line.path)), nil)
	line.awaitHeld(t)
	watched := func() int {
		owner.mu.Lock()
		defer owner.mu.Unlock()
		return owner.watched
	}
	for tick := time.Tick(surveyEvery / 20); watched() < 2; {
		<-tick
	}
	fmt.Fprintln(p.Stdin)
	line.awaitReleased(t)
}

func TestKilledOwnerLeavesNothing(t *testing.T) {
	t.Parallel()
	first, last := newLifeline(t), newLifeline(t)
	cmd := exec.Command(os.Args[0], first.holder()+"wait", "exec cat", last.holder()+"wait")
	cmd.Env = []string{"PLAY=owner"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	first.awaitHeld(t)
	last.awaitHeld(t)
	if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "started\n" {
		t.Fatalf("the owner said %q, %v", line, err)
	}
	if err := syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()
	first.awaitReleased(t)
	last.awaitReleased(t)
}

func TestWatchdogRunsOnlyWhileAServerDoes(t *testing.T) {
	a, b := start(t, shell("exec cat"), nil), start(t, shell("exec cat"), nil)
	for i, want := range []int{3, 2, 0} {
		if got := descendants(os.Getpid()); len(got) != want {
			t.Errorf("with %d stopped, the owner has the processes %v, want %d", i, got, want)
		}
		[]*Process{a, b, b}[i].Stop()
	}
}

func TestStartFailureNamesTheCause(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "plain"), "#!/bin/sh\n", 0o644)
	writeFile(t, filepath.Join(dir, "crlf"), "#!/bin/sh\r\n", 0o755)
	writeFile(t, filepath.Join(dir, "bare"), "echo\n", 0o755)
	for _, test := range []struct{ command, dir, message, hint string }{
		{"nosuch", dir, `"nosuch" is not on PATH`, "install it"},
		{"crlf", dir, "not on PATH", "install it"},
		{"npx -y @scope/server", dir, "no such file", `"args"`},
		{"~/bin/server", dir, "no such file", "${HOME}"},
		{"./nosuch", dir, dir + "/nosuch: there is no such file", `"command"`},
		{"sh", dir + "/gone", "no such folder", `"cwd"`},
		{"./plain", dir, "not executable", "chmod +x '" + dir + "/plain'"},
		{dir, dir, "is a folder", `"args"`},
		{"./crlf", dir, "interpreter", "CRLF"},
		{"./bare", dir, "not a program for this system", "#!"},
	} {
		_, err := Start(config.Launch{Command: test.command, Dir: test.dir, Env: []string{"PATH=/usr/bin::/bin"}}, nil)
		if !errors.Is(err, fault.Unreachable) {
			t.Fatalf("%s: got %v", test.command, err)
		}
		if got := fault.From(err); !strings.Contains(got.Message, test.message) || !strings.Contains(got.Hint, test.hint) {
			t.Errorf("%s: got %q with the hint %q", test.command, got.Message, got.Hint)
		}
	}
}

func TestLookupUsesTheLaunchsPath(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "a", "server"), "", 0o644)
	writeFile(t, filepath.Join(dir, "b", "server", "file"), "", 0o644)
	writeFile(t, filepath.Join(dir, "c d", "server"), "", 0o755)
	got, err := LookPath(config.Launch{Command: "server", Dir: dir, Env: []string{"PATH=a:b:c d"}})
	if want := filepath.Join(dir, "c d", "server"); got != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func BenchmarkStartAndStop(b *testing.B) {
	for b.Loop() {
		start(b, config.Launch{Command: "cat"}, nil).Stop()
	}
}

func TestAPluginFindsItsDataFolder(t *testing.T) {
	data := filepath.Join(t.TempDir(), "data", "kit")
	launch := shell("pwd")
	launch.DataDir, launch.Dir = data, data
	p, err := Start(launch, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Stop()
	if out, _ := io.ReadAll(p.Stdout); !strings.HasSuffix(string(out), "/data/kit\n") {
		t.Errorf("it ran in %q", out)
	}
}
