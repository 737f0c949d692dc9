package bulk

import (
	"fmt"
	"math"
	"slices"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Layout describes each of the columns that a page refers to, key first.
type Layout []string

// LayoutOf returns the layout whose indexes are those of table's columns.
func LayoutOf(table *schema.Table) Layout {
	layout := make(Layout, len(table.Columns))
	for i, column := range table.Columns {
		t := column.Type.Freeze().String()
		if column.Type.IsMultiCell() {
			t = t[len("frozen<") : len(t)-len(">")]
		}
		layout[i] = fmt.Sprintf("%s %s (%s)", types.QuoteName(column.Name), t, column.Kind)
		if column.Descending {
			layout[i] += " DESC"
		}
	}
	return layout
}

// Columns returns those of table's columns that l describes. It refuses a table
// that lacks one, or has another key.
func (l Layout) Columns(table *schema.Table) ([]*schema.Column, error) {
	own, keys := LayoutOf(table), len(table.PrimaryKey())
	columns := make([]*schema.Column, len(l))
	for i, description := range l {
		found := slices.Index(own, description)
		if found < 0 {
			return nil, cqlerr.Invalid.Errorf("Table %s has no column %s", table, description)
		}
		columns[i] = table.Columns[found]
	}
	if len(l) < keys || !slices.Equal(l[:keys], own[:keys]) {
		return nil, cqlerr.Invalid.Errorf("Table %s has another primary key", table)
	}
	return columns, nil
}

// Check refuses a row that a table cannot hold, and puts its values into their
// canonical form. Columns are those that the row refers to.
func (row *Row) Check(table *schema.Table, columns []*schema.Column) (err error) {
	static := len(row.Key) != len(table.PrimaryKey())
	if static && len(row.Key) != len(table.PartitionKey) {
		return cqlerr.Invalid.Errorf("The key has %d values, where that of %s has %d", len(row.Key), table, len(table.PrimaryKey()))
	}
	for i, value := range row.Key {
		if row.Key[i], err = table.Columns[i].Type.Canonical(value); err != nil {
			return err
		}
	}
	for i := range row.Cells {
		switch c := &row.Cells[i]; {
		case c.Timestamp == math.MinInt64:
			return cqlerr.Invalid.Errorf("Out of bound timestamp %d", c.Timestamp)
		case c.Column == Marker && !static:
		case c.Column < 0 || c.Column >= len(columns) || columns[c.Column].IsKey() || (columns[c.Column].Kind == schema.Static) != static:
			return cqlerr.Invalid.Errorf("A cell does not belong under its key: static cells, and only they, go under the partition key alone")
		default:
			if err := c.check(columns[c.Column].Type); err != nil {
				return cqlerr.Invalid.Errorf("Column %s: %v", types.QuoteName(columns[c.Column].Name), err)
			}
		}
	}
	return nil
}

func (c *Cell) check(t *types.Type) (err error) {
	if t == types.Counter && (len(c.Value) == 0 || c.Expiry != math.MaxInt64) {
		return fmt.Errorf("a %s has a value and no deadline", t)
	}
	if t.IsMultiCell() {
		switch t.Kind {
		case types.KindSet, types.KindMap:
			if c.Path, err = t.Elems[0].Canonical(c.Path); err != nil {
				return err
			}
		case types.KindList:
			if len(c.Path) != listPathSize || c.Path[0] == 0xFF {
				return fmt.Errorf("0x%x is not a position in a list", c.Path)
			}
		default:
			if c.Field() < 0 || c.Field() >= len(t.Elems) {
				return fmt.Errorf("%s has no field %d", t, c.Field())
			}
		}
	}
	if t = c.ValueType(t); t == nil {
		c.Value = []byte{}
		return nil
	}
	c.Value, err = t.Canonical(c.Value)
	return err
}

// ValueType returns the type of c's value in a column of type t, or nil for the
// member of a set, which has none.
func (c *Cell) ValueType(t *types.Type) *types.Type {
	switch {
	case !t.IsMultiCell():
		return t
	case t.Kind == types.KindSet:
		return nil
	case t.Kind == types.KindUDT:
		return t.Elems[c.Field()]
	}
	return t.Elems[len(t.Elems)-1]
}
