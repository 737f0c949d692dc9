package cassandra

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// rowsPerPage is small because Cassandra sets no limit on a page's bytes.
const rowsPerPage = 500

// Reader reads rows as cells. CQL does not show a row's marker, so each row gets
// one with the newest write time and the latest deadline of its cells. In a row
// with no cells it has write time 0, and the table's default TTL.
type Reader struct {
	session session.Session
	table   *schema.Table
	columns []*schema.Column
	request session.Request
	done    bool

	result    session.Result
	partition []byte // the last whose static cells were read
	now       cell.Instant
	static    bulk.Row
	regular   bulk.Row
}

// selectCells returns the query whose answer a Reader of these columns decodes.
func selectCells(table *schema.Table, columns []*schema.Column, where string) string {
	query := "SELECT " + list(table.PrimaryKey(), "%", ", ")
	if len(columns) > 0 {
		query += ", " + list(columns, "%, writetime(%), ttl(%)", ", ")
	}
	return query + " FROM " + table.String() + " WHERE " + where
}

func newReader(s session.Session, table *schema.Table, columns []*schema.Column, request session.Request) *Reader {
	request.PageSize = rowsPerPage
	return &Reader{session: s, table: table, columns: columns, request: request}
}

func valueColumns(table *schema.Table) []*schema.Column {
	return table.Columns[len(table.PrimaryKey()):]
}

// Scan returns a Reader of the partitions with tokens from first to last.
func (s *Session) Scan(table *schema.Table, first, last int64) *Reader {
	token, columns := "token("+list(table.PartitionKey, "%", ", ")+")", valueColumns(table)
	query := selectCells(table, columns, fmt.Sprintf("%[1]s >= %[2]d AND %[1]s <= %[3]d", token, first, last))
	return newReader(s, table, columns, session.Request{CQL: query})
}

// Done reports whether the last page has been read.
func (r *Reader) Done() bool { return r.done }

// Next reads a page of whole rows. If it fails, it can be called again.
func (r *Reader) Next(ctx context.Context) (bulk.Page, error) {
	// Cassandra counts a TTL from the start of the present second.
	r.now = cell.InstantOf(time.Now().Truncate(time.Second))
	if err := r.session.Execute(ctx, &r.request, &r.result); err != nil {
		return nil, err
	}
	var b bulk.Builder
	for i := range r.result.Len() {
		if err := r.addRow(&b, r.result.Row(i)); err != nil {
			return nil, err
		}
	}
	r.request.PagingState, r.done = bytes.Clone(r.result.PagingState), r.result.PagingState == nil
	return b.Page, nil
}

func (r *Reader) addRow(b *bulk.Builder, values [][]byte) error {
	keys := len(r.table.PrimaryKey())
	r.static = bulk.Row{Key: values[:len(r.table.PartitionKey)], Cells: r.static.Cells[:0]}
	r.regular = bulk.Row{Key: values[:keys], Cells: r.regular.Cells[:0]}
	for i, column := range r.columns {
		row, selected := &r.regular, values[keys+3*i:]
		if column.Kind == schema.Static {
			row = &r.static
		}
		if err := r.addCells(row, column, selected[0], selected[1], selected[2]); err != nil {
			return err
		}
	}
	if len(r.static.Cells) > 0 {
		if partition := types.AppendPartitionKey(nil, r.static.Key); !bytes.Equal(partition, r.partition) {
			r.partition = partition
			b.AddRow(&r.static)
		}
	}
	if values[keys-1] == nil { // the partition has only static cells
		return nil
	}
	if !r.table.IsCounter() {
		r.regular.Cells = append(r.regular.Cells, r.marker(r.regular.Cells))
	}
	b.AddRow(&r.regular)
	return nil
}

func (r *Reader) marker(cells []bulk.Cell) bulk.Cell {
	marker := bulk.Cell{Column: bulk.Marker}
	if len(cells) == 0 {
		marker.Expiry = r.deadline(int64(r.table.Options.DefaultTTL))
		return marker
	}
	marker.Stamp = cells[0].Stamp
	for i := range cells {
		marker.Timestamp, marker.Expiry = max(marker.Timestamp, cells[i].Timestamp), max(marker.Expiry, cells[i].Expiry)
	}
	return marker
}

func (r *Reader) deadline(ttl int64) cell.Instant {
	if ttl == 0 {
		return cell.Never
	}
	return r.now.Add(time.Duration(ttl) * time.Second)
}

func (r *Reader) stamp(written, ttl []byte) bulk.Stamp {
	return bulk.Stamp{Timestamp: types.Int64(written), Expiry: r.deadline(types.Int64(ttl))}
}

// For a multi-cell column, writetime() and ttl() give lists that may hold nulls.
var writeTimes, lifetimes = types.ListOf(types.BigInt), types.ListOf(types.Int)

func (r *Reader) addCells(row *bulk.Row, column *schema.Column, value, written, ttl []byte) error {
	t := column.Type
	if value == nil {
		return nil
	}
	if !t.IsMultiCell() {
		row.Cells = append(row.Cells, bulk.Cell{Column: column.Index, Value: value, Stamp: r.stamp(written, ttl)})
		return nil
	}
	parts, err := t.Unpack(value)
	if err != nil {
		return err
	}
	times, _ := writeTimes.Unpack(written)
	ttls, _ := lifetimes.Unpack(ttl)
	for i, c := range split(t, parts) {
		if c.Value == nil {
			continue
		}
		if i >= len(times) || i >= len(ttls) || times[i] == nil {
			return invalid("The cluster gave no write time for part of %s.%s", r.table, types.QuoteName(column.Name))
		}
		c.Column, c.Stamp = column.Index, r.stamp(times[i], ttls[i])
		row.Cells = append(row.Cells, c)
	}
	return nil
}

// split returns the paths and values of a multi-cell column's parts.
func split(t *types.Type, parts [][]byte) (cells []bulk.Cell) {
	for i := 0; i < len(parts); i++ {
		c := bulk.Cell{Value: parts[i]}
		switch t.Kind {
		case types.KindList:
			c.Path = bulk.ListPath(i)
		case types.KindSet:
			c.Path, c.Value = parts[i], []byte{}
		case types.KindMap:
			c.Path, c.Value = parts[i], parts[i+1]
			i++
		default:
			c.Path = bulk.FieldPath(i)
		}
		cells = append(cells, c)
	}
	return cells
}

// each visits the rest of the rows.
func (r *Reader) each(ctx context.Context, visit func(*bulk.Row) error) error {
	for !r.done {
		page, err := r.Next(ctx)
		if err != nil {
			return err
		}
		if err := page.Each(visit); err != nil {
			return err
		}
	}
	return nil
}
