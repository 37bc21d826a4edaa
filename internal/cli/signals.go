package cli

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// unguardedFor is how long a command may talk to the daemon before it catches signals. Catching them takes
	// three threads, a tenth of a warm call, and dying does no harm there: the daemon cancels what was asked.
	unguardedFor = 10 * time.Millisecond
	// stallLimit is how long an interrupted command waits for a reader that takes none of its output.
	stallLimit = time.Second
)

// catchSignals has a signal call interrupt, so that the command can end in good order.
func (a *app) catchSignals(interrupt func()) {
	// A caught SIGPIPE, unlike an ignored one, is not handed down to servers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(caught, syscall.SIGHUP)
	}
	go func() {
		<-caught
		interrupt()
		for !a.stdout.stalls(stallLimit) && !a.stderr.stalls(stallLimit) {
			time.Sleep(stallLimit / 10)
		}
		os.Exit(exitInterrupted) // Nothing else ends a blocked write. Servers end with their owner.
	}()
}

// stalls reports whether a write is under way and takes longer than limit.
func (s *stream) stalls(limit time.Duration) bool {
	free := make(chan bool, 1)
	go func() { free <- s.broken() }()
	select {
	case <-free:
		return false
	case <-time.After(limit):
		return true
	}
}
