package rows

import (
	"bytes"
	"encoding/binary"
	"sort"
	"unsafe"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Row is the live part of a CQL row, with its partition's static columns. What
// its methods return is borrowed until its [Cursor] moves.
type Row struct {
	// Key is the row's key, or the static row's if there is only that.
	Key cell.Key

	table           *schema.Table
	static, regular part

	// Key values are decoded when first asked for; until then these are empty.
	partitionKey, clustering [][]byte
	decoded                  []byte
}

// Element is an element of a collection, or a field of a user type.
type Element struct {
	cell.Cell

	// Path ends the key of the element's entry.
	Path []byte

	spelling []byte
}

// part is a static or a regular row. It either borrows a whole entry from the
// source, or holds copies in its own memory.
type part struct {
	key      cell.Key // empty if there is no such row
	cells    []cell.Cell
	elements []Element // by column, then by path
	spelling []byte

	ownCells []cell.Cell
	arena    []byte // the latest chunk of the copies
	kept     int    // bytes, in all chunks
}

// maxChunk is the size at which the chunks of a part stop doubling.
const maxChunk = 256 << 10

func (p *part) reset() {
	p.key, p.cells, p.spelling = nil, nil, nil
	p.elements, p.arena, p.kept = p.elements[:0], p.arena[:0], 0
}

// keep copies b, and keeps null apart from empty.
func (p *part) keep(b []byte) []byte {
	if len(b) == 0 {
		return bytes.Clone(b)
	}
	// Earlier copies point into a full chunk, so to grow it would hold both.
	if p.kept += len(b); len(b) > cap(p.arena)-len(p.arena) {
		p.arena = make([]byte, 0, max(len(b), min(2*cap(p.arena), maxChunk)))
	}
	start := len(p.arena)
	p.arena = append(p.arena, b...)
	return p.arena[start:len(p.arena):len(p.arena)]
}

func (p *part) keepCells(cells []cell.Cell) {
	p.ownCells = append(p.ownCells[:0], cells...)
	for i := range p.ownCells {
		p.ownCells[i].Value = p.keep(cells[i].Value)
	}
	p.cells = p.ownCells
}

func (p *part) keepElement(e Element) {
	e.Value, e.Path, e.spelling = p.keep(e.Value), p.keep(e.Path), p.keep(e.spelling)
	p.elements = append(p.elements, e)
}

// size returns the memory that p's copies take.
func (p *part) size() int64 {
	return int64(p.kept + len(p.elements)*int(unsafe.Sizeof(Element{})))
}

func (p *part) copyFrom(other *part) {
	p.reset()
	p.key, p.spelling = p.keep(other.key), p.keep(other.spelling)
	p.keepCells(other.cells)
	for _, e := range other.elements {
		p.keepElement(e)
	}
}

// CopyFrom makes r a copy of other that borrows nothing.
func (r *Row) CopyFrom(other *Row) {
	r.table = other.table
	r.static.copyFrom(&other.static)
	r.regular.copyFrom(&other.regular)
	r.settle()
}

// settle makes r ready to read once its parts are in place.
func (r *Row) settle() {
	r.Key = r.regular.key
	if !r.HasRegular() {
		r.Key = r.static.key
	}
	r.partitionKey, r.clustering = r.partitionKey[:0], r.clustering[:0]
}

// HasStatic reports whether any static cell of the partition is live.
func (r *Row) HasStatic() bool { return len(r.static.key) > 0 }

// HasRegular reports whether r is more than its partition's static row.
func (r *Row) HasRegular() bool { return len(r.regular.key) > 0 }

// HasMarker reports whether an INSERT keeps r alive, whatever its cells.
func (r *Row) HasMarker() bool {
	return len(r.regular.cells) > 0 && r.regular.cells[0].Column == cell.Marker
}

func (r *Row) partOf(column *schema.Column) *part {
	if column.Kind == schema.Static {
		return &r.static
	}
	return &r.regular
}

// Cell returns the cell of a single-cell column, or nil.
func (r *Row) Cell(column *schema.Column) *cell.Cell {
	// Cells are in order of ID, so none lies beyond the index that is its ID.
	cells := r.partOf(column).cells
	i := min(int(column.ID), len(cells)-1)
	if i > 0 && cells[i].Column > column.ID {
		i = sort.Search(i, func(i int) bool { return cells[i].Column >= column.ID })
	}
	if i >= 0 && cells[i].Column == column.ID {
		return &cells[i]
	}
	return nil
}

// Elements returns the elements of a multi-cell column, in order.
func (r *Row) Elements(column *schema.Column) []Element {
	all := r.partOf(column).elements
	start := sort.Search(len(all), func(i int) bool { return all[i].Column >= column.ID })
	end := sort.Search(len(all), func(i int) bool { return all[i].Column > column.ID })
	return all[start:end]
}

// Value returns the whole value of any column.
func (r *Row) Value(column *schema.Column) ([]byte, error) {
	switch {
	case column.Index < len(r.table.PartitionKey):
		return r.partitionKeyValue(column.Position)
	case column.Position >= 0:
		return r.clusteringValue(column.Position)
	}
	if c := r.Cell(column); c != nil {
		return c.Value, nil
	}
	if !column.Type.IsMultiCell() {
		return nil, nil
	}
	return r.Pack(column, r.Elements(column))
}

func (r *Row) partitionKeyValue(position int) (_ []byte, err error) {
	count := len(r.table.PartitionKey)
	if count == 1 {
		return r.Key.PartitionKey(), nil
	}
	if len(r.partitionKey) == 0 {
		if r.partitionKey, err = types.SplitPartitionKey(r.partitionKey, r.Key.PartitionKey(), count); err != nil {
			return nil, err
		}
	}
	return r.partitionKey[position], nil
}

func (r *Row) clusteringValue(position int) (_ []byte, err error) {
	if !r.HasRegular() {
		return nil, nil
	}
	if len(r.clustering) == 0 {
		if err := r.decodeClustering(); err != nil {
			return nil, err
		}
	}
	return r.clustering[position], nil
}

func (r *Row) decodeClustering() (err error) {
	rest, spelling := r.Key.Clustering(), r.regular.spelling
	r.decoded = r.decoded[:0]
	for _, column := range r.table.Clustering {
		start := len(r.decoded)
		if r.decoded, rest, err = column.Type.DecodeKey(r.decoded, rest, column.Descending); err != nil {
			return err
		}
		value := r.decoded[start:]
		if len(spelling) > 0 && column.Type.KeyLosesSpelling() {
			value, spelling = cutSpelled(spelling)
		}
		r.clustering = append(r.clustering, value)
	}
	return nil
}

// Pack serializes some elements of a multi-cell column. None at all make null.
func (r *Row) Pack(column *schema.Column, elements []Element) ([]byte, error) {
	if len(elements) == 0 {
		return nil, nil
	}
	t := column.Type
	var parts [][]byte
	if t.Kind == types.KindUDT {
		parts = make([][]byte, len(t.Elems))
	}
	for i := range elements {
		e := &elements[i]
		switch t.Kind {
		case types.KindUDT:
			parts[e.Field()] = e.Value
		case types.KindList:
			parts = append(parts, e.Value)
		default:
			key, err := r.elementKey(column, e)
			if err != nil {
				return nil, err
			}
			if parts = append(parts, key); t.Kind == types.KindMap {
				parts = append(parts, e.Value)
			}
		}
	}
	return t.Pack(parts)
}

// elementKey returns the member of a set, or the key of a map, that e is.
func (r *Row) elementKey(column *schema.Column, e *Element) (key []byte, err error) {
	keyType := column.Type.Elems[0]
	if !keyType.KeyLosesSpelling() {
		key, _, err = keyType.DecodeKey(nil, e.Path, false)
		return key, err
	}
	for rest := e.spelling; len(rest) > 0; { // the key is spelled last
		key, rest = cutSpelled(rest)
	}
	return key, nil
}

// Field returns the index of the field of a user type that e is.
func (e *Element) Field() int { return int(binary.BigEndian.Uint16(e.Path)) }

// Between returns those elements of a set or map whose keys lie from one value
// to another, both included. A nil bound is open.
func Between(column *schema.Column, elements []Element, from, to []byte) []Element {
	keyType := column.Type.Elems[0]
	if from != nil {
		path := keyType.AppendKey(nil, from, false)
		elements = elements[sort.Search(len(elements), func(i int) bool { return bytes.Compare(elements[i].Path, path) >= 0 }):]
	}
	if to != nil {
		path := keyType.AppendKey(nil, to, false)
		elements = elements[:sort.Search(len(elements), func(i int) bool { return bytes.Compare(elements[i].Path, path) > 0 })]
	}
	return elements
}
