package rows

import (
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// A row's cells, elements aside, are one entry, which every read and merge holds
// whole. So they have a limit, even when separate writes bring them. To check it
// takes a read, which only a large cell pays for: one past 1/(12·id) of the limit.
// Over all column IDs, those shares add up to less than the limit.
const harmonicBound = 12

// largeRow is a change to a row that has a large cell.
type largeRow struct {
	table   *engine.Table
	key     cell.Key
	columns []cell.ColumnID // in order
	size    int64
}

// noteIfLarge keeps the row being written for [Writer.CheckSizes].
func (w *Writer) noteIfLarge() {
	// A write past its own limit takes no more rows, and will be refused.
	for i := 0; i < len(w.row.Cells) && w.write.Size() <= w.limit; i++ {
		if c := &w.row.Cells[i]; int64(len(c.Value))*int64(c.Column)*harmonicBound > w.limit {
			w.noteLarge()
			return
		}
	}
}

func (w *Writer) noteLarge() {
	row := largeRow{table: w.table, key: slices.Clone(w.key)}
	for _, c := range w.row.Cells {
		row.columns, row.size = append(row.columns, c.Column), row.size+int64(len(c.Value))
	}
	w.large = append(w.large, row)
}

// CheckSizes refuses a write that grows the values of a row past the limit on writes.
func (w *Writer) CheckSizes(ctx context.Context) error {
	for _, row := range w.large {
		if err := w.checkSize(ctx, row); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) checkSize(ctx context.Context, row largeRow) error {
	reader, err := row.table.Read(ctx, w.write.Now)
	if err != nil {
		return err
	}
	defer reader.Close()
	stored, err := reader.Get(row.key)
	if stored == nil {
		return err
	}
	before, after := int64(0), row.size
	for _, c := range stored.Cells {
		before += int64(len(c.Value))
		if _, replaced := slices.BinarySearch(row.columns, c.Column); !replaced {
			after += int64(len(c.Value))
		}
	}
	if after > max(w.limit, before) {
		return cqlerr.Invalid.Errorf("The row's values would take more than %d bytes, an eighth of the memory limit: "+
			"spread them over rows, or raise the limit", w.limit)
	}
	return nil
}
