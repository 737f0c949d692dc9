package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/compaction"
)

// maxSegments bounds the files of the commit log.
const maxSegments = 64

// Flush writes the table's memtable to disk. It drops expired values, but
// never purges.
func (t *Table) Flush(ctx context.Context) (report compaction.Report, err error) {
	err = t.store.perform(ctx, func(ctx context.Context) error {
		report, err = t.store.flush(ctx, []*Table{t})
		return err
	})
	return report, err
}

// flush flushes some tables together, and reports on them as one.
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
	next, logErr := s.freeze(tables)
	if logErr != nil {
		// A write that spans tables must survive whole or not at all. Without
		// the log, only flushing every table in one step ensures that.
		tables = s.allTables()
		next, _ = s.freeze(tables)
	}
	var changes []change
	for _, t := range tables {
		added, report, err := t.writeFrozen(ctx)
		if err != nil {
			for _, c := range changes {
				discardFiles(c.added, true)
			}
			return total, err
		}
		if report != nil {
			changes = append(changes, change{table: t, added: added, flushed: next})
			total.Add(report)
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
func (t *Table) writeFrozen(ctx context.Context) ([]*file, *compaction.Report, error) {
	t.mu.Lock()
	frozen := t.version.sources[:len(t.version.frozen)]
	t.mu.Unlock()
	if len(frozen) == 0 {
		return nil, nil, nil
	}
	files, report, err := t.merge(ctx, compaction.Job{Inputs: frozen, Policy: &t.config.Load().Policy, Now: t.store.Now()}, 0)
	return files, &report, err
}

func (s *Store) logHasUnneededSegments() bool {
	segments := s.log.Segments()
	return len(segments) > 0 && segments[0].Number < s.firstNeededSegment(nil)
}

// flushDue flushes until nothing more is due.
func (s *Store) flushDue(ctx context.Context) error {
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	for {
		tables := s.tablesToFlush()
		if len(tables) == 0 && s.log.Err() == nil && !s.logHasUnneededSegments() {
			return nil
		}
		if _, err := s.flushLocked(ctx, tables); err != nil || len(tables) == 0 {
			return err
		}
	}
}

// tablesToFlush returns the tables that hold too much memory or too much log,
// and those whose last flush failed.
func (s *Store) tablesToFlush() []*Table {
	type candidate struct {
		*Table
		size int64
	}
	var due []*Table
	var others []candidate
	oldSegment := s.segmentToRetire()
	excess := s.memory.active.Load()
	if excess < s.options.MemtableLimit {
		excess = 0
	}
	excess -= s.options.MemtableLimit / 2
	for _, t := range s.allTables() {
		t.mu.Lock()
		size := t.memtable.Size()
		if len(t.version.frozen) > 0 || size > 0 && t.segment <= oldSegment {
			due, excess = append(due, t), excess-size
		} else if size > 0 {
			others = append(others, candidate{t, size})
		}
		t.mu.Unlock()
	}
	slices.SortStableFunc(others, func(a, b candidate) int { return cmp.Compare(b.size, a.size) })
	for ; excess > 0 && len(others) > 0; others = others[1:] {
		due, excess = append(due, others[0].Table), excess-others[0].size
	}
	return due
}

// segmentToRetire returns the newest segment that must go for the log to be
// back within its limits, with room to spare; or 0 if it is within them.
func (s *Store) segmentToRetire() uint64 {
	segments := s.log.Segments()
	var size int64
	for _, segment := range segments {
		size += segment.Size
	}
	if size < s.options.logLimit() && len(segments) < maxSegments {
		return 0
	}
	return segments[(len(segments)-1)/2].Number
}
