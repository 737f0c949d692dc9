package rows

import (
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// elementRange is the elements whose keys, less their row's, are in [from, to).
type elementRange struct{ from, to cell.Key }

// Want adds to the projection, until the next Open, the elements of a set or map
// whose keys lie from one value to another, both included. A nil bound is open.
func (c *Cursor) Want(column *schema.Column, from, to []byte) {
	bound := func(value []byte) cell.Key {
		prefix := cell.Key(nil).AppendColumn(column.ID)
		if value == nil {
			return prefix
		}
		return column.Type.Elems[0].AppendKey(prefix, value, false)
	}
	c.wanted = append(c.wanted, elementRange{bound(from), bound(to).AppendEnd()})
}

// wants reports whether an element is read, given its key less its row's.
func (c *Cursor) wants(column cell.ColumnID, suffix cell.Key) bool {
	return slices.Contains(c.collections, column) || slices.ContainsFunc(c.wanted, func(r elementRange) bool {
		return !suffix.Before(r.from) && suffix.Before(r.to)
	})
}

// skipUnwanted seeks from an element that is not read to the next of its
// collection that may be, or else past the collection.
func (c *Cursor) skipUnwanted(row cell.Key, column cell.ColumnID, suffix cell.Key) {
	before := cell.Key(nil).AppendColumn(column)
	after := slices.Clone(before).AppendEnd()
	for _, r := range c.wanted {
		if suffix.Before(r.from) && r.from.Before(after) {
			after = r.from
		}
		if !suffix.Before(r.to) && before.Before(r.to) {
			before = r.to
		}
	}
	if c.reverse {
		c.Scan(c.lower, slices.Concat(row, before), true)
	} else {
		c.Scan(slices.Concat(row, after), c.upper, false)
	}
}
