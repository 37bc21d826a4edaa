//go:build unix

// Package termtest runs a program on a pseudo-terminal, and shows what a person would see there.
package termtest

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// patience only turns a hang into a failure that shows the screen.
const patience = time.Minute

// Terminal is a running program and its screen.
type Terminal struct {
	cmd     *exec.Cmd
	tty     *os.File
	changed chan struct{} // closed at the end of the output

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      []byte
}

// Start runs cmd on a terminal of a size.
func Start(cmd *exec.Cmd, columns, rows uint16) (*Terminal, error) {
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: columns, Rows: rows})
	if err != nil {
		return nil, err
	}
	t := &Terminal{cmd: cmd, tty: tty, changed: make(chan struct{}, 1), emulator: vt.NewEmulator(int(columns), int(rows))}
	go func() {
		_, _ = io.Copy(tty, t.emulator) // its answers to the program's queries
		_, _ = io.Copy(io.Discard, t.emulator)
	}()
	go t.show()
	return t, nil
}

func (t *Terminal) show() {
	defer close(t.changed)
	for chunk := make([]byte, 32<<10); ; {
		n, err := t.tty.Read(chunk)
		if err != nil {
			return
		}
		t.With(func(screen *vt.Emulator) {
			t.raw = append(t.raw, chunk[:n]...)
			_, _ = screen.Write(chunk[:n])
		})
		select {
		case t.changed <- struct{}{}:
		default:
		}
	}
}

// With lends the screen, which holds still meanwhile.
func (t *Terminal) With(use func(*vt.Emulator)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	use(t.emulator)
}

// Text returns the screen without its styles.
func (t *Terminal) Text() (text string) {
	t.With(func(screen *vt.Emulator) { text = screen.String() })
	return text
}

// Raw returns every byte that the program has written.
func (t *Terminal) Raw() (raw string) {
	t.With(func(*vt.Emulator) { raw = string(t.raw) })
	return raw
}

// Type sends keys.
func (t *Terminal) Type(keys string) { _, _ = io.WriteString(t.tty, keys) } // Await tells if the program has ended.

// Resize changes the size of the window.
func (t *Terminal) Resize(columns, rows uint16) error {
	t.With(func(screen *vt.Emulator) { screen.Resize(int(columns), int(rows)) })
	return pty.Setsize(t.tty, &pty.Winsize{Cols: columns, Rows: rows})
}

// Await waits until the screen holds every text at once. Any run of white space matches any other.
func (t *Terminal) Await(texts ...string) error {
	fold := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	for timeout, open := time.After(patience), true; ; {
		screen, missing := t.Text(), ""
		for _, text := range texts {
			if !strings.Contains(fold(screen), fold(text)) {
				missing = text
			}
		}
		if missing == "" {
			return nil
		} else if !open {
			return fmt.Errorf("%q never appeared on:\n%s", missing, screen)
		}
		select {
		case _, open = <-t.changed:
		case <-timeout:
			open = false
		}
	}
}

// Wait returns the program's exit code once it has ended, which it sees to if that takes too long.
func (t *Terminal) Wait() int {
	defer time.AfterFunc(patience, func() { _ = t.cmd.Process.Kill() }).Stop()
	_ = t.cmd.Wait()
	for range t.changed { //nolint:revive // The rest of the output has to reach the screen.
	}
	_ = t.tty.Close()
	_ = t.emulator.InputPipe().(io.Closer).Close()
	return t.cmd.ProcessState.ExitCode()
}
