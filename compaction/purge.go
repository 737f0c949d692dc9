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
	neighbors []*neighbor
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
			p.neighbors = append(p.neighbors, &neighbor{Source: outside, index: i, oldest: outside.Summary().Oldest})
		}
	}
	return p
}

// MayHide reports whether metadata leaves it open that something in newer hides
// a cell in older that is live at now. Deletions win timestamp ties, so equal
// timestamps count. The deletions in a row reach past newer's last key, to the
// row's elements, though never out of its partition.
func MayHide(newer, older *cell.Summary, now cell.Instant) bool {
	return older.LiveUntil > now && older.Oldest <= newer.Newest && !older.Last.Before(newer.First) &&
		(!newer.Last.Before(older.First) || newer.Last.SamePartition(older.First))
}

func (p *purger) close() {
	for _, n := range p.neighbors {
		n.finder.Close()
	}
}

func (p *purger) report(report *Report) {
	report.Purged = p.purged.Census
	report.Blocked = p.blocked.Tombstones()
	for _, n := range p.neighbors {
		if n.blocks {
			report.Blockers = append(report.Blockers, n.index)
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
func (p *purger) purgeRow(key cell.Key, row *cell.Row) error {
	search := rowSearch{purger: p, key: key, row: row}
	if d := row.Deletion; d.Exists() && p.pastGrace(d.Date) {
		needed := search.hides(d.Timestamp, anyColumn, true)
		if p.tally(needed).RowDeletion(d); !needed {
			row.Deletion = cell.Deletion{}
		}
	}
	row.Keep(func(c *cell.Cell) bool {
		if c.Live(p.job.Now) || !p.pastGrace(c.Date) {
			return true
		}
		needed := search.hides(c.Timestamp, c.Column, c.Kind == cell.Cleared)
		p.tally(needed).Cell(c)
		return needed
	})
	// What is left of a generation is needed while an older one looks live.
	if number := row.Generation.Number; number != 0 && len(row.Cells) == 0 && !row.Deletion.Exists() &&
		!search.hides(number, anyColumn, false) {
		row.Reset()
	}
	return search.err
}

// rowSearch looks outside the merge on behalf of one row's tombstones.
type rowSearch struct {
	*purger
	key cell.Key
	row *cell.Row
	err error

	// Most rows are nowhere else, which one pass over the filters shows.
	filtered, elsewhere bool
}

// hides reports whether a tombstone hides a live cell of the row's own entry
// or, with elements, of those too.
func (s *rowSearch) hides(timestamp int64, column cell.ColumnID, elements bool) (hides bool) {
	if !s.filtered {
		newest := s.row.Lifetime().Newest
		s.filtered, s.elsewhere = true, slices.ContainsFunc(s.neighbors, func(n *neighbor) bool {
			return n.oldest <= newest && n.MayContain(s.key)
		})
	}
	if !s.elsewhere || s.err != nil {
		return s.elsewhere
	}
	if s.end = append(s.end[:0], s.key...); elements {
		s.end = s.end.AppendEnd()
	} else {
		s.end = s.end.AppendNext()
	}
	hides, s.err = s.hidesLive(s.key, s.end, timestamp, column)
	return hides
}

const anyColumn = cell.MaxColumnID + 1

// hidesLive reports whether a neighbor has a live cell of the column, in
// [start, end), that was written at or before timestamp.
func (p *purger) hidesLive(start, end cell.Key, timestamp int64, column cell.ColumnID) (hides bool, err error) {
	for _, n := range p.neighbors {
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
			p.job.Policy.DropColumns(&p.version)
			if p.job.Policy.ApplyRules(&p.version, p.job.Now); slices.ContainsFunc(p.version.Cells, func(c cell.Cell) bool {
				return c.Live(p.job.Now) && c.Timestamp <= timestamp && (column == anyColumn || c.Column == column)
			}) {
				n.blocks, hides = true, true
				break
			}
		}
		if err := n.finder.Err(); err != nil || hides && !p.job.allBlockers {
			return true, err
		}
	}
	return hides, nil
}
