//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A figure is a measured value, or the reason why there is none.
type figure struct {
	value float64
	unit  string
	err   error
}

func (f figure) plus(other figure) figure {
	return figure{f.value + other.value, f.unit, errors.Join(f.err, other.err)}
}

// A step does one thing, checks the answer, and says how long the thing alone took.
type step func() (time.Duration, error)

const (
	fewestRounds = 3
	mostRounds   = 50_000
	callers      = 32
)

// medians takes the steps in turn, so that a busy spell on the machine weighs on all alike.
// The first round fills caches and starts daemons, and does not count.
func (b *bench) medians(steps ...step) []figure {
	figures := make([]figure, len(steps))
	times := make([][]time.Duration, len(steps))
	round := func() (working bool) {
		for i, step := range steps {
			if figures[i].err == nil {
				took, err := step()
				times[i], figures[i].err, working = append(times[i], took), err, true
			}
		}
		return working
	}
	round()
	for done, start := 1, time.Now(); round() && !b.quick && done < mostRounds; done++ {
		if done >= fewestRounds && time.Since(start) > b.budget {
			break
		}
	}
	for i := range figures {
		if figures[i].err == nil {
			counted := slices.Sorted(slices.Values(times[i][1:]))
			figures[i] = figure{value: counted[len(counted)/2].Seconds() * 1000, unit: "ms"}
		}
	}
	return figures
}

func (b *bench) median(s step) figure { return b.medians(s)[0] }

// throughput counts the steps that many callers at once finish in a second.
func (b *bench) throughput(s step) figure {
	var (
		group  sync.WaitGroup
		done   atomic.Int64
		failed atomic.Pointer[error]
	)
	start := time.Now()
	for range callers {
		group.Go(func() {
			for {
				if _, err := s(); err != nil {
					failed.Store(&err)
					return
				}
				if done.Add(1) >= 10*mostRounds || b.quick || time.Since(start) > b.budget {
					return
				}
			}
		})
	}
	group.Wait()
	if err := failed.Load(); err != nil {
		return figure{err: *err}
	}
	return figure{value: float64(done.Load()) / time.Since(start).Seconds(), unit: "calls/s"}
}

// timed makes a step of a function whose answer must hold want.
func timed(want string, ask func() ([]byte, error)) step {
	return func() (time.Duration, error) {
		start := time.Now()
		answer, err := ask()
		took := time.Since(start)
		if err == nil {
			err = check(answer, want)
		}
		return took, err
	}
}

func check(answer []byte, want string) error {
	if !bytes.Contains(answer, []byte(want)) {
		return fmt.Errorf("want %q in the answer %.400q", want, answer)
	}
	return nil
}

// after runs prepare, untimed, before each time that s runs.
func (s step) after(prepare step) step {
	return func() (time.Duration, error) {
		if _, err := prepare(); err != nil {
			return 0, err
		}
		return s()
	}
}

func failing(err error) step { return func() (time.Duration, error) { return 0, err } }
