//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// patience bounds one command or one request, so that a hang fails its figure and not the run.
const patience = 3 * time.Minute

// A world is a home with servers configured, and an empty project.
type world struct {
	home, project string
	env           []string
	servers       entries
	untrusted     bool // so that no program checks the servers
	stops         []func()
}

// entries are servers as a config file has them.
type entries map[string]map[string]any

// echoServers are named s1, s2 and so on.
func echoServers(count, tools int, flags ...string) entries {
	servers := entries{}
	for i := range count {
		name := fmt.Sprint("s", i+1)
		servers[name] = map[string]any{"command": "echoserver", "args": append([]string{"-name", name, "-tools", strconv.Itoa(tools)}, flags...)}
	}
	return servers
}

func newWorld(servers entries) *world {
	root := must(os.MkdirTemp("", "world"))
	w := &world{home: filepath.Join(root, "home"), project: filepath.Join(root, "project"), servers: servers}
	w.env = append(os.Environ(), "HOME="+w.home)
	insist(os.Mkdir(w.project, 0o700))
	w.writeUserFile(0)
	return w
}

// writeUserFile pads ~/.claude.json with other projects, as years of use do.
func (w *world) writeUserFile(padding int) {
	const prompt = "Why does the \"nightly\" build fail?\nLook at the log, then fix it and add a test."
	history := slices.Repeat([]map[string]any{{"display": prompt, "pastedContents": map[string]any{}}}, 50)
	project := map[string]any{"allowedTools": []string{}, "hasTrustDialogAccepted": true, "history": history}
	projects := map[string]any{w.project: map[string]any{"hasTrustDialogAccepted": !w.untrusted}}
	for i := range padding / len(must(json.MarshalIndent(project, "    ", "  "))) {
		projects[fmt.Sprint("/home/user/project", i)] = project
	}
	w.writeJSON(".claude.json", map[string]any{"projects": projects, "mcpServers": w.servers})
}

// reset is the step of undoing edits.
func (w *world) reset() (time.Duration, error) {
	w.writeUserFile(0)
	return 0, nil
}

// configureMcporter gives it the same servers, kept running by its daemon or not.
func (w *world) configureMcporter(lifecycle string) {
	servers := entries{}
	for name, entry := range w.servers {
		servers[name] = map[string]any{"command": entry["command"], "args": entry["args"], "lifecycle": lifecycle}
	}
	w.writeJSON(".mcporter/mcporter.json", map[string]any{"imports": []string{}, "mcpServers": servers})
	w.stops = append(w.stops, func() { _ = w.command("mcporter", "daemon", "stop").Run() })
}

func (w *world) writeJSON(name string, value any) {
	path := filepath.Join(w.home, name)
	insist(os.MkdirAll(filepath.Dir(path), 0o700))
	insist(os.WriteFile(path, must(json.MarshalIndent(value, "", "  ")), 0o600))
}

// stopAll ends whatever runs in the world, which can then be used again.
func (w *world) stopAll() {
	for _, stop := range slices.Backward(w.stops) {
		stop()
	}
	w.stops = nil
	_ = w.command("patchbay", "daemon", "stop").Run()
}

func (w *world) close() {
	w.stopAll()
	_ = os.RemoveAll(filepath.Dir(w.home))
}

// command takes variables before the program's name, as a shell does.
func (w *world) command(words ...string) *exec.Cmd {
	program := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	cmd := exec.Command(words[program], words[program+1:]...)
	cmd.Dir, cmd.Env = w.project, slices.Concat(w.env, words[:program])
	return cmd
}

// run is the step of running a command, which must succeed and print want.
func (w *world) run(want string, words ...string) step { return w.feed("", 1, want, words...) }

// feed is run with an input, for a command that must print want the given number of times at least.
// The streams are files, so that no work of this program's is in the time.
func (w *world) feed(input string, times int, want string, words ...string) step {
	return func() (time.Duration, error) {
		inPath, outPath := filepath.Join(w.home, "input"), filepath.Join(w.home, "output")
		insist(os.WriteFile(inPath, []byte(input), 0o600))
		in, out := must(os.Open(inPath)), must(os.Create(outPath))
		defer in.Close()
		defer out.Close()
		cmd := w.command(words...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, out

		start := time.Now()
		err := cmd.Start()
		if err == nil {
			defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
			err = cmd.Wait()
		}
		took := time.Since(start)

		printed := must(os.ReadFile(outPath))
		if found := bytes.Count(printed, []byte(want)); err == nil && found < times {
			err = fmt.Errorf("%q is there %d times, not %d", want, found, times)
		}
		if err != nil {
			return 0, fmt.Errorf("%q: %w, in %.400q", words, err, printed)
		}
		return took, nil
	}
}

// start runs a command until stopAll, or until the returned function is called.
func (w *world) start(cmd *exec.Cmd) (stop func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		if cmd.ProcessState == nil {
			defer time.AfterFunc(5*time.Second, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }).Stop()
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
			_ = cmd.Wait()
		}
	}
	w.stops = append(w.stops, stop)
	return stop, nil
}

// listen starts a command with a free port in place of PORT, and returns the address once it listens there.
func (w *world) listen(words ...string) (address string, err error) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address = listener.Addr().String()
	insist(listener.Close())
	_, port, _ := net.SplitHostPort(address)
	words = slices.Clone(words)
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], "PORT", port)
	}
	if _, err := w.start(w.command(words...)); err != nil {
		return "", err
	}
	for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(5 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			return address, conn.Close()
		}
	}
	return "", fmt.Errorf("%q did not listen", words)
}

// insist is for the benchmark's own files and ports, without which it cannot go on.
func insist(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	insist(err)
	return value
}
