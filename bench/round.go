package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"
)

// round is what a scenario runs in: the flags, the report, and what has been
// started and must be stopped.
type round struct {
	context.Context
	report      *report
	scale       float64
	root, peers string

	// noPeers measures Mayfly alone, for profiling.
	noPeers bool

	// only picks jobs of the limits scenario by a regular expression.
	only string

	scenario string
	rounds   int
	cleanups []func() error
}

// scaled returns a row count under the -scale flag.
func (r *round) scaled(count int) int { return max(int(float64(count)*r.scale), 200) }

// scaledTime returns a duration under the -scale flag.
func (r *round) scaledTime(d time.Duration) time.Duration {
	return max(time.Duration(float64(d)*r.scale), d/10)
}

// repeat runs work once for each round. What was started before it lasts
// through them all.
func (r *round) repeat(work func() error) error {
	for i := range r.rounds {
		fmt.Fprintf(os.Stderr, "%s, round %d of %d\n", r.scenario, i+1, r.rounds)
		if err := r.within(work); err != nil {
			return err
		}
	}
	return nil
}

// repeated makes a scenario whose rounds share nothing.
func repeated(work func(*round) error) func(*round) error {
	return func(r *round) error { return r.repeat(func() error { return work(r) }) }
}

// within runs work, and then the cleanups that it has added, last first.
func (r *round) within(work func() error) (err error) {
	outer := r.cleanups
	r.cleanups = nil
	defer func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			err = errors.Join(err, cleanup())
		}
		r.cleanups = outer
	}()
	return work()
}

// errExpiredEarly says that a load took longer than was guessed for its deadline.
var errExpiredEarly = errors.New("the rows expired while they were being written; is the machine busy?")

// patiently is within, for work that guesses how long a load will take. It is to
// multiply its guess by slack, which doubles if that was not enough.
func (r *round) patiently(work func(slack time.Duration) error) error {
	for slack := time.Duration(1); ; slack *= 2 {
		if err := r.within(func() error { return work(slack) }); slack == 4 || !errors.Is(err, errExpiredEarly) {
			return err
		}
		fmt.Fprintln(os.Stderr, "a load missed its deadline; trying a later one")
	}
}

// cleanup has the innermost call of within end with undo.
func (r *round) cleanup(undo func() error) { r.cleanups = append(r.cleanups, undo) }

func (r *round) tempDir() (string, error) {
	dir, err := os.MkdirTemp(r.root, "mayfly-bench-")
	if err == nil {
		r.cleanup(func() error { return os.RemoveAll(dir) })
	}
	return dir, err
}

// inDir runs work in a directory of its own, with no garbage left from before.
func (r *round) inDir(work func(dir string) error) error {
	return r.within(func() error {
		dir, err := r.tempDir()
		if err != nil {
			return err
		}
		runtime.GC()
		return work(dir)
	})
}

// sleep is time.Sleep, cut short by an interrupt.
func (r *round) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-r.Done():
	}
}

// until asks done at every interval, until it says yes or fails.
func (r *round) until(interval time.Duration, done func() (bool, error)) error {
	for ; r.Err() == nil; r.sleep(interval) {
		if yes, err := done(); yes || err != nil {
			return err
		}
	}
	return r.Err()
}
