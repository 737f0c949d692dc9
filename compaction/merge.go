package compaction

import (
	"context"

	"github.com/mayfly-db/mayfly/cell"
)

// Job describes a merge.
type Job struct {
	Inputs []cell.Source
	Policy *cell.Policy
	Now    cell.Instant

	// Purge allows tombstones to be discarded. Outside must then hold every
	// other source of the table, memtables included.
	Purge   bool
	Outside []cell.Source

	// IgnoreGrace purges tombstones whatever their age.
	IgnoreGrace bool

	// DropHidden, if set, removes from a row what durable sources outside hide.
	DropHidden func(cell.Key, *cell.Row) error

	// Pace, if set, is told now and then how many more bytes have been read. It may
	// sleep, or end the merge with an error.
	Pace func(bytes int64) error

	// allBlockers has a purge find every source in which a tombstone hides
	// something, where the first would do.
	allBlockers bool
}

// Output takes what a merge keeps, in the order of keys and starts. Its
// arguments are borrowed.
type Output interface {
	AddRow(key cell.Key, row *cell.Row) error
	AddSpan(span *cell.Span) error
}

// Report says what a merge did.
type Report struct {
	// Expired counts the cells whose values were dropped.
	Expired int64
	// Shadowed counts the cells that a newer write, a deletion or a dropped
	// column hid, and that were therefore discarded.
	Shadowed int64
	// Purged counts the tombstones that were discarded.
	Purged cell.Census
	// Blocked counts the tombstones past their grace that were kept because they
	// hide something in the Blockers, which are indexes into Job.Outside.
	Blocked  int64
	Blockers []int

	// Kept counts the output. It and the sizes are filled in by whoever owns
	// the files.
	Kept              cell.Census
	FilesIn, FilesOut int
	BytesIn, BytesOut int64
}

// Add adds the counts of another merge to r.
func (r *Report) Add(other *Report) {
	r.Expired += other.Expired
	r.Shadowed += other.Shadowed
	r.Purged.Add(&other.Purged)
	r.Blocked += other.Blocked
	r.Kept.Add(&other.Kept)
	r.FilesIn += other.FilesIn
	r.FilesOut += other.FilesOut
	r.BytesIn += other.BytesIn
	r.BytesOut += other.BytesOut
}

// Merge runs job and sends what it keeps to out.
func Merge(ctx context.Context, job Job, out Output) (Report, error) {
	m := merge{Job: job, out: out, purger: newPurger(&job)}
	defer m.purger.close()
	m.spans = cell.NewSpanMerger(job.Inputs, cell.FirstKey)
	defer m.spans.Close()
	var rows cell.Merger
	rows.StartAll(job.Inputs, cell.FirstKey, cell.EndKey)
	defer rows.Close()

	err := m.nextSpan()
	for reading := (pacer{ctx: ctx, pace: job.Pace}); err == nil && rows.Next(); {
		if err = m.mergeRow(&rows); err == nil {
			err = reading.add(rows.Size())
		}
	}
	if err == nil {
		err = rows.Err()
	}
	if err == nil {
		err = m.passSpans(cell.EndKey)
	}
	m.purger.report(&m.report)
	return m.report, err
}

type merge struct {
	Job
	out    Output
	purger *purger
	report Report

	// span is the first span that does not end before the current row.
	spans       *cell.SpanMerger
	span        *cell.Span
	spanEmitted bool

	row cell.Row

	// parent holds the deletions of the last row, purged or not, for its elements.
	parent    cell.Row
	parentKey cell.Key
}

func (m *merge) mergeRow(rows *cell.Merger) error {
	key, row := rows.Key(), &m.row
	if err := m.passSpans(key); err != nil {
		return err
	}
	var stored, counted int
	err := rows.Merge(row, func(_ int, version *cell.Row) {
		stored, counted = stored+len(version.Cells), counted+m.countCells(version)
	})
	if err != nil {
		return err
	}
	if m.dropHidden(key, row); m.DropHidden != nil {
		if err := m.DropHidden(key, row); err != nil {
			return err
		}
	}
	if len(row.Cells) != stored {
		m.report.Shadowed += int64(counted - m.countCells(row))
	}

	if dead := m.expire(row); m.Purge && dead {
		if err := m.purger.purgeRow(key, row); err != nil {
			return err
		}
	}
	if row.Empty() {
		return nil
	}
	return m.out.AddRow(key, row)
}

func (m *merge) countCells(row *cell.Row) (count int) {
	for i := range row.Cells {
		if m.Policy.Counts(&row.Cells[i]) {
			count++
		}
	}
	return count
}

// dropHidden removes from row what wider deletions and dropped columns hide.
func (m *merge) dropHidden(key cell.Key, row *cell.Row) {
	m.Policy.DropColumns(row)
	m.Policy.ApplyRules(row, m.Now)
	if m.span != nil && m.span.Contains(key) {
		row.Cover(m.span.Deletion)
	}
	if !row.IsElement() {
		if m.parent.CopyDeletions(row); !m.parent.Empty() {
			m.parentKey = append(m.parentKey[:0], key...)
		}
	} else if !m.parent.Empty() && row.RowKey(key).Equal(m.parentKey) {
		row.CoverElement(&m.parent)
	}
}

// expire turns expired cells into tombstones, and reports whether row has any
// tombstone.
func (m *merge) expire(row *cell.Row) (dead bool) {
	for i := range row.Cells {
		c := &row.Cells[i]
		if c.Live(m.Now) {
			continue
		}
		if dead = true; c.Kind == cell.Written {
			if c.Expire(); m.Policy.Counts(c) {
				m.report.Expired++
			}
		}
	}
	return dead || row.Deletion.Exists() || len(row.Cells) == 0
}

// passSpans emits the spans that start at or before key, and moves past those
// that end there too.
func (m *merge) passSpans(key cell.Key) error {
	for m.span != nil && !key.Before(m.span.Start) {
		if !m.spanEmitted {
			if err := m.emitSpan(); err != nil {
				return err
			}
		}
		if key.Before(m.span.End) {
			break
		}
		if err := m.nextSpan(); err != nil {
			return err
		}
	}
	return nil
}

func (m *merge) nextSpan() (err error) {
	m.span, err = m.spans.Next()
	m.spanEmitted = false
	return err
}

func (m *merge) emitSpan() error {
	m.spanEmitted = true
	if m.Purge {
		if purged, err := m.purger.purgeSpan(m.span); purged || err != nil {
			return err
		}
	}
	return m.out.AddSpan(m.span)
}
