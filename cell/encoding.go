package cell

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// ErrCorrupt marks stored bytes that are damaged.
var ErrCorrupt = errors.New("corrupt data")

// The flags that start a row. Being a varint, they leave room for more.
const (
	hasDeletion = 1 << iota
	hasPath
	hasSpelling
	hasGeneration
	knownRowFlags = 1<<iota - 1
)

// A cell starts with a varint: its column above these bits.
const (
	formBits    = 3
	formMask    = 1<<formBits - 1
	formRepeat  = 4 // kind, timestamp, date and expiry are the previous cell's
	formForever = 5 // Written, with no TTL; forms below 4 are the Kinds
)

// Append appends the encoding of r, as docs/format/rows.md describes it.
func (r *Row) Append(dst []byte) []byte {
	flagsAt := len(dst)
	dst = append(dst, 0)
	if r.Deletion.Exists() {
		dst[flagsAt] |= hasDeletion
		dst = appendDated(dst, r.Deletion.Timestamp, r.Deletion.Date)
	}
	if r.IsElement() {
		dst[flagsAt] |= hasPath
		dst = binary.AppendUvarint(dst, uint64(r.PathLen))
	}
	if r.Spelling != nil {
		dst[flagsAt] |= hasSpelling
		dst = appendSized(dst, r.Spelling)
	}
	if r.Generation.Number != 0 {
		dst[flagsAt] |= hasGeneration
		dst = r.Generation.append(dst)
	}
	var previous *Cell
	for i := range r.Cells {
		dst = r.Cells[i].append(dst, previous)
		previous = &r.Cells[i]
	}
	return dst
}

// Instants are stored by their distance from one that is usually near or equal.
func (g *Generation) append(dst []byte) []byte {
	dst = binary.AppendUvarint(appendDated(dst, g.Number, g.Since), uint64(g.Rules))
	dst = binary.AppendUvarint(dst, uint64(len(g.Anchors)))
	for _, anchor := range g.Anchors {
		dst = binary.AppendUvarint(dst, uint64(anchor.Rule))
		dst = binary.AppendVarint(dst, int64(anchor.At-g.Since))
		dst = binary.AppendUvarint(dst, uint64(Never-anchor.Until))
	}
	return dst
}

func (d *decoder) generation(g *Generation) {
	if g.Number, g.Since = d.dated(); g.Number == 0 {
		d.fail()
	}
	g.Rules = int(d.uvarint() & math.MaxInt32)
	for count := d.uvarint(); count > 0 && !d.failed; count-- {
		g.Anchors = append(g.Anchors, Anchor{RuleID(d.uvarint()), g.Since + Instant(d.varint()), Never - Instant(d.uvarint())})
	}
}

func (c *Cell) append(dst []byte, previous *Cell) []byte {
	head := uint64(c.Column) << formBits
	switch {
	case previous != nil && c.Kind == previous.Kind && c.Timestamp == previous.Timestamp &&
		c.Date == previous.Date && c.Expiry == previous.Expiry:
		dst = binary.AppendUvarint(dst, head|formRepeat)
	case c.Expiry == Never:
		dst = binary.AppendUvarint(dst, head|formForever)
		dst = binary.BigEndian.AppendUint64(dst, uint64(c.Timestamp))
	default:
		dst = binary.AppendUvarint(dst, head|uint64(c.Kind))
		dst = appendDated(dst, c.Timestamp, c.Date)
		if c.Kind <= Expired {
			dst = binary.AppendVarint(dst, int64(c.Expiry-c.Date))
		}
	}
	if c.Kind == Written && c.Column != Marker {
		dst = appendSized(dst, c.Value)
	}
	return dst
}

// Decode overwrites r with the row in data, whose bytes it borrows.
func (r *Row) Decode(data []byte) error {
	r.Reset()
	d := decoder{rest: data}
	flags := d.uvarint()
	if flags&hasDeletion != 0 {
		r.Deletion.Scope = RowScope
		r.Deletion.Timestamp, r.Deletion.Date = d.dated()
	}
	if flags&hasPath != 0 {
		r.PathLen = int(d.uvarint())
	}
	if flags&hasSpelling != 0 {
		r.Spelling = d.sized()
	}
	if flags&hasGeneration != 0 {
		d.generation(&r.Generation)
	}
	previous := &noCell
	for len(d.rest) > 0 {
		r.Cells = slices.Grow(r.Cells, 1)[:len(r.Cells)+1]
		c := &r.Cells[len(r.Cells)-1]
		d.cell(c, previous)
		previous = c
	}
	if d.failed || flags > knownRowFlags {
		return fmt.Errorf("decode row: %w", ErrCorrupt)
	}
	return nil
}

var noCell Cell

// cell overwrites c with the next cell. Decoding in place saves copying it.
func (d *decoder) cell(c, previous *Cell) {
	head := d.uvarint()
	c.Column, c.Value = ColumnID(head>>formBits), nil
	switch form := head & formMask; {
	case form == formRepeat:
		c.Kind, c.Timestamp, c.Date, c.Expiry = previous.Kind, previous.Timestamp, previous.Date, previous.Expiry
	case form == formForever:
		c.Kind, c.Timestamp, c.Date, c.Expiry = Written, d.fixed(), 0, Never
	case form < formRepeat:
		c.Kind, c.Expiry = Kind(form), 0
		c.Timestamp, c.Date = d.dated()
		if c.Kind <= Expired {
			c.Expiry = c.Date + Instant(d.varint())
		}
	default:
		d.fail()
	}
	if c.Kind == Written && c.Column != Marker {
		c.Value = d.sized()
	}
}

// AppendKey appends the key under which a source stores s. Keying a span by its
// end makes the span that covers a row the first one after that row.
func (s *Span) AppendKey(dst Key) Key { return dst.appendInSection(spanSection, s.End) }

// Append appends the value under which a source stores s.
func (s *Span) Append(dst []byte) []byte {
	dst = appendDated(append(dst, byte(s.Scope)), s.Timestamp, s.Date)
	return append(dst, s.Start[len(s.End.Partition()):]...)
}

// Decode overwrites s with a stored span, reusing the memory of its keys.
func (s *Span) Decode(key Key, data []byte) error {
	d := decoder{rest: data}
	s.Scope = Scope(d.uvarint())
	s.Timestamp, s.Date = d.dated()
	if d.failed || !IsSpanKey(key) || s.Scope != RangeScope && s.Scope != PartitionScope {
		return fmt.Errorf("decode deletion: %w", ErrCorrupt)
	}
	s.End = s.End[:0].appendInSection(rowSection, key)
	s.Start = append(append(s.Start[:0], s.End.Partition()...), d.rest...)
	return nil
}

// IsSpanKey reports whether a span, rather than a row, is stored under key.
func IsSpanKey(key Key) bool { return len(key) > 0 && key[0] == spanSection }

// appendDated stores a date by its distance from the timestamp, which is zero
// unless the client chose the timestamp.
func appendDated(dst []byte, timestamp int64, date Instant) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(timestamp))
	return binary.AppendVarint(dst, int64(date)-timestamp/1000)
}

func appendSized(dst, value []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

// decoder reads fields until one fails, and zeros from then on.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) fail() { d.rest, d.failed = nil, true }

func (d *decoder) uvarint() uint64 {
	if len(d.rest) > 0 && d.rest[0] < 0x80 {
		value := d.rest[0]
		d.rest = d.rest[1:]
		return uint64(value)
	}
	value, width := binary.Uvarint(d.rest)
	if width <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[width:]
	return value
}

func (d *decoder) varint() int64 {
	zigzag := d.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (d *decoder) fixed() int64 {
	if len(d.rest) < 8 {
		d.fail()
		return 0
	}
	value := binary.BigEndian.Uint64(d.rest)
	d.rest = d.rest[8:]
	return int64(value)
}

func (d *decoder) dated() (timestamp int64, date Instant) {
	timestamp = d.fixed()
	return timestamp, Instant(timestamp/1000 + d.varint())
}

func (d *decoder) sized() []byte {
	size := d.uvarint()
	if size > uint64(len(d.rest)) {
		d.fail()
		return nil
	}
	value := d.rest[:size:size]
	d.rest = d.rest[size:]
	return value
}
