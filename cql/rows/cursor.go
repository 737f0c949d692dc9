package rows

import (
	"cmp"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// Source is a snapshot of a table's live entries, as the engine's reader gives
// them. Keys and rows are borrowed until the next call.
type Source interface {
	Get(key cell.Key) (*cell.Row, error)
	Scan(lower, upper cell.Key, reverse bool)
	Next() bool
	Key() cell.Key
	Row() *cell.Row
	Err() error
}

// Projection is what a statement reads of a table.
type Projection struct {
	table *schema.Table

	// collections lists the multi-cell columns that are read, in order. The
	// elements of the others only show that their row exists.
	collections []cell.ColumnID

	// wholeEntries is set if every regular row is a single entry.
	wholeEntries bool
}

// Project returns the projection that reads the given columns of a table.
func Project(table *schema.Table, columns []*schema.Column) *Projection {
	isMultiCell := func(c *schema.Column) bool { return c.Type.IsMultiCell() }
	p := &Projection{table: table, wholeEntries: !slices.ContainsFunc(table.Regular, isMultiCell)}
	for _, column := range columns {
		if isMultiCell(column) {
			p.collections = append(p.collections, column.ID)
		}
	}
	slices.Sort(p.collections)
	return p
}

// Cursor assembles the entries of a [Source] into rows.
//
// A scan of several partitions must run forwards, and finds their static rows
// by itself. One that starts past a static row needs [Cursor.Enter] first.
type Cursor struct {
	// Row is the current row.
	Row Row

	// A cursor whose Budget has Turns ends with [Cursor.EndTurn].
	Budget
	hasTurn bool

	*Projection
	wanted        []elementRange
	wantedInOrder bool
	source        Source

	lower, upper cell.Key
	reverse      bool
	pending      bool // the source is on an entry that is not yet consumed
	exhausted    bool
	bound        cell.Key
	err          error // a row was not admitted
}

// Open points c at a source. It borrows the source until the next Open.
func (c *Cursor) Open(p *Projection, source Source) {
	c.Projection, c.source, c.Row.table = p, source, p.table
	c.wanted, c.err = c.wanted[:0], nil
	c.Row.static.reset()
}

// Enter loads the static row of a partition, and ends any scan.
func (c *Cursor) Enter(partition cell.Key) error {
	if len(c.table.Static) == 0 {
		return nil
	}
	c.Row.static.reset()
	c.bound = append(c.bound[:0], partition...).AppendStatic().AppendEnd()
	c.Scan(c.bound[:len(c.bound)-1], c.bound, false)
	if c.peek() {
		c.assemble(&c.Row.static)
	}
	return c.Err()
}

// StaticOnly makes the static row that was last loaded the current row, and
// reports whether there is one.
func (c *Cursor) StaticOnly() bool {
	c.Row.regular.reset()
	c.Row.settle()
	return c.Row.HasStatic()
}

// Get moves to one regular row of the partition entered, if it is live. If it
// is not, the current row has only its static columns.
func (c *Cursor) Get(key cell.Key) (found bool, err error) {
	c.StaticOnly()
	if !c.wholeEntries {
		c.bound = append(c.bound[:0], key...).AppendEnd()
		c.Scan(key, c.bound, false)
		return c.Next(), c.Err()
	}
	entry, err := c.source.Get(key)
	if entry == nil {
		return false, err
	}
	c.borrow(key, entry)
	return true, nil
}

// Scan starts on the rows in [lower, upper), which it borrows.
func (c *Cursor) Scan(lower, upper cell.Key, reverse bool) {
	c.lower, c.upper, c.reverse = lower, upper, reverse
	c.pending, c.exhausted = false, false
	c.source.Scan(lower, upper, reverse)
}

// Next moves to the next row. A static row comes out alone only if no regular
// row of its partition follows. After false, [Cursor.Err] tells why.
func (c *Cursor) Next() bool {
	if !c.peek() {
		return false
	}
	key := c.source.Key()
	if static := &c.Row.static; len(c.table.Static) > 0 && !key.SamePartition(static.key) {
		if static.reset(); key.IsStatic() {
			c.assemble(static)
			if !c.peek() || !static.key.SamePartition(c.source.Key()) {
				return c.Err() == nil && c.StaticOnly()
			}
			key = c.source.Key()
		}
	}
	if c.wholeEntries {
		c.borrow(key, c.source.Row())
		c.pending = false
		return true
	}
	c.assemble(&c.Row.regular)
	c.Row.settle()
	return c.Err() == nil
}

// Err returns the error that ended a scan, if any.
func (c *Cursor) Err() error { return cmp.Or(c.err, c.source.Err()) }

func (c *Cursor) peek() bool {
	if !c.pending && !c.exhausted {
		c.pending = c.source.Next()
		c.exhausted = !c.pending
	}
	return c.pending && c.err == nil
}

func (c *Cursor) borrow(key cell.Key, entry *cell.Row) {
	p := &c.Row.regular
	p.key, p.cells, p.spelling, p.elements = key, entry.Cells, entry.Spelling, p.elements[:0]
	c.Row.settle()
}

// seekAfter is how many unwanted elements in a row are stepped over before a
// seek past the rest of them is the cheaper way.
const seekAfter = 16

// assemble copies into p the pending entry and the others of its row.
func (c *Cursor) assemble(p *part) {
	p.reset()
	p.key = p.keep(c.source.Row().RowKey(c.source.Key()))
	for unwanted := 0; c.peek(); {
		key, entry := c.source.Key(), c.source.Row()
		if !entry.RowKey(key).Equal(p.key) {
			break
		}
		c.pending = false
		if p.spelling == nil || !entry.IsElement() && entry.Spelling != nil {
			p.spelling = p.keep(entry.Spelling)
		}
		switch {
		case !entry.IsElement():
			p.keepCells(entry.Cells)
		case c.wants(entry.Cells[0].Column, key[len(p.key):]):
			p.keepElement(Element{Cell: entry.Cells[0], Path: entry.Path(key), spelling: entry.Spelling})
			c.err = c.admit(p.size())
		default:
			if unwanted++; unwanted%seekAfter == 0 {
				c.skipUnwanted(p.key, entry.Cells[0].Column, key[len(p.key):])
			}
		}
	}
	if c.reverse {
		slices.Reverse(p.elements)
	}
}
