//go:build unix

package child

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// watchdogScript keeps a list of process groups, and ends them when its input ends. Only the owner holds the
// other end of that pipe, so this happens however the owner dies. A shell starts several times faster than
// a second copy of this program would, and needs no help from the main function of one that embeds the library.
const watchdogScript = `groups=' '
while read -r change group; do
	case $change in
	+) groups="$groups$group " ;;
	-) groups="${groups%% $group *} ${groups#* $group }" ;;
	esac
done
left=
for group in $groups; do kill -s TERM -- "-$group" && left="$left $group"; done
[ -n "$left" ] && command -p sleep 1
for group in $left; do kill -s KILL -- "-$group"; done`

// owner is this process's watchdog. It runs only while there is a group to watch.
var owner watchdog

type watchdog struct {
	mu      sync.Mutex
	watched int
	shell   *exec.Cmd // nil if none is running
	input   io.Writer
}

func (w *watchdog) watch(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watched++; w.watched == 1 {
		w.start()
	}
	w.tell('+', group)
}

func (w *watchdog) forget(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tell('-', group)
	if w.watched--; w.watched == 0 && w.shell != nil {
		_ = w.shell.Process.Kill()
		_ = w.shell.Wait()
		w.shell = nil
	}
}

// start may fail: an image without a shell still runs servers, and Stop still ends them.
func (w *watchdog) start() {
	shell := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"sh", "-c", watchdogScript, "patchbay-watchdog"}, Dir: "/", Env: []string{},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, // out of reach of a signal to the owner's group
	}
	if input, err := shell.StdinPipe(); err == nil && shell.Start() == nil {
		w.shell, w.input = shell, input
	}
}

func (w *watchdog) tell(change rune, group int) {
	if w.shell != nil {
		_, _ = fmt.Fprintf(w.input, "%c %d\n", change, group)
	}
}
