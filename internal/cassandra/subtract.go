package cassandra

import (
	"context"
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/client"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// Subtract returns what is left to write of a row that the cluster may have all
// or part of: it leaves out the list elements that are there, and makes each
// counter the difference. Any other cell can safely be written twice.
//
// It reads every replica, since a write that failed may have reached just one.
func (w *Writer) Subtract(ctx context.Context, row *bulk.Row) (*bulk.Row, error) {
	if !w.table.IsCounter() && !slices.ContainsFunc(row.Cells, func(c bulk.Cell) bool { return w.isList(c.Column) }) {
		return row, nil
	}
	stored, err := w.read(client.WithConsistency(ctx, protocol.All), row.Key)
	if err != nil {
		return nil, fmt.Errorf("read every replica, so as not to double a list or a counter: %w", err)
	}
	rest := &bulk.Row{Key: row.Key}
	if w.table.IsCounter() {
		rest.Cells = subtractCounters(row.Cells, stored)
		return rest, nil
	}
	type element struct {
		column    int
		timestamp int64
		value     string
	}
	present := map[element]int{}
	for _, c := range stored {
		if w.isList(c.Column) {
			present[element{c.Column, c.Timestamp, string(c.Value)}]++
		}
	}
	for _, c := range row.Cells {
		if e := (element{c.Column, c.Timestamp, string(c.Value)}); present[e] > 0 {
			present[e]--
		} else {
			rest.Cells = append(rest.Cells, c)
		}
	}
	return rest, nil
}

func subtractCounters(wanted, stored []bulk.Cell) (rest []bulk.Cell) {
	for _, c := range wanted {
		if i := slices.IndexFunc(stored, func(s bulk.Cell) bool { return s.Column == c.Column }); i >= 0 {
			difference := types.Int64(c.Value) - types.Int64(stored[i].Value)
			if difference == 0 {
				continue
			}
			c.Value = types.AppendInt64(nil, difference)
		}
		rest = append(rest, c)
	}
	return rest
}

// read returns the cells under a key.
func (w *Writer) read(ctx context.Context, key [][]byte) (cells []bulk.Cell, err error) {
	columns := w.table.Regular
	if len(key) < len(w.table.PrimaryKey()) {
		columns = w.table.Static
	}
	query := selectCells(w.table, columns, list(w.table.Columns[:len(key)], "% = ?", " AND ")) + " LIMIT 1"
	err = newReader(w.session, w.table, columns, session.Request{CQL: query, Values: bind(key...)}).each(ctx, func(row *bulk.Row) error {
		cells = append(cells, row.Cells...)
		return nil
	})
	return cells, err
}
