package patchbay

import (
	"sync/atomic"
	"time"
)

// An allowance lets the files be looked at before every request, and so an edit hold from the very next one,
// until requests have kept coming so fast that looking would be most of the work. It then allows a look
// every lookEvery.
type allowance struct {
	spentUntil atomic.Int64 // since start
}

const (
	lookEvery = 5 * time.Millisecond
	lookBurst = 200 * lookEvery
)

var start = time.Now()

func (a *allowance) take() bool {
	now, spent := int64(time.Since(start)), a.spentUntil.Load()
	if spent-now >= int64(lookBurst) {
		return false
	}
	a.spentUntil.Store(max(spent, now) + int64(lookEvery))
	return true
}
