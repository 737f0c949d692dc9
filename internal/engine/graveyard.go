package engine

import (
	"bytes"
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/internal/reader"
)

// Rows that look live in one source and are deleted in another are the only
// dead data that reads must step over. Merging the two ends that. The merge is
// run once reads have wasted about as much work as it takes, so neither cost
// ever dwarfs the other.
const (
	// Stepping over one hidden row costs about as much as merging this many.
	hiddenRowCost = 4

	// minHidden is the waste that is worth the syncs of a flush and a merge.
	minHidden = 1000
)

// noteGraveyard charges a read's hidden rows to the files that it passed through.
func (t *Table) noteGraveyard(files []*file, where reader.Graveyard, hidden int) {
	var rows, wasted int64
	for _, f := range files {
		if f.Overlaps(where.First, where.Last[:len(where.Last):len(where.Last)].AppendNext()) {
			rows += f.Rows
			wasted = max(wasted, f.hidden.Add(int64(hidden)))
		}
	}
	if wasted >= minHidden && wasted*hiddenRowCost >= rows {
		t.graveyard.Store(&reader.Graveyard{First: bytes.Clone(where.First), Last: bytes.Clone(where.Last)})
		t.store.background.wake()
	}
}

// pickGraveyard returns the merge that reads have asked for, if any. It flushes
// first, since the deletions may be in the memtable.
func (t *Table) pickGraveyard(ctx context.Context) (job, error) {
	where := t.graveyard.Swap(nil)
	if where == nil {
		return job{}, nil
	}
	end := where.Last.AppendNext()
	overlapping := func() []*file {
		return slices.DeleteFunc(slices.Clone(t.currentFiles()), func(f *file) bool { return !f.Overlaps(where.First, end) })
	}
	if !slices.ContainsFunc(overlapping(), func(f *file) bool { return f.hidden.Load() >= minHidden }) {
		return job{}, nil // a merge has dealt with it since
	}
	_, err := t.store.flush(ctx, []*Table{t})
	return job{inputs: overlapping(), reason: "reads step over deleted rows"}, err
}
