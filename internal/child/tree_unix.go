//go:build unix

package child

import (
	"os/exec"
	"slices"
	"syscall"
)

// A tree is the process group that a server leads, and any that its descendants have made for themselves.
type tree struct {
	root   int
	groups []int
}

// startTree gives the server a session of its own. Ctrl-C then reaches only its owner, who stops it in order,
// and a server that opens the terminal fails at once where a background group would be suspended.
func startTree(cmd *exec.Cmd) (*tree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t := &tree{root: cmd.Process.Pid}
	t.add(t.root) // the first one starts the watchdog, while the server is starting too
	return t, nil
}

func (t *tree) add(group int) {
	t.groups = append(t.groups, group)
	owner.watch(group)
}

// adoptStrays takes in descendants that have left the server's group, as browsers do.
// They can be found only while the server is still their ancestor.
func (t *tree) adoptStrays() {
	t.groups = slices.DeleteFunc(t.groups, func(group int) bool {
		ended := group != t.root && syscall.Kill(-group, 0) != nil // Its number may go to a stranger.
		if ended {
			owner.forget(group)
		}
		return ended
	})
	for _, pid := range descendants(t.root) {
		if group, err := syscall.Getpgid(pid); err == nil && group > 1 && !slices.Contains(t.groups, group) {
			t.add(group)
		}
	}
}

func (t *tree) terminate() (found bool) { return t.signal(syscall.SIGTERM) }

func (t *tree) kill() { t.signal(syscall.SIGKILL) }

func (t *tree) alive() bool { return t.signal(0) }

func (t *tree) signal(signal syscall.Signal) (found bool) {
	for _, group := range t.groups {
		if syscall.Kill(-group, signal) == nil {
			found = true
		}
	}
	return found
}

func (t *tree) release() {
	for _, group := range t.groups {
		owner.forget(group)
	}
}

func (t *tree) memory() int64 { return resident(append(descendants(t.root), t.root)) }
