// Package bulk moves a table's live cells out of a store and into one, a page
// at a time, with what CQL leaves out: exact deadlines, row markers and the
// positions of list elements.
//
// A [Page] is a sequence of [Row]s, and names columns by their place in a
// [Layout], so it means the same in any store that has those columns. [Export]
// makes pages and [Import] writes them; importing one twice changes nothing.
package bulk

import (
	"encoding/binary"
	"math"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Marker is the column of the row marker.
const Marker = -1

// The sizes at which a page ends.
const (
	// PageSize ends a page at the next place that suits.
	PageSize = 256 << 10
	// MaxPageSize ends it within a row.
	MaxPageSize = 2 << 20
)

// Row is the cells of a row, or some of them if it is large.
type Row struct {
	// Key is the primary key, or the partition key alone for static cells.
	Key   [][]byte
	Cells []Cell
}

// Stamp is when a cell was written, and when it expires.
type Stamp struct {
	Timestamp int64
	Expiry    cell.Instant
}

// Cell is a value, an element of a collection, or a field of a user type.
type Cell struct {
	// Column is an index into the table's columns, or Marker.
	Column int
	// Path is a set's member, a map's key, a [FieldPath] or a [ListPath].
	Path, Value []byte
	Stamp
}

const fieldPathSize, listPathSize = 2, 12

// FieldPath returns the path of a field of a user type.
func FieldPath(field int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(field)) }

// Field returns the field that c is, or -1 if its path is not a field's.
func (c *Cell) Field() int {
	if len(c.Path) != fieldPathSize {
		return -1
	}
	return int(binary.BigEndian.Uint16(c.Path))
}

// ListPath returns a path for the element at an index of a list that has no
// paths of its own. It lies after whatever is later prepended, and before
// whatever is appended.
func ListPath(index int) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, 1<<63), uint32(index))
}

// listStamp returns the stamp of the write that added c to either end of its list.
func (c *Cell) listStamp() int64 {
	stamp := int64(binary.BigEndian.Uint64(c.Path) ^ 1<<63)
	return max(stamp, -stamp)
}

// IsList reports whether a column of type t has cells with a [ListPath].
func IsList(t *types.Type) bool { return t.Kind == types.KindList && t.IsMultiCell() }

// Page is encoded rows. Numbers are varints, and bytes follow their length:
//
//	row:  number of key values | key values | cells | 0
//	cell: (column + 2) × 2, plus 1 if a stamp follows | timestamp, expiry | path | value
//
// A cell with no stamp has that of the cell before it in the row.
type Page []byte

// Builder builds a Page.
type Builder struct {
	Page Page

	stamp   Stamp
	stamped bool
}

// Begin starts a row. The Page is whole again after [Builder.End].
func (b *Builder) Begin(key [][]byte) {
	b.Page, b.stamped = binary.AppendUvarint(b.Page, uint64(len(key))), false
	for _, value := range key {
		b.addBytes(value)
	}
}

// Add adds a cell to the row.
func (b *Builder) Add(c *Cell) {
	head := uint64(c.Column+2) << 1
	if b.stamped && c.Stamp == b.stamp {
		b.Page = binary.AppendUvarint(b.Page, head)
	} else {
		b.Page = binary.AppendVarint(binary.AppendVarint(binary.AppendUvarint(b.Page, head|1), c.Timestamp), int64(c.Expiry))
		b.stamp, b.stamped = c.Stamp, true
	}
	b.addBytes(c.Path)
	b.addBytes(c.Value)
}

// End ends the row.
func (b *Builder) End() { b.Page = append(b.Page, 0) }

// AddRow adds a whole row.
func (b *Builder) AddRow(row *Row) {
	b.Begin(row.Key)
	for i := range row.Cells {
		b.Add(&row.Cells[i])
	}
	b.End()
}

func (b *Builder) addBytes(value []byte) {
	b.Page = append(binary.AppendUvarint(b.Page, uint64(len(value))), value...)
}

var errMalformed = cqlerr.Invalid.Errorf("The page of cells is malformed")

// Cut moves the first row of p into row, whose values then borrow from p.
func (p *Page) Cut(row *Row) error {
	d := decoder{rest: *p}
	row.Key, row.Cells = row.Key[:0], row.Cells[:0]
	for count := d.number(); count > 0 && !d.failed; count-- {
		row.Key = append(row.Key, d.bytes())
	}
	var stamp Stamp
	for head := d.number(); head != 0; head = d.number() {
		if head&1 != 0 {
			stamp = Stamp{d.signed(), cell.Instant(d.signed())}
		}
		row.Cells = append(row.Cells, Cell{int(min(head>>1, math.MaxInt32)) - 2, d.bytes(), d.bytes(), stamp})
	}
	if *p = d.rest; d.failed {
		return errMalformed
	}
	return nil
}

// Each calls visit with each row of p, which it may change but not keep.
func (p Page) Each(visit func(*Row) error) error {
	for row := new(Row); len(p) > 0; {
		if err := p.Cut(row); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

// decoder gives zeros once it has failed.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) number() uint64 {
	n, width := binary.Uvarint(d.rest)
	d.skip(width)
	return n
}

func (d *decoder) signed() int64 {
	n, width := binary.Varint(d.rest)
	d.skip(width)
	return n
}

func (d *decoder) skip(width int) {
	if width <= 0 {
		d.rest, d.failed = nil, true
	} else {
		d.rest = d.rest[width:]
	}
}

func (d *decoder) bytes() (value []byte) {
	length := d.number()
	if length > uint64(len(d.rest)) {
		d.skip(0)
		return nil
	}
	value, d.rest = d.rest[:length:length], d.rest[length:]
	return value
}
