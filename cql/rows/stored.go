package rows

import (
	"bytes"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// Clustering returns the clustering values of the regular row that a stored
// entry, live or not, belongs to.
func Clustering(table *schema.Table, key cell.Key, entry *cell.Row) ([][]byte, error) {
	r := Row{Key: entry.RowKey(key), table: table, regular: part{spelling: entry.Spelling}}
	err := r.decodeClustering()
	return r.clustering, err
}

// KeyValue returns the value of a key column in the regular row that a stored
// entry belongs to.
func KeyValue(table *schema.Table, column *schema.Column, key cell.Key, entry *cell.Row) ([]byte, error) {
	key = entry.RowKey(key)
	r := Row{Key: key, table: table, regular: part{key: key, spelling: entry.Spelling}}
	return r.Value(column)
}

// ElementKey returns the member of a set, or the key of a map, that a stored
// element is.
func ElementKey(column *schema.Column, key cell.Key, entry *cell.Row) ([]byte, error) {
	return new(Row).elementKey(column, &Element{Path: entry.Path(key), spelling: entry.Spelling})
}

// Bound returns the leading clustering values in a bound of a [cell.Span], and
// whether it lies past the rows that have them rather than before.
func Bound(table *schema.Table, bound cell.Key) (values [][]byte, past bool, err error) {
	end := cell.Key(nil).AppendEnd()
	rest, _ := bytes.CutPrefix(bound[len(bound.Partition()):], cell.Key(nil).AppendRegular())
	for _, column := range table.Clustering {
		if len(rest) == 0 || end.Equal(rest) {
			break
		}
		var value []byte
		if value, rest, err = column.Type.DecodeKey(nil, rest, column.Descending); err != nil {
			return nil, false, err
		}
		values = append(values, value)
	}
	return values, len(rest) > 0, nil
}
