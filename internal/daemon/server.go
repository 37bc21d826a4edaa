package daemon

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/memory"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
	"github.com/patchbay-mcp/patchbay/internal/version"
)

const (
	// DefaultIdle is how long a server may go unused, and the daemon without callers.
	DefaultIdle = 30 * time.Minute
	// patience bounds each wait for a daemon that is starting, ending or stuck.
	patience = 10 * time.Second
)

type server struct {
	address
	hosts    hosts
	started  time.Time
	calls    atomic.Int64
	sessions sync.WaitGroup

	life context.Context
	stop context.CancelFunc

	mu       sync.Mutex
	callers  int
	stoppers []net.Conn // left open, so that those who asked it to stop see the process end
}

// Run is the daemon. It calls ready once it listens, and returns when it has been stopped or has had
// nothing to do for idle, and its servers have ended. The process should then exit.
func Run(ctx context.Context, cacheDir string, idle time.Duration, ready func()) error {
	at, err := locate(cacheDir)
	if err != nil {
		return err
	}
	// A predecessor holds this lock until its servers are gone; only its holder may take over the socket.
	waiting, enough := context.WithTimeout(ctx, patience)
	defer enough()
	unlock, err := safefile.Lock(waiting, at.socket)
	if err != nil {
		return err
	}
	defer unlock()
	listener, err := listen(at.socket)
	if err != nil {
		return err
	}
	s := &server{address: at, hosts: hosts{pool: patchbay.NewPool(idle)}, started: time.Now()}
	s.life, s.stop = context.WithCancel(ctx)
	defer s.stop()
	s.sessions.Go(func() { s.accept(listener) })
	ready()

	s.awaitEnd(idle)
	_ = listener.Close()
	s.sessions.Wait()
	s.hosts.sweep(0)
	return nil
}

func listen(socket string) (net.Listener, error) {
	if err := checkPrivate(filepath.Dir(socket)); err != nil {
		return nil, err
	}
	_ = os.Remove(socket) // left by a daemon that was killed
	listener, err := net.Listen("unix", socket)
	if err == nil {
		_ = os.Chmod(socket, 0o600) // The folder is what keeps others out; not every system looks at this.
	}
	return listener, err
}

func (s *server) accept(listener net.Listener) {
	for {
		socket, err := listener.Accept()
		if err != nil && s.life.Err() != nil {
			return
		} else if err != nil { // most likely out of descriptors, until some caller leaves
			time.Sleep(50 * time.Millisecond)
			continue
		}
		s.mu.Lock()
		s.callers++
		s.mu.Unlock()
		s.sessions.Go(func() {
			s.converse(socket)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.callers--
		})
	}
}

func (s *server) awaitEnd(idle time.Duration) {
	tick := time.NewTicker(min(idle, time.Second))
	defer tick.Stop()
	go memory.Tend(s.life)
	for s.life.Err() == nil {
		select {
		case <-s.life.Done():
		case <-tick.C:
			wanted := (s.hosts.sweep(idle) || time.Since(s.started) < min(idle, patience)) && s.current()
			s.mu.Lock()
			if !wanted && s.callers == 0 {
				s.stop()
			}
			s.mu.Unlock()
		}
	}
}

func (s *server) status() Status {
	return Status{
		PID: os.Getpid(), Version: version.String(), Socket: s.socket, Since: s.started,
		Memory: memory.Held(), Calls: s.calls.Load(), Servers: s.hosts.pool.Running(),
	}
}
