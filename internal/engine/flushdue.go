package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
)

const (
	// maxSegments bounds the files of the commit log.
	maxSegments = 64

	// Dead data leaves a memtable, and so the log, once writes have paused for
	// idleTime, if it is half the memtable; and after deadTime in any case.
	idleTime = 3 * time.Second
	deadTime = time.Hour
)

// flushDue flushes what memory, the log's size and deadlines call for. With
// tidy, it also flushes to get dead data off the disk.
func (s *Store) flushDue(ctx context.Context, tidy bool) error {
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	for {
		tables := s.tablesToFlush(tidy)
		if len(tables) == 0 && s.log.Err() == nil && !s.logHasUnneededSegments() {
			return nil
		}
		if _, err := s.flushLocked(ctx, tables); err != nil || len(tables) == 0 {
			return err
		}
	}
}

// logHasUnneededSegments reports whether a flush of no table would shorten the
// log. It may be the open segment that only a dropped table wrote to.
func (s *Store) logHasUnneededSegments() bool {
	segments := s.log.Segments()
	return len(segments) > 0 && !slices.ContainsFunc(s.allTables(), func(t *Table) bool {
		return t.firstSegment(true) <= segments[0].Number
	})
}

func (s *Store) tablesToFlush(tidy bool) []*Table {
	type candidate struct {
		*Table
		size int64
	}
	var due []*Table
	var others []candidate
	now, retired := s.planningTime(), max(s.segmentToRetire(), s.overdueSegment.Load())
	stale := s.staleSegment.Load()
	if now < cell.Instant(s.lastWrite.Load()).Add(idleTime) {
		stale = 0
	}
	excess := -s.options.MemtableLimit / 2
	if active := s.memory.active.Load(); active >= s.options.MemtableLimit {
		excess += active
	}
	for _, t := range s.allTables() {
		untidy := tidy && t.AutoCompaction()
		t.mu.Lock()
		size := t.memtable.Size()
		untidy = untidy && (t.segment <= stale || t.memtableIsDead(now) || t.memtable.Outdated() || t.memtableWastesReads())
		if len(t.version.frozen) > 0 || size > 0 && (t.segment <= retired || untidy) {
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

// memtableIsDead reports whether the memtable holds dead data that has waited
// long enough. The caller holds t.mu.
func (t *Table) memtableIsDead(now cell.Instant) bool {
	deaths, total := t.memtable.Deaths()
	_, dead := deaths.Through(now)
	return 2*dead >= total && now >= t.lastWrite.Add(idleTime) || deaths.First() <= now.Add(-deadTime)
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
