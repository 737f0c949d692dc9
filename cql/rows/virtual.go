package rows

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// listed is a Source over entries in memory. Each column is a single cell,
// collections included.
type listed struct {
	entries []listedEntry // in key order
	rest    []listedEntry // what the scan has yet to give
	current *listedEntry
	reverse bool
}

type listedEntry struct {
	key cell.Key
	row cell.Row
}

// Virtual computes the rows of a virtual table, and returns them as a Source.
// Such tables describe the store, so their size follows its schema's.
func Virtual(ctx context.Context, scan schema.Scan) (Source, error) {
	var l listed
	var failure error
	err := scan.Table.Source(ctx, scan, func(values [][]byte) bool {
		var entry listedEntry
		entry, failure = entryOf(scan.Table, values)
		l.entries = append(l.entries, entry)
		return failure == nil
	})
	return &l, cmp.Or(err, failure)
}

func entryOf(table *schema.Table, values [][]byte) (e listedEntry, err error) {
	keyEnd := len(table.PrimaryKey())
	clustering := values[len(table.PartitionKey):keyEnd]
	if e.key, err = AppendPartition(nil, values[:len(table.PartitionKey)]); err != nil {
		return e, err
	}
	e.key, err = AppendClustering(e.key.AppendRegular(), table.Clustering, clustering)
	e.row.Spelling = AppendSpelling(nil, table.Clustering, clustering)
	for _, column := range table.Regular {
		if value := values[column.Index]; value != nil {
			e.row.Cells = append(e.row.Cells, cell.New(column.ID, bytes.Clone(value), 0, 0, cell.Never))
		}
	}
	slices.SortFunc(e.row.Cells, byColumn)
	return e, err
}

func byColumn(a, b cell.Cell) int { return cmp.Compare(a.Column, b.Column) }

func (l *listed) search(key cell.Key) (int, bool) {
	return slices.BinarySearchFunc(l.entries, key, func(e listedEntry, key cell.Key) int { return e.key.Compare(key) })
}

func (l *listed) Get(key cell.Key) (*cell.Row, error) {
	if i, found := l.search(key); found {
		return &l.entries[i].row, nil
	}
	return nil, nil
}

func (l *listed) Scan(lower, upper cell.Key, reverse bool) {
	start, _ := l.search(lower)
	end, _ := l.search(upper)
	l.rest, l.reverse = l.entries[start:max(start, end)], reverse
}

func (l *listed) Next() bool {
	switch last := len(l.rest) - 1; {
	case last < 0:
		return false
	case l.reverse:
		l.current, l.rest = &l.rest[last], l.rest[:last]
	default:
		l.current, l.rest = &l.rest[0], l.rest[1:]
	}
	return true
}

func (l *listed) Key() cell.Key  { return l.current.key }
func (l *listed) Row() *cell.Row { return &l.current.row }
func (l *listed) Err() error     { return nil }
