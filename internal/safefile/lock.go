package safefile

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	lockPoll  = 4 * time.Millisecond
	lockWait  = 30 * time.Second
	lockStale = 10 * time.Second // as in Claude Code
)

// Lock waits until no other process or goroutine holds the lock for path, one of patchbay's own files.
// The lock is a file beside it, path.lock, which the system releases if the holder dies.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, failed("lock", path, err)
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, failed("lock", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// lockShared takes the lock that Claude Code takes: a directory, path.lock, which exists only while it is held.
// It also reports whether it found a lock whose holder had died.
func lockShared(ctx context.Context, path string) (unlock func(), recovered bool, err error) {
	lock := path + ".lock"
	for deadline := time.Now().Add(lockWait); time.Now().Before(deadline); {
		err := os.Mkdir(lock, 0o700)
		if err == nil {
			return holdShared(lock), recovered, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, false, failed("write", path, err)
		}
		recovered = breakStale(lock) || recovered
		select {
		case <-ctx.Done():
			return nil, false, failed("lock", path, ctx.Err())
		case <-time.After(lockPoll/2 + rand.N(lockPoll)):
		}
	}
	return nil, false, fault.New(fault.Failure, "cannot write %s: another program has kept it locked for %v", path, lockWait).
		WithHint("try again; if nothing is writing it, run: rmdir %s", text.ShellWord(lock))
}

// holdShared keeps a lock fresh, so that nobody takes it for abandoned while a slow disk holds up the write.
func holdShared(lock string) (unlock func()) {
	touch := func() { _ = os.Chtimes(lock, time.Now(), time.Now()) }
	touch() // A network drive would otherwise stamp it by its own clock.
	released := make(chan struct{})
	go func() {
		for {
			select {
			case <-released:
				return
			case <-time.After(lockStale / 4):
				touch()
			}
		}
	}()
	return func() {
		close(released)
		_ = os.Remove(lock)
	}
}

// breakStale removes an abandoned lock. Waiters take turns at this through a second lock: of two that
// both saw the old one, the slower would otherwise remove the one that the faster has just taken.
func breakStale(lock string) bool {
	if !stale(lock) {
		return false
	}
	turn := lock + ".break"
	if os.Mkdir(turn, 0o700) != nil {
		if stale(turn) {
			_ = os.Remove(turn)
		}
		return false
	}
	defer os.Remove(turn)
	return stale(lock) && os.Remove(lock) == nil
}

func stale(lock string) bool {
	info, err := os.Lstat(lock)
	return err == nil && time.Since(info.ModTime()) > lockStale
}
