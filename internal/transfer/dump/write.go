package dump

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/transfer"
)

// Write dumps the selected part of a store or a cluster to out.
func Write(ctx context.Context, from transfer.Endpoint, selection transfer.Selection, out io.Writer) error {
	statements, err := from.ReadSchema(ctx, selection)
	if err != nil {
		return err
	}
	if from.Cluster() != nil { // nobody should learn only from load that a dump is of no use
		if _, err := statements.Rehearse(ctx); err != nil {
			return transfer.SuggestSkip(err)
		}
	}
	tables, err := from.ReadTables(ctx, statements.Tables())
	if err != nil {
		return err
	}
	w := writer{out: bufio.NewWriterSize(out, 256<<10)}
	w.printf(`{"format":"%s","version":%d`, formatName, version)
	for _, statement := range statements {
		w.printf(`{"schema":%s`, quote(statement.Text))
	}
	for _, table := range tables {
		w.begin(table)
		err := from.Read(ctx, table, bulk.Everything, func(page bulk.Page) error { return page.Each(w.writeRow) })
		if err != nil {
			return err
		}
	}
	w.printf(`{"end":true`)
	return w.out.Flush()
}

func quote(text string) []byte { return types.AppendJSONString(nil, text) }

type writer struct {
	out   *bufio.Writer
	sum   checksum
	line  []byte
	table *schema.Table
	names [][]byte // of the columns, as keys of an object
}

// printf writes a line. An error stays in w.out, for the next write to return.
func (w *writer) printf(format string, args ...any) {
	_ = w.writeLine(fmt.Appendf(w.line[:0], format, args...))
}

func (w *writer) writeLine(start []byte) error {
	w.line = append(w.sum.appendEnd(start, start), '\n')
	_, err := w.out.Write(w.line)
	return err
}

func (w *writer) begin(table *schema.Table) {
	w.printf(`{"keyspace":%s,"table":%s`, quote(table.Keyspace), quote(table.Name))
	w.table, w.names = table, nil
	for _, column := range table.Columns {
		w.names = append(w.names, append(quote(column.Name), ':'))
	}
}

// writeRow writes a line for each of the row's stamps.
func (w *writer) writeRow(row *bulk.Row) error {
	slices.SortStableFunc(row.Cells, func(a, b bulk.Cell) int {
		return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), cmp.Compare(a.Expiry, b.Expiry), a.Column-b.Column)
	})
	for cells := row.Cells; len(cells) > 0; {
		count := 1
		for count < len(cells) && cells[count].Stamp == cells[0].Stamp {
			count++
		}
		if err := w.writeCells(row.Key, cells[:count]); err != nil {
			return err
		}
		cells = cells[count:]
	}
	return nil
}

func (w *writer) writeCells(key [][]byte, cells []bulk.Cell) error {
	line := w.line[:0]
	line = append(line, `{"key":[`...)
	for i, value := range key {
		line = appendValue(appendComma(line), w.table.Columns[i].Type, value)
	}
	line = appendInteger(append(line, `],"written":`...), cells[0].Timestamp)
	if cells[0].Expiry != cell.Never {
		line = appendInteger(append(line, `,"expires":`...), int64(cells[0].Expiry))
	}
	if cells[0].Column == bulk.Marker {
		line, cells = append(line, `,"marker":true`...), cells[1:]
	}
	line = append(line, `,"cells":{`...)
	for i := range cells {
		c := &cells[i]
		t := w.table.Columns[c.Column].Type
		if !t.IsMultiCell() {
			line = appendValue(append(appendComma(line), w.names[c.Column]...), t, c.Value)
			continue
		}
		if i > 0 && cells[i-1].Column == c.Column {
			line = line[:len(line)-1] // open the array again
		} else {
			line = append(append(appendComma(line), w.names[c.Column]...), '[')
		}
		line = append(appendElement(appendComma(line), t, c), ']')
	}
	return w.writeLine(append(line, '}'))
}

func appendElement(dst []byte, t *types.Type, c *bulk.Cell) []byte {
	switch t.Kind {
	case types.KindSet:
		return appendValue(dst, t.Elems[0], c.Path)
	case types.KindMap:
		dst = appendValue(append(dst, '['), t.Elems[0], c.Path)
	case types.KindList:
		dst = append(hex.AppendEncode(append(dst, `["`...), c.Path), '"')
	default:
		dst = appendString(append(dst, '['), []byte(t.FieldNames[c.Field()]))
	}
	return append(appendValue(append(dst, ','), c.ValueType(t), c.Value), ']')
}
