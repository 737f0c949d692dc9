package reader

import "github.com/mayfly-db/mayfly/cell"

const (
	// jumpAfter is how many rows a span must hide before a jump is worth its seeks.
	jumpAfter = 16

	// cancelEvery is how many rows are read between looks at the context.
	cancelEvery = 1024
)

// scan is the state of a walk over a range of keys.
type scan struct {
	merger       cell.Merger
	lower, upper cell.Key
	reverse      bool
	stored       bool  // dead cells are wanted too
	concerned    []int // sources that overlap the range
	withSpans    []int // those of them that have spans

	visited, covered int
	looksLive        bool // some version of the current row is live
	parentPartial    bool // Reader.parent lacks what the filters skipped
}

// Scan starts a walk over the keys in [lower, upper), in place of any other.
func (r *Reader) Scan(lower, upper cell.Key, reverse bool) { r.begin(lower, upper, reverse, false) }

// ScanStored is a forward Scan that also yields tombstones, expired cells and
// generations: all that is stored, reconciled, except spans and what is covered.
func (r *Reader) ScanStored(lower, upper cell.Key) { r.begin(lower, upper, false, true) }

func (r *Reader) begin(lower, upper cell.Key, reverse, stored bool) {
	r.endScan()
	r.hidden.endStretch()
	s := &r.scan
	s.lower, s.upper = append(s.lower[:0], lower...), append(s.upper[:0], upper...)
	if s.reverse, s.stored = reverse, stored; !reverse && !stored {
		r.hidden.origin = append(r.hidden.origin, lower...)
		if grave := r.graveAt(lower); grave != nil {
			s.lower = append(s.lower[:0], grave.End...)
		}
	}
	r.startScan()
}

// resumePast moves the scan to the far side of a range that it is in.
func (r *Reader) resumePast(passed Range) {
	r.endScan()
	if s := &r.scan; s.reverse {
		s.upper = append(s.upper[:0], passed.Start...)
	} else {
		s.lower = append(s.lower[:0], passed.End...)
	}
	r.startScan()
}

func (r *Reader) startScan() {
	s := &r.scan
	if !s.lower.Before(s.upper) {
		return
	}
	s.concerned, s.withSpans = s.concerned[:0], s.withSpans[:0]
	for i, source := range r.sources {
		if cell.Concerns(source, s.lower, s.upper) {
			s.concerned = append(s.concerned, i)
			if source.Summary().HasSpans {
				s.withSpans = append(s.withSpans, i)
			}
		}
	}
	r.parentKey = r.parentKey[:0]
	filter := cell.Filter{OnlyLive: !s.stored, Now: r.now}
	s.merger.Start(r.sources, s.concerned, cell.Selection{Lower: s.lower, Upper: s.upper, Filter: filter}, s.reverse)
}

func (r *Reader) endScan() {
	r.stats.BlocksSkipped += r.scan.merger.Skipped()
	r.scan.merger.Close()
}

// Next moves to the next key that has live cells, and reports whether there is
// one. If not, Err tells whether the scan failed.
func (r *Reader) Next() bool {
	s := &r.scan
	for r.err == nil && s.merger.Next() {
		if s.visited++; s.visited%cancelEvery == 0 {
			r.fail(r.ctx.Err())
		}
		if r.resolve(s.merger.Key()) {
			return r.err == nil
		}
	}
	r.fail(s.merger.Err())
	return false
}

// Key returns the current key.
func (r *Reader) Key() cell.Key { return r.scan.merger.Key() }

// Row returns the live cells under the current key.
func (r *Reader) Row() *cell.Row { return &r.row }

// Err returns the failure that ended a scan, if any.
func (r *Reader) Err() error { return r.err }

// resolve sets r.row to the live cells under key, and reports whether it has any.
func (r *Reader) resolve(key cell.Key) bool {
	s := &r.scan
	s.looksLive = false
	r.fail(s.merger.Merge(&r.row, func(source int, version *cell.Row) {
		r.touch(source)
		r.policy.ApplyRules(version, r.now)
		s.looksLive = s.looksLive || hasLive(version, r.now)
	}))
	if !r.row.IsElement() && !s.reverse {
		r.rememberParent(key)
	}
	if s.stored {
		r.applyUnseen(key)
		r.policy.DropColumns(&r.row)
		return !r.row.Empty()
	}
	if s.looksLive {
		r.applyUnseen(key)
	}
	if r.keepLive() {
		s.covered = 0
		r.hidden.endStretch()
		return !r.screened(key)
	}
	if s.looksLive {
		r.stepOver(key)
	}
	return false
}

// applyUnseen applies to r.row all that the filtered merge did not see.
func (r *Reader) applyUnseen(key cell.Key) {
	s := &r.scan
	element := r.row.IsElement()
	if element {
		r.findParent(r.row.RowKey(key)) // first: it moves the finders that r.row borrows from
	}
	for _, source := range s.merger.Filtered() {
		if r.mayHide(source) && !s.merger.Sees(source) {
			r.mergeFrom(source, key, &r.row, &r.version)
		}
	}
	if element {
		r.row.CoverElement(&r.parent)
	}
	for _, source := range s.withSpans {
		if span := r.coverBySpan(source, key); span != nil && !s.stored && len(r.row.Cells) == 0 {
			if s.covered++; s.covered%jumpAfter == 0 {
				s.merger.SkipCovered(span)
			}
			return
		}
	}
}

// rememberParent keeps the deletions of the row at key, in case elements follow.
func (r *Reader) rememberParent(key cell.Key) {
	if r.parent.CopyDeletions(&r.row); !r.parent.Empty() {
		r.parentKey, r.scan.parentPartial = append(r.parentKey[:0], key...), true
	} else {
		r.parentKey = r.parentKey[:0]
	}
}

// findParent makes r.parent the deletions of the row at rowKey.
func (r *Reader) findParent(rowKey cell.Key) {
	s := &r.scan
	switch {
	case r.parentKey.Equal(rowKey) && !s.parentPartial:
		return
	case s.reverse || rowKey.Before(s.lower):
		r.loadParent(rowKey)
	default:
		// The scan has passed the row, so only a filter can have kept it from us.
		if !r.parentKey.Equal(rowKey) {
			r.parent.Reset()
			r.parentKey = append(r.parentKey[:0], rowKey...)
		}
		for _, source := range s.merger.Filtered() {
			r.mergeParentFrom(source)
		}
	}
	s.parentPartial = false
}
