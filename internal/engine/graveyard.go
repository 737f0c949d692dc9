package engine

import (
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/internal/reader"
	"github.com/mayfly-db/mayfly/memtable"
)

// Rows that look live in one source and are deleted in another are the only
// dead data that reads must step over. Two things keep that cheap.
//
// The table remembers the longest stretches that reads found empty, and later
// reads jump over them. That alone keeps a queue's head quick to find.
//
// And the sources are merged, once reads have wasted about as much work as the
// merge takes, so that neither cost ever dwarfs the other.
const (
	maxGraves = 128

	// Stepping over one hidden row costs about as much as merging this many.
	hiddenRowCost = 4

	// minHidden is the waste that is worth the syncs of a flush and a merge.
	minHidden = 1000
)

// rememberGrave keeps a stretch that a read of seen found empty, unless
// something has been written to it since.
func (t *Table) rememberGrave(grave reader.Grave, seen *snapshot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.memtable != seen.memtable {
		return
	}
	var recent memtable.Snapshot
	t.memtable.Snapshot(&recent)
	defer t.memtable.Release(&recent)
	rows := recent.Iterate(cell.Selection{Lower: grave.Start, Upper: grave.End, Filter: cell.LiveAt(grave.Since)})
	defer rows.Close()
	if rows.SeekGE(grave.Start) {
		return
	}
	// Readers share the slice, so it is replaced and never changed.
	others := slices.DeleteFunc(slices.Clone(t.graves), func(g reader.Grave) bool { return g.Overlaps(grave.Range) })
	others = append(others, grave)
	t.graves = others[max(len(others)-maxGraves, 0):]
}

// forgetGrave drops the grave that is being written to. The caller holds t.mu.
func (t *Table) forgetGrave(key cell.Key) {
	if i := slices.IndexFunc(t.graves, func(g reader.Grave) bool { return g.Contains(key) }); i >= 0 {
		t.graves = slices.Delete(slices.Clone(t.graves), i, i+1)
	}
}

// chargeHidden charges a read's hidden rows to the files that it passed through.
func (t *Table) chargeHidden(files []*file, where reader.Range, hidden int) {
	var rows, wasted int64
	for _, f := range files {
		if f.Overlaps(where.Start, where.End) {
			rows += f.Rows
			wasted = max(wasted, f.steppedOver.Add(int64(hidden)))
		}
	}
	if wasted >= minHidden && wasted*hiddenRowCost >= rows {
		t.graveyard.Store(new(where.Clone()))
		t.store.background.wake()
	}
}

// chargeMemtable charges a read's hidden rows to the memtable, if they may lie
// there under its own range deletions. A flush drops such rows.
func (t *Table) chargeMemtable(seen *snapshot, hidden int) {
	if hidden < minHidden || !seen.hasRecent() || !seen.recent.Summary().HasSpans {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.memtable != seen.memtable {
		return
	}
	if t.steppedOver += int64(hidden); t.memtableWastesReads() {
		t.store.background.wakeFlusher()
	}
}

// memtableWastesReads reports whether reads have paid for a flush. The caller
// holds t.mu.
func (t *Table) memtableWastesReads() bool {
	cells := t.memtable.Cells()
	return cells >= minHidden && t.steppedOver*hiddenRowCost >= cells
}

// pickGraveyard returns the merge that reads have asked for, if any. It flushes
// first, since the deletions may be in the memtable.
func (t *Table) pickGraveyard(ctx context.Context) (job, error) {
	where := t.graveyard.Swap(nil)
	if where == nil {
		return job{}, nil
	}
	overlapping := func() []*file {
		return slices.DeleteFunc(slices.Clone(t.currentFiles()), func(f *file) bool { return !f.Overlaps(where.Start, where.End) })
	}
	if !slices.ContainsFunc(overlapping(), func(f *file) bool { return f.steppedOver.Load() >= minHidden }) {
		return job{}, nil // a merge has dealt with it since
	}
	_, err := t.store.flush(ctx, []*Table{t})
	return job{inputs: overlapping(), Task: compaction.Task{Split: true, Reason: "reads step over deleted rows"}}, err
}
