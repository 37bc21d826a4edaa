//go:build interop

// Package interop tests the built program against real servers and clients from npm. Run it with "make interop".
//
// The tests run inside scripts/sandbox, with this folder as their read-only working directory. On PATH are
// patchbay, node and the commands of package.json.
package interop

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	sandboxedIn   = "PATCHBAY_INTEROP_DIR" // set inside the sandbox, to this folder
	scriptedModel = "SCRIPTED_MODEL"       // a stand-in for the Messages API, kept outside this repository
	patience      = 3 * time.Minute        // for one command or one condition, on a busy machine
)

func TestMain(m *testing.M) {
	var err error
	if dir := os.Getenv(sandboxedIn); dir == "" {
		err = runInSandbox()
	} else if err = os.Chdir(dir); err == nil {
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "interop:", err)
		os.Exit(1)
	}
}

// runInSandbox builds patchbay and runs this test binary again, where the user's own files are out of reach.
func runInSandbox() error {
	flag.Parse()
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	if _, err := os.Stat("node_modules/.bin"); err != nil {
		return errors.New("the peers are not installed; run: make peers")
	}
	work, err := os.MkdirTemp("", "interop")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	self, err := os.Executable()
	if err != nil {
		return err
	}

	bin := filepath.Join(work, "bin")
	build := exec.Command("go", "build", "-o", bin+"/", "../cmd/patchbay")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	// The log by which go test caches a result lies outside the sandbox.
	flags := slices.DeleteFunc(os.Args[1:], func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })
	shown := []string{"-n", "-p", bin, "-r", self}
	command := []string{filepath.Join(work, "state"), "env", sandboxedIn + "=" + here}
	if model := os.Getenv(scriptedModel); model != "" {
		shown, command = append(shown, "-r", model), append(command, scriptedModel+"="+model)
	}
	tests := exec.Command("../scripts/sandbox", slices.Concat(shown, command, []string{self}, flags)...)
	for _, cmd := range []*exec.Cmd{build, tests} {
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", cmd.Args[0], err)
		}
	}
	return nil
}

// A user has a fresh home and an empty project, in which their commands run.
type user struct {
	t       *testing.T
	home    string
	project string
	env     []string // append to it for the commands that follow
}

// newUser leaves the daemon on, as it is by default, and stops it when the test ends.
func newUser(t *testing.T) *user {
	t.Helper()
	root := t.TempDir()
	u := &user{t: t, home: filepath.Join(root, "home"), project: filepath.Join(root, "project")}
	u.env = append(os.Environ(), "HOME="+u.home)
	if err := errors.Join(os.Mkdir(u.home, 0o700), os.Mkdir(u.project, 0o700)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { u.run("patchbay", "daemon", "stop") })
	return u
}

// write makes a file and its folders, and returns its full path. A relative path counts from the project.
func (u *user) write(path, content string) string {
	u.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(u.project, path)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		u.t.Fatal(err)
	}
	return path
}

// command prepares a command for a test that needs its streams, or another folder. Pass it to finish or run it yourself.
func (u *user) command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.project, slices.Clone(u.env), 10*time.Second
	return cmd
}

// An outcome is what a finished command left.
type outcome struct {
	args           []string
	stdout, stderr string
	code           int
}

func (o outcome) String() string {
	return fmt.Sprintf("%q: exit code %d\nstdout: %.4000s\nstderr: %.4000s", o.args, o.code, o.stdout, o.stderr)
}

func (u *user) finish(cmd *exec.Cmd) outcome {
	u.t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		u.t.Fatalf("%q: %v\n%s", cmd.Args, err, &stderr)
	}
	return outcome{cmd.Args, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// run runs a command to its end, whatever its exit code.
func (u *user) run(name string, args ...string) outcome {
	u.t.Helper()
	return u.finish(u.command(name, args...))
}

// exits runs a command that must end with the given code.
func (u *user) exits(code int, name string, args ...string) outcome {
	u.t.Helper()
	got := u.run(name, args...)
	if got.code != code {
		u.t.Fatalf("want exit code %d from %v", code, got)
	}
	return got
}

// patchbay runs a command that must succeed, and returns its standard output.
func (u *user) patchbay(args ...string) string {
	u.t.Helper()
	return u.exits(0, "patchbay", args...).stdout
}

// A background is a program that runs until it is stopped or the test ends.
type background struct {
	stop   func() // kills its process group
	exited chan struct{}

	mu      sync.Mutex
	printed bytes.Buffer
}

func (b *background) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.printed.Write(data)
}

// output is what the program has written so far, on both streams.
func (b *background) output() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.printed.String()
}

// start runs a program in the background, and logs its output if the test fails.
func (u *user) start(name string, args ...string) *background {
	u.t.Helper()
	b := &background{exited: make(chan struct{})}
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = u.project, u.env, b, b, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait()
		close(b.exited)
	}()
	b.stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		<-b.exited
	})
	u.t.Cleanup(func() {
		b.stop()
		if u.t.Failed() {
			u.t.Logf("%q ended its output with:\n%s", cmd.Args, b.output()[max(len(b.output())-2000, 0):])
		}
	})
	return b
}

// serve starts a program and waits until it listens on a loopback port: u.serve(port, "env", "PORT="+port, "server").
func (u *user) serve(port, name string, args ...string) *background {
	u.t.Helper()
	b := u.start(name, args...)
	eventually(u.t, name+" listens on port "+port, func() bool {
		select {
		case <-b.exited:
			u.t.Fatalf("%s %q exited before it listened", name, args)
		default:
		}
		conn, err := net.Dial("tcp", "localhost:"+port)
		return err == nil && conn.Close() == nil
	})
	return b
}

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// eventually waits for something that another process brings about.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(patience)
	for tick := time.Tick(20 * time.Millisecond); !holds(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// fixture returns the full path of a file in this folder. A script there can import the packages of package.json.
func fixture(path string) string { return filepath.Join(os.Getenv(sandboxedIn), path) }

func wantContains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%.4000s", want, got)
		}
	}
}
