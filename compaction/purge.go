package compaction

import (
	"slices"

	"github.com/mayfly-db/mayfly/cell"
)

// purger discards the tombstones that nothing needs.
//
// A tombstone is needed while it hides a live cell outside the merge: delete a
// row, purge that deletion alone, and the row in an older file is back. The
// purger looks for such a cell rather than guessing from metadata, which with
// random keys would always have to assume one. Dead cells outside need no
// hiding, since time does not run backwards.
type purger struct {
	job       *Job
	neighbors []neighbor
	purged    cell.Counter
	blocked   cell.Counter
	version   cell.Row
	end       cell.Key
}

// neighbor is a source outside the merge that may hold a live cell which a
// tombstone in the merge hides.
type neighbor struct {
	cell.Source
	index  int // in Job.Outside
	oldest int64
	finder cell.Finder
	blocks bool
}

func newPurger(job *Job) *purger {
	counter := cell.Counter{Policy: job.Policy, Now: job.Now}
	p := &purger{job: job, purged: counter, blocked: counter}
	for i, outside := range job.Outside {
		if slices.ContainsFunc(job.Inputs, func(input cell.Source) bool {
			return MayHide(input.Summary(), outside.Summary(), job.Now)
		}) {
			p.neighbors = append(p.neighbors, neighbor{Source: outside, index: i, oldest: outside.Summary().Oldest})
		}
	}
	return p
}

// MayHide reports whether metadata leaves it open that something in newer hides
// a cell in older that is live at now. Deletions win timestamp ties, so equal
// timestamps count.
func MayHide(newer, older *cell.Summary, now cell.Instant) bool {
	return older.LiveUntil > now && older.Oldest <= newer.Newest &&
		!newer.Last.Before(older.First) && !older.Last.Before(newer.First)
}

func (p *purger) close() {
	for i := range p.neighbors {
		p.neighbors[i].finder.Close()
	}
}

func (p *purger) report(report *Report) {
	report.Purged = p.purged.Census
	report.Blocked = p.blocked.Tombstones()
	for i := range p.neighbors {
		if p.neighbors[i].blocks {
			report.Blockers = append(report.Blockers, p.neighbors[i].index)
		}
	}
}

func (p *purger) pastGrace(date cell.Instant) bool {
	return p.job.IgnoreGrace || p.job.Policy.PastGrace(date, p.job.Now)
}

// tally returns the counter for a tombstone that is past its grace.
func (p *purger) tally(needed bool) *cell.Counter {
	if needed {
		return &p.blocked
	}
	return &p.purged
}

// purgeSpan reports whether span can be discarded.
func (p *purger) purgeSpan(span *cell.Span) (bool, error) {
	if !p.pastGrace(span.Date) {
		return false, nil
	}
	needed, err := p.hidesLive(span.Start, span.End, span.Timestamp, anyColumn)
	p.tally(needed).Span(span)
	return !needed, err
}

// purgeRow removes from row the tombstones that can be discarded.
func (p *purger) purgeRow(key cell.Key, row *cell.Row) (err error) {
	// Most rows are nowhere else, which one pass over the filters shows.
	checked, elsewhere := false, false
	needed := func(timestamp int64, column cell.ColumnID, elements bool) bool {
		if !checked {
			checked, elsewhere = true, p.mayBeElsewhere(key, row.Lifetime().Newest)
		}
		if !elsewhere || err != nil {
			return elsewhere
		}
		if p.end = append(p.end[:0], key...); elements {
			p.end = p.end.AppendEnd()
		} else {
			p.end = p.end.AppendNext()
		}
		var hides bool
		hides, err = p.hidesLive(key, p.end, timestamp, column)
		return hides
	}

	if d := row.Deletion; d.Exists() && p.pastGrace(d.Date) {
		keep := needed(d.Timestamp, anyColumn, true)
		if p.tally(keep).RowDeletion(d); !keep {
			row.Deletion = cell.Deletion{}
		}
	}
	row.Keep(func(c *cell.Cell) bool {
		if c.Live(p.job.Now) || !p.pastGrace(c.Date) {
			return true
		}
		keep := needed(c.Timestamp, c.Column, c.Kind == cell.Cleared)
		p.tally(keep).Cell(c)
		return keep
	})
	return err
}

func (p *purger) mayBeElsewhere(key cell.Key, timestamp int64) bool {
	for i := range p.neighbors {
		if n := &p.neighbors[i]; n.oldest <= timestamp && n.MayContain(key) {
			return true
		}
	}
	return false
}

const anyColumn = cell.MaxColumnID + 1

// hidesLive reports whether a neighbor has a live cell of the column, in
// [start, end), that was written at or before timestamp.
func (p *purger) hidesLive(start, end cell.Key, timestamp int64, column cell.ColumnID) (bool, error) {
	for i := range p.neighbors {
		n := &p.neighbors[i]
		if n.oldest > timestamp || !cell.Concerns(n.Source, start, end) {
			continue
		}
		if !n.finder.IsOpen() {
			n.finder.Open(n.Source, cell.LiveAt(p.job.Now))
		}
		for found := n.finder.Seek(start); found && n.finder.Key().Before(end); found = n.finder.Step() {
			if err := p.version.Decode(n.finder.Value()); err != nil {
				return true, err
			}
			if p.job.Policy.DropColumns(&p.version); slices.ContainsFunc(p.version.Cells, func(c cell.Cell) bool {
				return c.Live(p.job.Now) && c.Timestamp <= timestamp && (column == anyColumn || c.Column == column)
			}) {
				n.blocks = true
				return true, nil
			}
		}
		if err := n.finder.Err(); err != nil {
			return true, err
		}
	}
	return false, nil
}
