package bulk

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Scan says what to read of a table.
type Scan struct {
	// First and Last are tokens, both included.
	First, Last int64
	// WholeRows keeps each row in one page, however large.
	WholeRows bool
	// RulesAsTTLs gives no cell a deadline later than its row's under the rules.
	RulesAsTTLs bool
}

// Everything is the scan of a whole table.
var Everything = Scan{First: math.MinInt64, Last: math.MaxInt64}

var errCursor = cqlerr.Invalid.Errorf("The cursor is not valid: an export that pauses for %s within a large partition must start again", spoolLife)

// Export returns the page of a scan that starts at cursor, and the cursor of
// the next. No cursor means the first page, or that there is no next one. Each
// partition is read at one moment, even if it fills several pages.
func Export(ctx context.Context, store *engine.Store, table *schema.Table, layout Layout, scan Scan, cursor []byte) (Page, []byte, error) {
	if isSpooled(cursor) {
		return readSpool(cursor)
	}
	columns, err := layout.Columns(table)
	if err != nil {
		return nil, nil, err
	}
	stored := store.Table(engine.TableID(table.StorageID))
	if stored == nil {
		return nil, nil, engine.ErrDropped
	}
	lower, upper := cell.Key(nil).AppendToken(scan.First), cell.EndKey
	if scan.Last < math.MaxInt64 {
		upper = cell.Key(nil).AppendToken(scan.Last + 1)
	}
	if lower.Before(cursor) {
		lower = cursor
	}
	reader, err := stored.Read(ctx, store.Now())
	if err != nil {
		return nil, nil, err
	}
	defer reader.Close()
	reader.Scan(lower, upper, false)
	e := exporter{table: table, columns: columns, scan: scan, reader: reader, indexes: map[cell.ColumnID]int{cell.Marker: Marker}}
	for i, column := range columns {
		e.indexes[column.ID] = i
	}
	next, err := e.run()
	if e.spool != nil {
		return e.spool.finish(e.Page, next, err)
	}
	return e.Page, next, err
}

type exporter struct {
	Builder
	table   *schema.Table
	columns []*schema.Column
	indexes map[cell.ColumnID]int
	scan    Scan
	reader  *engine.Reader
	spool   *spool

	// rowKey is that of the open row, which began at rowStart in the page.
	rowKey   cell.Key
	rowStart int
	deadline cell.Instant // past which none of its cells is to live
	values   [][]byte
}

// run exports whole partitions until a page is full, and returns the key of the
// next one.
func (e *exporter) run() (next cell.Key, err error) {
	for e.reader.Next() {
		key, entry := e.reader.Key(), e.reader.Row()
		rowKey := entry.RowKey(key)
		if (e.spool != nil || len(e.Page) >= PageSize) && !key.SamePartition(e.rowKey) {
			next = bytes.Clone(key.Partition())
			break
		}
		if !rowKey.Equal(e.rowKey) || !e.scan.WholeRows && len(e.Page)-e.rowStart >= MaxPageSize {
			if err := e.beginRow(key, entry); err != nil {
				return nil, err
			}
		}
		if err := e.addCells(key, entry); err != nil {
			return nil, err
		}
	}
	if len(e.rowKey) > 0 {
		e.End()
	}
	return next, e.reader.Err()
}

func (e *exporter) beginRow(key cell.Key, entry *cell.Row) (err error) {
	if len(e.rowKey) > 0 {
		e.End()
	}
	if len(e.Page) >= 2*PageSize {
		if err := e.spill(); err != nil {
			return err
		}
	}
	if !entry.RowKey(key).Equal(e.rowKey) {
		if e.deadline, err = e.ruleDeadline(entry); err != nil {
			return err
		}
	}
	e.rowKey, e.rowStart = append(e.rowKey[:0], entry.RowKey(key)...), len(e.Page)
	if e.values, err = types.SplitPartitionKey(e.values[:0], key.PartitionKey(), len(e.table.PartitionKey)); err != nil {
		return err
	}
	if len(e.table.Clustering) > 0 && !key.IsStatic() {
		clustering, err := rows.Clustering(e.table, key, entry)
		if err != nil {
			return err
		}
		e.values = append(e.values, clustering...)
	}
	e.Begin(e.values)
	return nil
}

// ruleDeadline returns when a rule ends the row that starts with entry, if its
// cells are to carry that. They must if the cell that the rule goes by expires
// first, since a store that takes the row may never see that cell.
func (e *exporter) ruleDeadline(entry *cell.Row) (cell.Instant, error) {
	deadline, id, err := e.reader.Deadline()
	if id == 0 || e.scan.RulesAsTTLs {
		return deadline, err
	}
	for _, rule := range e.table.Expiry.Current() {
		lasts := func(c cell.Cell) bool { return c.Column == rule.Column && c.Expiry >= deadline }
		if column := e.table.ColumnByID(rule.Column); rule.ID == id && !column.IsKey() && !column.Type.IsMultiCell() && !slices.ContainsFunc(entry.Cells, lasts) {
			return deadline, nil
		}
	}
	return cell.Never, nil
}

func (e *exporter) spill() (err error) {
	if e.spool == nil {
		if e.spool, err = newSpool(); err != nil {
			return err
		}
	}
	err = e.spool.add(e.Page)
	e.Page = e.Page[:0]
	return err
}

func (e *exporter) addCells(key cell.Key, entry *cell.Row) (err error) {
	for i := range entry.Cells {
		stored := &entry.Cells[i]
		index, wanted := e.indexes[stored.Column]
		if !wanted {
			continue
		}
		c := Cell{Column: index, Value: stored.Value, Stamp: Stamp{stored.Timestamp, min(stored.Expiry, e.deadline)}}
		if entry.IsElement() {
			c.Path = entry.Path(key)
			if column := e.columns[index]; hasKeys(column.Type) {
				if c.Path, err = rows.ElementKey(column, key, entry); err != nil {
					return err
				}
			}
		}
		e.Add(&c)
	}
	return nil
}

func hasKeys(t *types.Type) bool { return t.Kind == types.KindSet || t.Kind == types.KindMap }
