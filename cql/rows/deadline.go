package rows

import (
	"math/bits"
	"math/rand/v2"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Deadline is when the cells of one statement expire.
type Deadline struct {
	// At may be Never, or in the past.
	At cell.Instant

	// Each row adds a draw of up to Jitter. The draw follows from Seed and the
	// row's key, so a run on a test clock repeats.
	Jitter, Seed cell.Instant
}

// For returns the deadline of one row.
func (d *Deadline) For(row cell.Key) cell.Instant {
	if d.Jitter == 0 || d.At == cell.Never {
		return d.At
	}
	draw, _ := bits.Mul64(rand.NewPCG(uint64(types.Token(row)), uint64(d.Seed)).Uint64(), uint64(d.Jitter)+1)
	return d.At + cell.Instant(draw)
}

// Keep makes each cell from now on take the deadline of the live cell that it
// replaces in stored, if there is one. Nil ends that.
func (w *Writer) Keep(stored Source) { w.kept = stored }

// cellAt is [Stamp.Cell] for a cell that goes under key.
func (w *Writer) cellAt(key cell.Key, column cell.ColumnID, value []byte) cell.Cell {
	if w.kept == nil || value == nil {
		return w.Cell(column, value)
	}
	stamp := w.Stamp
	if row, err := w.kept.Get(key); err != nil {
		w.err = err
	} else if row != nil && row.Find(column) != nil {
		stamp.Expiry = row.Find(column).Expiry
	}
	return stamp.Cell(column, value)
}

// keepCollection gives the elements that replace a collection the deadline at
// which it would have become null, unless they have one of their own to keep.
func (w *Writer) keepCollection(column cell.ColumnID) {
	w.elementKey = append(w.elementKey[:0], w.key...).AppendColumn(column).AppendEnd()
	var last cell.Instant
	for w.kept.Scan(w.elementKey[:len(w.elementKey)-1], w.elementKey, false); last != cell.Never && w.kept.Next(); {
		last = max(last, w.kept.Row().Cells[0].Expiry)
	}
	if err := w.kept.Err(); err != nil {
		w.err = err
	} else if last != 0 {
		w.Expiry = last
	}
}
