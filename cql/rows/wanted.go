package rows

import (
	"slices"
	"sort"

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
	c.wantedInOrder = false
}

// findWanted returns the index of the first range that ends after suffix. It
// leaves the ranges sorted and apart.
func (c *Cursor) findWanted(suffix cell.Key) int {
	if !c.wantedInOrder {
		slices.SortFunc(c.wanted, func(a, b elementRange) int { return a.from.Compare(b.from) })
		merged := c.wanted[:0]
		for _, r := range c.wanted {
			switch last := len(merged) - 1; {
			case !r.from.Before(r.to):
			case last < 0 || merged[last].to.Before(r.from):
				merged = append(merged, r)
			case merged[last].to.Before(r.to):
				merged[last].to = r.to
			}
		}
		c.wanted, c.wantedInOrder = merged, true
	}
	return sort.Search(len(c.wanted), func(i int) bool { return suffix.Before(c.wanted[i].to) })
}

// wants reports whether an element is read, given its key less its row's.
func (c *Cursor) wants(column cell.ColumnID, suffix cell.Key) bool {
	if _, whole := slices.BinarySearch(c.collections, column); whole {
		return true
	}
	i := c.findWanted(suffix)
	return i < len(c.wanted) && !suffix.Before(c.wanted[i].from)
}

// skipUnwanted seeks from an element that is not read to the next of its
// collection that may be, or else past the collection.
func (c *Cursor) skipUnwanted(row cell.Key, column cell.ColumnID, suffix cell.Key) {
	before := cell.Key(nil).AppendColumn(column)
	after := slices.Clone(before).AppendEnd()
	next := c.findWanted(suffix)
	if next < len(c.wanted) && c.wanted[next].from.Before(after) {
		after = c.wanted[next].from
	}
	if next > 0 && before.Before(c.wanted[next-1].to) {
		before = c.wanted[next-1].to
	}
	if c.reverse {
		c.Scan(c.lower, slices.Concat(row, before), true)
	} else {
		c.Scan(slices.Concat(row, after), c.upper, false)
	}
}
