package engine

import (
	"errors"
	"testing"

	"github.com/mayfly-db/mayfly/cell"
)

// FuzzReplay puts any record in the log, under a good checksum. The store must
// report damage, or else open, and flush and compact what it took.
func FuzzReplay(f *testing.F) {
	deletion := cell.Deletion{Scope: cell.RangeScope, Timestamp: 2, Date: 3}
	span := &cell.Span{Start: inPartition(1), End: inPartition(5), Deletion: deletion}
	row := &cell.Row{Cells: []cell.Cell{cell.New(1, []byte("v"), 1, 2, cell.Never)}}
	record := appendMutation(startRecord(nil, 1), 1, inPartition(2), row)
	f.Add(appendMutation(record, 1, span.AppendKey(nil), span))
	f.Fuzz(func(t *testing.T, record []byte) {
		h := newHarness(t)
		table := h.create(TableSpec{})
		table.put(inPartition(3), "kept", forever)
		_, _, err := h.log.Append(record, false)
		h.must(errors.Join(err, h.Close()))
		store, err := Open(h.options)
		if err == nil {
			h.Store = store
			if _, err = table.table().Flush(t.Context()); err == nil {
				_, err = table.table().Stats(t.Context(), true)
			}
		}
		if err != nil && !errors.Is(err, cell.ErrCorrupt) {
			t.Fatal(err)
		}
	})
}
