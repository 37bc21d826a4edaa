package patchbay

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/mcptest"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

var (
	soakCalls = flag.Int("soak.calls", 4000, "how many calls the soak makes")
	soakSeed  = flag.Uint64("soak.seed", 1, "what chooses the soak's calls and faults")
)

const (
	soakCallers  = 32
	faultEvery   = 60 // calls, on average
	soakPatience = time.Minute
)

// An outcome is what a caller was told, which bounds how often the call may have run.
type outcome byte

const (
	answered outcome = iota // once
	unknown                 // at most once
	notRun
)

// TestSoak makes calls over every transport while all that can go wrong does. The seed fixes the calls
// and the faults, though not how they overlap.
func TestSoak(t *testing.T) {
	s := newStorm(t)
	outcomes := make([]outcome, *soakCalls)
	atStart := measure()
	// Two hosts share only their files, as two processes would.
	hosts := []*Host{s.open(), s.open()}
	s.login(hosts[0], "http")
	s.login(hosts[0], "sse")
	s.calm(hosts)
	connected := measure()

	var next atomic.Int64
	var callers sync.WaitGroup
	for range soakCallers {
		callers.Go(func() {
			for n := int(next.Add(1) - 1); n < len(outcomes) && !t.Failed(); n = int(next.Add(1) - 1) {
				outcomes[n] = s.step(hosts, n)
			}
		})
	}
	callers.Wait()
	if t.Failed() {
		return
	}

	s.calm(hosts)
	// How many idle connections a handshake leaves is a matter of chance.
	s.returnsTo(connected, 8, "with the hosts open")
	for _, host := range hosts {
		s.must(host.Close())
	}
	s.returnsTo(atStart, 0, "with the hosts closed")
	s.audit(outcomes)
}

// step makes call number n, after a fault if the dice say so.
func (s *storm) step(hosts []*Host, n int) outcome {
	dice := rand.New(rand.NewPCG(*soakSeed, uint64(n)))
	ctx, cancel := context.WithTimeout(s.Context(), soakPatience)
	defer cancel()
	host, server := hosts[dice.IntN(len(hosts))], stormServers[dice.IntN(len(stormServers))]
	if dice.IntN(faultEvery) == 0 {
		s.strike(ctx, dice, host)
	}
	text := fmt.Sprintf("#%d#%s", n, strings.Repeat("x", dice.IntN(1<<dice.IntN(17))))
	result, err := host.Call(ctx, server+".echo", json.RawMessage(`{"text":"`+text+`"}`))
	if err == nil {
		if got := mcptest.TextOf(result); got != text {
			s.Errorf("call %d to %s got the answer %.40q", n, server, got)
		}
		return answered
	}
	if !isClear(err, server) {
		s.Errorf("call %d to %s failed unclearly: %#v", n, server, err)
	}
	if strings.Contains(err.Error(), "outcome is unknown") {
		return unknown
	}
	return notRun
}

// isClear allows a call to need a login only if a fresh token expired before its one retry.
func isClear(err error, server string) bool {
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Server != server || strings.Contains(failure.Message, oauthtest.Marker) || strings.Contains(failure.Message, "context canceled") {
		return false
	}
	return failure.Kind == ErrUnreachable || failure.Kind == ErrNeedsAuth && strings.Contains(failure.Message, "no longer accepts")
}

// audit compares what the callers were told with what the servers recorded.
func (s *storm) audit(outcomes []outcome) {
	runs := make([]int, len(outcomes))
	for _, line := range s.journal() {
		if _, rest, ok := strings.Cut(line, "#"); ok {
			number, _, _ := strings.Cut(rest, "#")
			n, err := strconv.Atoi(number)
			s.must(err)
			runs[n]++
		}
	}
	var count [notRun + 1]int
	for n, told := range outcomes {
		if count[told]++; runs[n] > 1 || told == answered && runs[n] == 0 || told == notRun && runs[n] > 0 {
			s.Errorf("call %d was %s, and ran %d times", n, [...]string{"answered", "of unknown outcome", "said not to have run"}[told], runs[n])
		}
	}
	s.Logf("%d calls: %d answered, %d of unknown outcome, %d not run; %d faults, %d refreshes, %d local servers started",
		len(outcomes), count[answered], count[unknown], count[notRun], s.faults.Load(), len(s.issuer.Seen("refresh_token")), s.recorded("start"))
	if count[answered] < len(outcomes)*3/4 {
		s.Error("too few calls were answered")
	}
}

// usage is what this process holds, the remote servers included.
type usage struct{ goroutines, descriptors, processes, heapKB int }

func measure() usage {
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/proc/self/fd")
	now := usage{goroutines: runtime.NumGoroutine(), descriptors: len(descriptors), heapKB: int(memory.HeapAlloc >> 10)}
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range statuses {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			now.processes++
		}
	}
	return now
}

// returnsTo waits for what was let go to end. The heap may keep buffers and the provider's records.
func (s *storm) returnsTo(before usage, spareConnections int, when string) {
	const slackKB = 2 << 10
	deadline := time.After(soakPatience)
	for tick := time.Tick(20 * time.Millisecond); ; {
		now := measure()
		if now.goroutines <= before.goroutines+3*spareConnections && now.descriptors <= before.descriptors+2*spareConnections &&
			now.processes <= before.processes && now.heapKB <= before.heapKB+slackKB {
			s.Logf("%s: %+v before, %+v after", when, before, now)
			return
		}
		select {
		case <-tick:
		case <-deadline:
			_ = pprof.Lookup("goroutine").WriteTo(s.Output(), 1)
			s.Fatalf("%s: %+v before, %+v after", when, before, now)
		}
	}
}
