package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// A table with PurgeWithin spends that time as follows: half on the grace of
// its tombstones, a quarter waiting for the next sweep, and a quarter for the
// sweep to finish.
const (
	gracePart = 2
	sweepPart = 4
)

// sweeper is the state of a table's sweeps. Table.compactMu guards all but last.
type sweeper struct {
	last atomic.Int64 // a cell.Instant

	// Of the files with serials up to disjoint, none shares a key with another or
	// hides a live cell in it.
	disjoint uint64
}

// sweepInterval returns how often the store must look for sweeps that are due.
func (s *Store) sweepInterval() time.Duration {
	interval := tick
	for _, t := range *s.tables.Load() {
		if within := t.config.Load().PurgeWithin; within > 0 {
			interval = min(interval, within/sweepPart/2)
		}
	}
	return interval
}

func (s *Store) sweepAllDue(ctx context.Context) (failure error) {
	s.sweepMu.Lock()
	defer s.sweepMu.Unlock()
	for _, t := range s.allTables() {
		within, now := t.config.Load().PurgeWithin, s.planningTime()
		if within == 0 || now < cell.Instant(t.sweeper.last.Load()).Add(within/sweepPart) {
			continue
		}
		if err := t.sweep(ctx); err == nil {
			t.sweeper.last.Store(int64(now))
		} else if !errors.Is(err, ErrDropped) {
			failure = errors.Join(failure, err)
		}
	}
	return failure
}

// sweep leaves no file of the store with a value of the table that has expired,
// or been deleted or overwritten, or with a tombstone that is past its grace.
func (t *Table) sweep(ctx context.Context) error {
	marked, err := t.markDying(ctx)
	if err != nil {
		return err
	}
	if err := t.eraseFromLog(ctx); err != nil {
		return err
	}
	t.seize()
	defer t.compactMu.Unlock()
	defer t.advanceHold(marked)()
	files := t.currentFiles()
	j := job{urgency: deadline, Task: compaction.Task{Split: true, Reason: "purge_within"}}
	if j.inputs, err = t.filesToSweep(ctx, files); err != nil {
		return err
	}
	// Tombstones that hide something stay, and name it for the next round.
	for len(j.inputs) > 0 {
		added, _, err := t.compact(ctx, j)
		if err != nil {
			return err
		}
		blocked := slices.DeleteFunc(added, func(f *file) bool { return len(f.Blockers) == 0 })
		j.inputs = slices.DeleteFunc(slices.Clone(t.currentFiles()), func(f *file) bool {
			return !slices.ContainsFunc(blocked, func(b *file) bool { return b == f || slices.Contains(b.Blockers, f.Number) })
		})
	}
	if len(files) > 0 {
		t.sweeper.disjoint = files[len(files)-1].serial
	}
	return nil
}

// eraseFromLog flushes whatever keeps the table's records in the commit log.
func (t *Table) eraseFromLog(ctx context.Context) error {
	t.mu.Lock()
	last := t.lastSegment
	t.mu.Unlock()
	raise(&t.store.overdueSegment, last)
	return t.store.flushDue(ctx, false)
}

func (t *Table) filesToSweep(ctx context.Context, files []*file) ([]*file, error) {
	policy := t.Policy()
	now := policy.Horizon(t.store.Now())
	dirty := map[*file]bool{}
	for i, f := range files {
		dirty[f] = dirty[f] || f.Expiries.First() <= now || f.HasPurgeable(policy, now) ||
			f.DroppedColumns < len(policy.Dropped) || f.reader.Summary().Outdated
		earlier := t.sweeper.uncompared(f, files[:i])
		sharing, err := compaction.SharingKeys(ctx, f.reader, sourcesOf(earlier), nil)
		if err != nil {
			return nil, err
		}
		for _, other := range sharing {
			dirty[f], dirty[earlier[other]] = true, true
		}
		if !f.hasWideDeletions() {
			continue
		}
		// What these hide cannot wait for their purge: a deletion that keeps being
		// repeated, or widened, never gets past its grace.
		others := t.sweeper.uncompared(f, files)
		covered, err := compaction.Covering(ctx, f.reader, sourcesOf(others), policy, now)
		if err != nil {
			return nil, err
		}
		for _, other := range covered {
			dirty[f], dirty[others[other]] = true, true
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return !dirty[f] }), nil
}

// uncompared returns those of the files that no sweep has compared with f.
func (s *sweeper) uncompared(f *file, files []*file) []*file {
	return slices.DeleteFunc(slices.Clone(files), func(other *file) bool {
		return other == f || max(f.serial, other.serial) <= s.disjoint
	})
}

func raise(value *atomic.Uint64, least uint64) {
	for known := value.Load(); known < least && !value.CompareAndSwap(known, least); {
		known = value.Load()
	}
}
