package mcpserver

import (
	"context"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/mcp"
)

// keepAliveEvery is such that twice as long is less than the time after which proxies commonly close
// a silent stream. Claude Code gives up on a response that has not begun within a minute.
const keepAliveEvery = 12 * time.Second

// A keepAlive sends comments on the replies that take long. They share its clock, so a quick one needs no timer.
type keepAlive struct {
	mu      sync.Mutex
	overdue map[*reply]bool // for each reply under way, whether it was so at the last tick
}

func newKeepAlive(life context.Context) *keepAlive {
	k := &keepAlive{overdue: map[*reply]bool{}}
	go func() {
		for mcp.Pause(life, keepAliveEvery) == nil {
			k.tick()
		}
	}()
	return k
}

func (k *keepAlive) tick() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for out, overdue := range k.overdue {
		if k.overdue[out] = true; overdue {
			go out.comment() // Its client may have stopped reading.
		}
	}
}

func (k *keepAlive) add(out *reply) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.overdue[out] = false
}

func (k *keepAlive) remove(out *reply) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.overdue, out)
}
