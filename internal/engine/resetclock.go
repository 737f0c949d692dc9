package engine

import (
	"context"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// ClockReset says what [Store.ResetClock] did.
type ClockReset struct {
	// The store's time went back from From to To. Whatever expired between them,
	// and has not been compacted yet, is live again.
	From, To cell.Instant

	// Retimed counts the cells and deletions that were written in between.
	Retimed int64
}

// ResetClock takes the store's time back to the wall clock's, after that was
// once far in the future. It is the one way in which time moves backwards.
//
// What was written meanwhile would beat every later write and outlive its TTL,
// so it is rewritten as of now, with the life that it had left. Writes wait.
// If that fails, calling ResetClock again finishes it.
func (s *Store) ResetClock(ctx context.Context) (reset ClockReset, err error) {
	err = s.perform(ctx, func(ctx context.Context) error {
		s.catalogMu.Lock()
		defer s.catalogMu.Unlock()
		tables := s.allTables()
		for _, t := range tables {
			t.seize()
			defer t.compactMu.Unlock()
		}
		defer s.excludeWriters()()
		s.flushMu.Lock()
		defer s.flushMu.Unlock()

		before := max(s.clock.Peek(), s.lastStamp.Load())
		if err := s.clock.Reset(); err != nil {
			return err
		}
		r := &retiming{after: s.clock.Now(), through: before}
		reset = ClockReset{From: cell.Instant(max(before, r.after) / 1000), To: cell.Instant(r.after / 1000)}
		s.lastWrite.Store(int64(reset.To))
		if _, err := s.flushLocked(ctx, tables); err != nil {
			return err
		}
		if err := s.shiftPast(s.lastStamp.Load()+s.manifest.Load().PositionShift, r.after); err != nil {
			return err
		}
		for _, t := range tables {
			if err := t.retime(ctx, r); err != nil {
				return err
			}
		}
		reset.Retimed = r.count
		s.lastStamp.Store(min(s.lastStamp.Load(), r.after+time.Millisecond.Microseconds()))
		return s.commit()
	})
	return reset, err
}

// retime merges all the table's files, if any is from the future.
func (t *Table) retime(ctx context.Context, r *retiming) error {
	now, files := cell.Instant(r.after/1000), t.currentFiles()
	t.sweeper.last.Store(0)
	t.mu.Lock()
	t.lastWrite = now
	t.mu.Unlock()
	if !slices.ContainsFunc(files, func(f *file) bool { return f.Created > now+1000 || f.Newest > r.after || f.Dates.Last() > now }) {
		return nil
	}
	job := compaction.Job{Inputs: sourcesOf(files), Policy: t.Policy(), Now: t.Policy().Horizon(now)}
	added, report, err := t.merge(ctx, job, layout{retiming: r})
	if err != nil {
		return err
	}
	report.FilesIn, report.BytesIn = len(files), sizeOf(files)
	record := newCompaction(t, "resetclock", now, &report)
	return t.store.commit(change{table: t, added: added, removed: files, compaction: &record})
}

// retiming brings back the timestamps in (after, through], and the dates with them.
//
// It works on rows that are fully merged, in which every cell is newer than the
// deletions over it. Giving all deletions one timestamp and all cells the next
// keeps that so.
type retiming struct {
	after, through int64
	count          int64
}

func (r *retiming) row(row *cell.Row) {
	if row.Deletion.Exists() {
		r.deletion(&row.Deletion)
	}
	for i := range row.Cells {
		c := &row.Cells[i]
		if c.Kind == cell.Cleared {
			r.timestamp(&c.Timestamp, r.after-1)
		} else {
			r.timestamp(&c.Timestamp, r.after)
		}
		if r.date(&c.Date) && c.Kind <= cell.Expired {
			c.Expiry = max(c.Expiry-cell.Instant((r.through-r.after)/1000), c.Date)
		}
	}
	if g := &row.Generation; g.Number > r.after && g.Number <= r.through {
		g.Number = r.after
		r.date(&g.Since)
	}
}

func (r *retiming) deletion(d *cell.Deletion) {
	r.timestamp(&d.Timestamp, r.after-1)
	r.date(&d.Date)
}

func (r *retiming) timestamp(timestamp *int64, to int64) {
	if *timestamp > r.after && *timestamp <= r.through {
		*timestamp = to
		r.count++
	}
}

func (r *retiming) date(date *cell.Instant) (moved bool) {
	if moved = int64(*date) > r.after/1000; moved {
		*date = cell.Instant(min(int64(*date)-(r.through-r.after)/1000, r.after/1000))
	}
	return moved
}
