//go:build unix

package patchbay

import (
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/mcptest"
)

// An exclusive server holds something, as others hold a port, and is slow to let go of it.
func init() {
	roles["exclusive"] = func() {
		signal.Ignore(syscall.SIGTERM)
		held, err := os.Create("held")
		if err != nil || syscall.Flock(int(held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
			os.Exit(7)
		}
		defer held.Close()
		mcptest.Main()
		time.Sleep(200 * time.Millisecond)
	}
}

func TestTheOldProcessEndsBeforeTheNewOneStarts(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": playing("exclusive")})
	w.Pool = NewPool(0)
	host, sharer := w.open(), w.open()
	w.equal(w.call(host, "s.counter", ""), "count 1")
	w.equal(w.call(sharer, "s.counter", ""), "count 2")

	w.must(host.Restart(t.Context(), "s"))
	w.equal(w.call(host, "s.counter", ""), "count 1")

	sharer.Watch(t.Context())
	w.configure(map[string]entry{"s": playing("exclusive", "-tools=1")})
	w.equal(w.call(host, "s.counter", ""), "count 1")
	w.equal(w.call(sharer, "s.counter", ""), "count 2")
}
