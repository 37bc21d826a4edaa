package daemon

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// A trimmer gives memory back once a large result or list has passed, which Go would take minutes to do by itself.
type trimmer struct{ atTrim, atLook uint64 } // bytes allocated so far

// look is called about once a second. It never trims while the daemon is busy.
func (t *trimmer) look() {
	const worthwhile, quiet = 32 << 20, 1 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	now := sample[0].Value.Uint64()
	if now-t.atTrim > worthwhile && now-t.atLook < quiet {
		debug.FreeOSMemory()
		t.atTrim = now
	}
	t.atLook = now
}

func memoryHeld() int64 {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int64(memory.Sys - memory.HeapReleased)
}
