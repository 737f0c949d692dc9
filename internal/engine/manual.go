package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// CompactOptions configures [Table.Compact].
type CompactOptions struct {
	// IgnoreGrace purges tombstones without waiting for their grace.
	IgnoreGrace bool

	// Partition, if set, is a key whose partition's files alone are merged.
	Partition cell.Key
}

// Compact flushes the table and merges its files.
func (t *Table) Compact(ctx context.Context, options CompactOptions) (compaction.Report, error) {
	return t.onRequest(ctx, func(files []*file) []job {
		j := job{inputs: files, ignoreGrace: options.IgnoreGrace}
		j.Reason, j.Split = "major compaction", true
		if options.Partition != nil {
			partition := options.Partition.Partition()
			j.Reason = "compaction of a partition"
			j.inputs = slices.DeleteFunc(slices.Clone(files), func(f *file) bool {
				return !cell.Concerns(f.reader, partition, partition.AppendEnd())
			})
		}
		return []job{j}
	})
}

// GarbageCollect flushes the table and rewrites each file on its own, without
// what the others hide. It needs little free space, and keeps the files apart.
func (t *Table) GarbageCollect(ctx context.Context) (compaction.Report, error) {
	return t.onRequest(ctx, func(files []*file) (jobs []job) {
		// Old data goes first, and with it the need for newer tombstones.
		for _, f := range slices.SortedStableFunc(slices.Values(files), func(a, b *file) int { return cmp.Compare(a.Oldest, b.Oldest) }) {
			jobs = append(jobs, job{inputs: []*file{f}, Task: compaction.Task{Level: f.Level, DropHidden: true, Reason: "garbage collection"}})
		}
		return jobs
	})
}

// onRequest flushes the table and runs the jobs that plan makes of its files.
func (t *Table) onRequest(ctx context.Context, plan func([]*file) []job) (total compaction.Report, err error) {
	if err := t.Mend(ctx); err != nil {
		return total, err
	}
	err = t.store.perform(ctx, func(ctx context.Context) error {
		defer t.store.background.wake()
		t.seize()
		defer t.compactMu.Unlock()
		flushed, err := t.store.flush(ctx, t.withDerived())
		if err != nil {
			return err
		}
		total = compaction.Report{Expired: flushed.Expired, Shadowed: flushed.Shadowed}
		for _, j := range plan(t.currentFiles()) {
			j.urgency = requested
			_, report, err := t.compact(ctx, j)
			if err != nil {
				return err
			}
			total.Add(&report)
		}
		return nil
	})
	for _, derived := range t.withDerived()[1:] {
		if err != nil {
			break
		}
		if _, failure := derived.onRequest(ctx, plan); failure != nil && !errors.Is(failure, ErrDropped) {
			err = fmt.Errorf("%s: %w", derived.Name(), failure)
		}
	}
	return total, err
}

// Flush writes the table's memtable to disk. It drops expired values, but
// never purges.
func (t *Table) Flush(ctx context.Context) (report compaction.Report, err error) {
	err = t.store.perform(ctx, func(ctx context.Context) error {
		report, err = t.store.flush(ctx, t.withDerived())
		return err
	})
	return report, err
}

// Drain refuses all further writes, and flushes every table, so that the next
// start has no log to replay.
func (s *Store) Drain(ctx context.Context) error {
	return s.perform(ctx, func(ctx context.Context) error {
		s.drained.Store(true)
		_, err := s.flush(ctx, s.allTables())
		return err
	})
}

// Drained reports whether [Store.Drain] has been called.
func (s *Store) Drained() bool { return s.drained.Load() }

// Settle returns when every flush and compaction that is due is done.
func (s *Store) Settle(ctx context.Context) error {
	return s.perform(ctx, func(ctx context.Context) error { return s.settle(ctx, s.planningTime()) })
}
