package engine

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// flush flushes some tables together, and reports on the first.
func (s *Store) flush(ctx context.Context, tables []*Table) (compaction.Report, error) {
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	return s.flushLocked(ctx, tables)
}

func (s *Store) flushLocked(ctx context.Context, tables []*Table) (total compaction.Report, err error) {
	defer func() {
		if ctx.Err() == nil {
			s.memory.announce(err)
		}
		s.background.wake()
	}()
	asked := tables
	next, logErr := s.freeze(tables)
	if logErr != nil {
		// A write that spans tables must survive whole or not at all. Without
		// the log, only flushing every table in one step ensures that.
		tables = s.allTables()
		next, _ = s.freeze(tables)
	}
	changes, reports, err := s.writeAllFrozen(ctx, tables)
	if err != nil {
		return total, err
	}
	for i := range changes {
		if changes[i].flushed = next; len(asked) > 0 && changes[i].table == asked[0] {
			total = *reports[i]
		}
	}
	if len(changes) > 0 || s.logHasUnneededSegments() {
		err = s.commit(changes...)
	}
	if err == nil && logErr != nil {
		s.log.Restart()
	}
	return total, err
}

// tablesAtOnce is how many tables a flush writes side by side. Each waits for two
// syncs, and no memory is free until the last of what may be hundreds is done.
const tablesAtOnce = 16

// writeAllFrozen returns a change and a report for each of the tables that has
// frozen memtables.
func (s *Store) writeAllFrozen(ctx context.Context, tables []*Table) ([]change, []*compaction.Report, error) {
	changes, reports := make([]change, len(tables)), make([]*compaction.Report, len(tables))
	group, ctx := errgroup.WithContext(ctx)
	if group.SetLimit(tablesAtOnce); s.options.Foreground {
		group.SetLimit(1)
	}
	for i, t := range tables {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				changes[i], reports[i], err = t.writeFrozen(ctx)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		for _, c := range changes {
			discardFiles(c.added, true)
		}
		return nil, nil, err
	}
	return slices.DeleteFunc(changes, func(c change) bool { return c.table == nil }),
		slices.DeleteFunc(reports, func(r *compaction.Report) bool { return r == nil }), nil
}

// freeze ends the tables' memtables and the log's segment together. It returns
// the next segment, and the log's failure if it has one.
func (s *Store) freeze(tables []*Table) (next uint64, err error) {
	_ = s.log.Sync() // most of Seal's work, done while writers can go on
	s.commitMu.Lock()
	defer s.commitMu.Unlock()
	next, err = s.log.Seal()
	s.manifestMu.Lock()
	defer s.manifestMu.Unlock()
	for _, t := range tables {
		t.freeze()
	}
	return next, err
}

// writeFrozen writes the frozen memtables to files. The report is nil if there
// are none.
func (t *Table) writeFrozen(ctx context.Context) (change, *compaction.Report, error) {
	now := t.store.Now() // first: the policy must be no older than the time
	t.mu.Lock()
	current, policy := t.version, t.Policy()
	current.holders.Add(1)
	t.mu.Unlock()
	defer current.release()
	if len(current.frozen) == 0 {
		return change{}, nil, nil
	}
	job := compaction.Job{Inputs: current.sources[:len(current.frozen)], Policy: policy, Now: policy.Horizon(now)}
	var deaths cell.Timeline
	var size int64
	for _, m := range current.frozen {
		deaths.AddAll(job.Now, m.deaths)
		size += m.written
	}
	compare := &comparison{current.files, policy}
	added, report, err := t.merge(ctx, job, layout{cuts: t.cuts(deaths, size, job.Now), compare: compare})
	return change{table: t, added: added, compared: compare}, &report, err
}
