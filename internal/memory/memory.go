// Package memory fits the heap of a long-running process to its load: roomy under traffic, and small at rest.
package memory

import (
	"context"
	"math/bits"
	"runtime"
	"runtime/debug"
	"time"
)

const (
	lookEvery = 250 * time.Millisecond
	// Bytes allocated: in one look when busy and when quiet, and since the last trim for another to be worthwhile.
	busy, quiet, worthwhile = 16 << 20, 8 << 20, 32 << 20
	// A relay's live heap is so small that the collector would run hundreds of times a second. Ballast adds
	// a fixed amount of room, where a higher GOGC would multiply the cost of a large result.
	ballastSize = 16 << 20
)

// Tend looks after the heap until ctx ends. Once a large result or a burst has passed it gives
// the memory back, which Go would take minutes to do by itself.
func Tend(ctx context.Context) {
	var ballast []byte
	var atLook, atTrim uint64
	var rested uint            // quiet looks in a row
	var stats runtime.MemStats // Importing runtime/metrics would slow the start of every command.
	for tick := time.Tick(lookEvery); ; runtime.KeepAlive(ballast) {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		runtime.ReadMemStats(&stats)
		now := stats.TotalAlloc
		if rested++; now-atLook >= quiet {
			rested = 0
		}
		switch {
		case now-atLook > busy && ballast == nil:
			ballast = make([]byte, ballastSize)
		case now-atTrim > worthwhile && bits.OnesCount(rested) == 1:
			ballast = nil
			debug.FreeOSMemory()
			// What is still in a pool, or on its way to a slow reader, takes more tries, ever further apart.
			if runtime.ReadMemStats(&stats); stats.HeapAlloc < ballastSize {
				atTrim = now
			}
		}
		atLook = now
	}
}

// Held returns the bytes that the process has from the system.
func Held() int64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.Sys - stats.HeapReleased)
}
