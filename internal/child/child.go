// Package child runs a server as a process and sees to it that the server's whole tree ends:
// when it is stopped, when it exits, and when its owner dies.
package child

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/config"
)

const surveyEvery = 2 * time.Second

// How long each stage of a stop may take. A server that obeys is never kept waiting. The first stage is short
// because any pending timer keeps a Node server alive past the end of its input, and the user waits for it.
const (
	inputGrace     = 100 * time.Millisecond // from the end of its input to SIGTERM
	terminateGrace = time.Second            // from SIGTERM to SIGKILL
	killGrace      = 250 * time.Millisecond // for the system to remove what was killed
	drainGrace     = 250 * time.Millisecond // for a process that has left the tree to let go of stderr
)

// Process is a running server. Call Stop even if it has exited, to release its pipes.
type Process struct {
	Stdin  *os.File
	Stdout *os.File

	cmd      *exec.Cmd
	tree     *tree
	stopOnce sync.Once
	stopping chan struct{}
	exited   chan struct{} // the server itself is gone; its descendants may not be
	done     chan struct{}
}

// Start runs the launch's command, with no shell, and copies its standard error to stderr, which may be nil.
func Start(launch config.Launch, stderr io.Writer) (*Process, error) {
	if launch.DataDir != "" {
		_ = os.MkdirAll(launch.DataDir, 0o700) // On a read-only home, a server that does not need it can still run.
	}
	path, err := LookPath(launch)
	if err != nil {
		return nil, err
	}
	// A nil Env would hand the child this process's own.
	cmd := &exec.Cmd{Path: path, Args: append([]string{launch.Command}, launch.Args...), Dir: launch.Dir, Env: append([]string{}, launch.Env...)}

	// These are not exec's pipes, which Wait would close before the last answer is read.
	theirIn, ourIn, errIn := os.Pipe()
	ourOut, theirOut, errOut := os.Pipe()
	ourErr, theirErr, errErr := os.Pipe()
	defer closeAll(theirIn, theirOut, theirErr)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirIn, theirOut, theirErr

	p := &Process{
		Stdin: ourIn, Stdout: ourOut, cmd: cmd,
		stopping: make(chan struct{}), exited: make(chan struct{}), done: make(chan struct{}),
	}
	if err = errors.Join(errIn, errOut, errErr); err == nil {
		p.tree, err = startTree(cmd)
	}
	if err != nil {
		closeAll(ourIn, ourOut, ourErr)
		return nil, startFailure(launch, path, err)
	}
	go func() {
		_ = cmd.Wait() // Exit reports the outcome
		close(p.exited)
	}()
	go p.supervise(ourErr, stderr)
	return p, nil
}

// Pid returns the server's process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed when the whole tree is gone and nothing more will be written to stderr.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit says how the server ended, as "exit status 3" or "signal: killed". It is empty while the server runs.
func (p *Process) Exit() string {
	select {
	case <-p.exited:
		return p.cmd.ProcessState.String()
	default:
		return ""
	}
}

// Memory returns the bytes that the tree holds, or 0 once the server has exited.
func (p *Process) Memory() int64 {
	if p.Exit() != "" {
		return 0
	}
	return p.tree.memory()
}

// Stop closes the server's input, then terminates its tree, then kills it, and returns as soon as it is gone.
// It may be called again, and from several goroutines.
func (p *Process) Stop() {
	p.stopOnce.Do(func() { close(p.stopping) })
	<-p.done
	closeAll(p.Stdin, p.Stdout)
}

// supervise is the only goroutine that signals the tree.
func (p *Process) supervise(pipe *os.File, stderr io.Writer) {
	drained := make(chan struct{})
	go func() {
		drain(pipe, stderr)
		close(drained)
	}()

	if p.attend() {
		p.tree.adoptStrays()
		closeAll(p.Stdin)
		await(p.exited, inputGrace)
	}
	if p.tree.terminate() && !p.awaitTree(terminateGrace) {
		p.tree.kill()
		p.awaitTree(killGrace)
	}
	p.tree.release()

	await(drained, drainGrace)
	closeAll(pipe)
	<-drained
	close(p.done)
}

// attend returns when the server has exited or is to be stopped. Until then it keeps track of the tree,
// since after a crash of the server or of its owner it is too late to look.
func (p *Process) attend() (stopping bool) {
	for tick := time.Tick(surveyEvery); ; p.tree.adoptStrays() {
		select {
		case <-p.exited:
			return false
		case <-p.stopping:
			return true
		case <-tick:
		}
	}
}

// awaitTree polls for descendants, because only a parent is told when a process ends.
func (p *Process) awaitTree(limit time.Duration) (gone bool) {
	deadline := time.Now().Add(limit)
	if !await(p.exited, limit) {
		return false
	}
	for pause := time.Millisecond; p.tree.alive(); pause = min(2*pause, 32*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func await(event <-chan struct{}, limit time.Duration) bool {
	select {
	case <-event:
		return true
	case <-time.After(limit):
		return false
	}
}

// drain reads on when to fails, so that a full disk never blocks a server on its stderr.
func drain(from io.Reader, to io.Writer) {
	buffer := make([]byte, 4096)
	for {
		n, err := from.Read(buffer)
		if n > 0 && to != nil {
			_, _ = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
