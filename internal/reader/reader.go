// Package reader is the read path: it turns a table's sources into the cells
// that are live at one instant, at a cost that follows the live data.
//
// A scan merges its sources with their dead blocks filtered out. What a filter
// skips may still hide older data elsewhere, so each row that survives is then
// looked up, unfiltered, in the sources that skipped something newer than it.
// Range and partition deletions are stored apart, and are never filtered.
//
// A Reader belongs to one goroutine. What it returns is borrowed until its
// next call.
package reader

import (
	"context"

	"github.com/mayfly-db/mayfly/cell"
)

// Reader reads one snapshot of a table. The zero Reader is closed.
type Reader struct {
	ctx     context.Context
	sources []cell.Source
	access  []access // parallel to sources
	policy  *cell.Policy
	now     cell.Instant
	stats   Stats
	screen  Screen

	row, version cell.Row
	scan         scan
	hidden       hiddenRows
	err          error

	// parent holds the deletions of the row at parentKey, for its elements.
	parent, parentVersion cell.Row
	parentKey             cell.Key
}

// access is how a source is looked into. Both parts open on first use.
type access struct {
	rows    cell.Finder
	spans   cell.SpanCursor
	touched bool
}

// Stats is what a Reader has done since it was opened.
type Stats struct {
	Sources       int // memtables and files that were read
	BlocksSkipped int
	LiveCells     int
	Tombstones    int // dead cells and deletions that were read

	// Hidden counts the rows that looked live but were hidden by another
	// source. They are the one kind of dead data that no filter skips.
	Hidden int
}

// Open starts reading sources as they are at now. Graves lists what earlier
// reads of the same data found empty. It keeps both slices.
func (r *Reader) Open(ctx context.Context, sources []cell.Source, policy *cell.Policy, now cell.Instant, graves []Grave) {
	r.hidden.known, r.hidden.all.rows, r.hidden.current.rows, r.hidden.longest.rows = graves, 0, 0, 0
	r.ctx, r.sources, r.policy, r.now = ctx, sources, policy, now
	r.stats, r.err, r.screen, r.parentKey = Stats{}, nil, nil, r.parentKey[:0]
	if len(sources) > len(r.access) {
		r.access = make([]access, len(sources))
	}
}

// Close releases the sources, and keeps r's memory for the next Open.
func (r *Reader) Close() {
	r.endScan()
	for i := range r.sources {
		if a := &r.access[i]; a.touched {
			a.rows.Close()
			a.spans.Close()
			a.touched = false
		}
	}
	r.row.Forget()
	r.version.Forget()
	r.parentVersion.Forget()
	r.ctx, r.sources = nil, nil
}

// Stats returns the work done so far.
func (r *Reader) Stats() Stats {
	stats := r.stats
	stats.BlocksSkipped += r.scan.merger.Skipped()
	return stats
}

// Touched reports whether the source with this index has been read.
func (r *Reader) Touched(source int) bool { return r.access[source].touched }

// Get returns the live cells under one key, or nil if there are none. It ends
// any scan.
func (r *Reader) Get(key cell.Key) (*cell.Row, error) {
	r.endScan()
	r.row.Reset()

	// A source with nothing live matters only if it can hide what others have.
	for _, wanted := range [...]bool{true, false} {
		for i, source := range r.sources {
			if live := source.Summary().LiveUntil > r.now; live == wanted && (live || r.mayHide(i)) {
				r.mergeFrom(i, key, &r.row, &r.version)
			}
		}
		if !hasLive(&r.row, r.now) {
			break
		}
	}
	if hasLive(&r.row, r.now) {
		for i := range r.sources {
			r.coverBySpan(i, key)
		}
	}
	if r.row.IsElement() {
		return r.getElement(key)
	}
	if !r.keepLive() || r.screened(key) || r.err != nil {
		return nil, r.err
	}
	return &r.row, nil
}

// getElement reads an element as a scan of one key, which sees to its row's
// deletions.
func (r *Reader) getElement(key cell.Key) (*cell.Row, error) {
	if r.Scan(key, key[:len(key):len(key)].AppendNext(), false); r.Next() {
		return &r.row, nil
	}
	return nil, r.err
}

// DropHidden removes from row, a version of key from elsewhere, what the
// sources hide. It is not for a Reader that scans.
func (r *Reader) DropHidden(key cell.Key, row *cell.Row) error {
	if row.IsElement() {
		if rowKey := row.RowKey(key); !rowKey.Equal(r.parentKey) {
			r.loadParent(rowKey)
		}
		row.CoverElement(&r.parent)
	}
	r.row.Reset()
	for i := range r.sources {
		r.mergeFrom(i, key, &r.row, &r.version)
		if span := r.spanAt(i, key); span != nil {
			row.Cover(span.Deletion)
		}
	}
	switch ours, stored := row.Generation.Number, r.row.Generation.Number; {
	case ours < stored:
		row.Reset()
	case ours == stored:
		row.Cover(r.row.Deletion)
		row.Keep(func(c *cell.Cell) bool {
			stored := r.row.Find(c.Column)
			return stored == nil || !stored.Supersedes(c)
		})
	}
	return r.err
}

// mayHide reports whether a source is new enough to hide part of r.row.
func (r *Reader) mayHide(source int) bool {
	newest := r.sources[source].Summary().Newest
	for i := range r.row.Cells {
		if r.row.Cells[i].Timestamp <= newest {
			return true
		}
	}
	return false
}

// mergeFrom merges one source's version of key, if it has one, into row.
func (r *Reader) mergeFrom(source int, key cell.Key, row, scratch *cell.Row) {
	if !r.mayContain(source, key) {
		return
	}
	finder := &r.touch(source).rows
	if !finder.IsOpen() {
		finder.Open(r.sources[source], cell.Filter{})
	}
	switch {
	case !finder.Seek(key):
		r.fail(finder.Err())
	case !finder.Key().Equal(key):
	case row.Empty():
		r.fail(row.Decode(finder.Value()))
		r.policy.ApplyRules(row, r.now)
	default:
		r.fail(scratch.Decode(finder.Value()))
		r.policy.ApplyRules(scratch, r.now)
		row.Merge(scratch)
	}
}

func (r *Reader) mayContain(source int, key cell.Key) bool {
	return r.sources[source].MayContain(key) && r.sources[source].Summary().Contains(key)
}

// coverBySpan applies one source's span over key, if any, to r.row.
func (r *Reader) coverBySpan(source int, key cell.Key) *cell.Span {
	if !r.sources[source].Summary().HasSpans || !r.mayHide(source) {
		return nil
	}
	span := r.spanAt(source, key)
	if span != nil {
		r.row.Cover(span.Deletion)
	}
	return span
}

func (r *Reader) spanAt(source int, key cell.Key) *cell.Span {
	if !r.access[source].spans.IsOpen() {
		if !r.sources[source].Summary().HasSpans || !r.mayContain(source, key) {
			return nil
		}
		r.touch(source).spans.Open(r.sources[source])
	}
	span, err := r.access[source].spans.Covering(key)
	r.fail(err)
	return span
}

// loadParent reads the deletions of a row from every source.
func (r *Reader) loadParent(rowKey cell.Key) {
	r.parent.Reset()
	r.parentKey = append(r.parentKey[:0], rowKey...)
	for i := range r.sources {
		r.mergeParentFrom(i)
	}
}

func (r *Reader) mergeParentFrom(source int) {
	// Generations are left aside: each keeps the deletions of the one before.
	r.parentVersion.Reset()
	r.mergeFrom(source, r.parentKey, &r.parentVersion, nil)
	r.parentVersion.CopyDeletions(&r.parentVersion)
	r.parent.Merge(&r.parentVersion)
}

// keepLive reduces r.row to its live cells, and reports whether it has any.
func (r *Reader) keepLive() bool {
	r.policy.DropColumns(&r.row)
	if r.row.Deletion.Exists() {
		r.stats.Tombstones++
		r.row.Deletion = cell.Deletion{}
	}
	r.row.Keep(func(c *cell.Cell) bool {
		live := c.Live(r.now)
		switch {
		case c.Column == cell.Marker && !r.policy.MarkerIsCell:
		case live:
			r.stats.LiveCells++
		default:
			r.stats.Tombstones++
		}
		return live
	})
	return len(r.row.Cells) > 0
}

func hasLive(row *cell.Row, now cell.Instant) bool {
	for i := range row.Cells {
		if row.Cells[i].Live(now) {
			return true
		}
	}
	return false
}

func (r *Reader) touch(source int) *access {
	a := &r.access[source]
	if !a.touched {
		a.touched = true
		r.stats.Sources++
	}
	return a
}

// fail keeps the first error.
func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}
