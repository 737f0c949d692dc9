package bulk

import (
	"cmp"
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// rowsPerWrite bounds the partitions that an import locks at once.
const rowsPerWrite = 32

// Import writes the cells of a page, as any write does, and returns once they
// are durable. It leaves out those that have expired. Should it fail, some rows
// may have been written.
func Import(ctx context.Context, store *engine.Store, table *schema.Table, layout Layout, page Page) error {
	columns, err := layout.Columns(table)
	if err != nil {
		return err
	}
	m := importer{store: store, table: table, columns: columns, stored: store.Table(engine.TableID(table.StorageID))}
	if m.stored == nil {
		return engine.ErrDropped
	}
	var receipt engine.Receipt
	for len(page) > 0 {
		count := 0
		for ; count < rowsPerWrite && len(page) > 0; count++ {
			if err := m.take(&page, count); err != nil {
				return err
			}
		}
		if receipt, err = m.write(ctx, count); err != nil {
			return err
		}
	}
	return receipt.Wait()
}

type importer struct {
	store   *engine.Store
	stored  *engine.Table
	table   *schema.Table
	columns []*schema.Column

	rows     [rowsPerWrite]Row
	keys     [rowsPerWrite]cell.Key
	writer   rows.Writer
	spelling []byte
}

// take moves the next row of page into place i.
func (m *importer) take(page *Page, i int) (err error) {
	row := &m.rows[i]
	if err := page.Cut(row); err != nil {
		return err
	}
	if err := row.Check(m.table, m.columns); err != nil {
		return err
	}
	slices.SortStableFunc(row.Cells, func(a, b Cell) int { return cmp.Compare(m.id(a.Column), m.id(b.Column)) })
	for i := range row.Cells {
		c := &row.Cells[i]
		m.store.StampPast(c.Timestamp)
		if c.Column != Marker && IsList(m.columns[c.Column].Type) {
			if err := m.store.PositionPast(c.listStamp()); err != nil {
				return err
			}
		}
	}
	m.keys[i], err = row.AppendKey(m.keys[i][:0], m.table)
	return err
}

func (m *importer) id(column int) cell.ColumnID {
	if column == Marker {
		return cell.Marker
	}
	return m.columns[column].ID
}

// AppendKey appends the key under which a table stores row.
func (row *Row) AppendKey(dst cell.Key, table *schema.Table) (cell.Key, error) {
	parts := len(table.PartitionKey)
	dst, err := rows.AppendPartition(dst, row.Key[:parts])
	if err != nil {
		return nil, err
	}
	if len(row.Key) < len(table.PrimaryKey()) {
		return dst.AppendStatic(), nil
	}
	return rows.AppendClustering(dst.AppendRegular(), table.Clustering, row.Key[parts:])
}

func (m *importer) write(ctx context.Context, count int) (none engine.Receipt, err error) {
	write, err := m.store.BeginWrite(ctx, m.keys[:count]...)
	if err != nil {
		return none, err
	}
	defer write.Close()
	for i := range count {
		if err := m.writeRow(ctx, write, &m.rows[i], m.keys[i]); err != nil {
			return none, err
		}
	}
	return write.Submit()
}

func (m *importer) writeRow(ctx context.Context, write *engine.Write, row *Row, key cell.Key) error {
	w, limit := &m.writer, m.store.MaxWriteSize()
	m.spelling = rows.AppendSpelling(m.spelling[:0], m.table.Clustering, row.Key[len(m.table.PartitionKey):])
	for cells := row.Cells; len(cells) > 0; {
		if write.Size() > limit/4 {
			if err := write.Continue(ctx); err != nil {
				return err
			}
		}
		w.Open(write, limit)
		w.Begin(m.stored, key, m.spelling)
		for ; len(cells) > 0 && write.Size() <= limit/2; cells = cells[1:] {
			if err := m.writeCell(write, &cells[0]); err != nil {
				return err
			}
		}
		if err := w.End(); err != nil {
			return err
		}
	}
	return nil
}

func (m *importer) writeCell(write *engine.Write, c *Cell) error {
	if c.Expiry <= write.Now {
		return nil
	}
	w := &m.writer
	w.Stamp = rows.Stamp{Timestamp: c.Timestamp, Now: write.Now, Expiry: c.Expiry}
	if c.Column == Marker {
		w.Mark()
		return nil
	}
	switch column := m.columns[c.Column]; {
	case column.Type == types.Counter:
		// A total from the future would outrank each addition until then.
		w.Timestamp = min(w.Timestamp, write.Timestamp)
		fallthrough
	case !column.Type.IsMultiCell():
		return w.Set(column, c.Value)
	case hasKeys(column.Type):
		w.SetKey(column, c.Path, c.Value)
	default:
		w.SetPath(column, c.Path, c.Value)
	}
	return nil
}
