package index

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// The key of an entry, which docs/indexes.md describes, is
//
//	partition | term | base key | rowEnd, unless that is an element's
//
// A term is a value in an encoding that keeps its order, and its entries are in
// the base table's order. In an ordered index the token and partition key are a
// shard and the head of the term, so that each shard is sorted by value. In any
// other the token is a hash of the term, which suits the files' bloom filters.
const (
	headSize = 16
	rowEnd   = 1 // keeps a row's key from being a prefix of its elements'

	// maxTerm cuts long terms short. Those that are then equal share their entries' place.
	maxTerm = 256

	// An ordered index has a shard for each stretch of the token ring, so that
	// a page of a range sorts only the stretches that it covers.
	shardBits  = 5
	firstShard = 1 // leaves the least token to the notes of sweeps
)

// entryColumn has an entry's one cell.
const entryColumn cell.ColumnID = 1

var errBadEntry = fmt.Errorf("malformed index entry: %w", cell.ErrCorrupt)

// shardOf returns the shard for a key in the base table, or for a bound.
func (x *Index) shardOf(base cell.Key) byte {
	if !x.ordered || len(base) == len(cell.FirstKey) {
		return firstShard
	}
	return firstShard + byte((uint64(base.Token())^1<<63)>>(64-shardBits))
}

// shardEnd returns the bound past the base keys of a shard.
func (x *Index) shardEnd(dst cell.Key, shard byte) cell.Key {
	if next := uint64(shard-firstShard) + 1; x.ordered && next < 1<<shardBits {
		return dst.AppendToken(int64(next<<(64-shardBits) ^ 1<<63))
	}
	return append(dst, cell.EndKey...)
}

// appendPrefix starts a key: the result prefixes the entries of a term.
func (x *Index) appendPrefix(dst cell.Key, shard byte, term []byte) cell.Key {
	head := [headSize]byte{shard}
	if !x.ordered {
		return append(dst.AppendPartition(types.Token(term), head[:1]).AppendRegular(), term...)
	}
	copy(head[1:], term)
	token := int64(binary.BigEndian.Uint64(head[:]) ^ 1<<63)
	return append(dst.AppendPartition(token, head[8:]).AppendRegular(), term...)
}

// term returns the term of a value, in buffer's memory. In an index on entries,
// path is the encoded key of the map.
func (x *Index) term(buffer, path, value []byte) []byte {
	term := x.valueType.AppendKey(append(buffer[:0], path...), x.Fold(value), false)
	return term[:min(len(term), maxTerm)]
}

// entry is what an index has for one entry of its base table.
type entry struct {
	key    cell.Key // empty if there is none
	expiry cell.Instant

	// generation is that of the base entry, so that rules end the two together.
	generation cell.Generation

	// place is the stored value: where the base key starts in key, and where
	// the part of it that is a row's key ends.
	place []byte

	value, term []byte
}

func (e *entry) exists() bool { return len(e.key) > 0 }

// derive sets e to x's entry for the live cells under a base key, which may be nil.
func (x *Index) derive(e *entry, key cell.Key, row *cell.Row) (err error) {
	e.key = e.key[:0]
	if row == nil || !x.concerns(key, row) {
		return nil
	}
	var path, value []byte
	e.expiry = row.Lifetime().LiveUntil
	e.generation.Copy(&row.Generation)
	switch {
	case x.column.IsKey():
		value, err = x.keyValue(e, key)
	case x.Part == schema.Keys || x.column.Type.Kind == types.KindSet && row.IsElement():
		value, err = e.decode(x.valueType, row.Path(key), false)
	case x.Part == schema.Entries:
		path, value = row.Path(key), row.Cells[0].Value
	default:
		c := row.Find(x.column.ID)
		value, e.expiry = c.Value, c.Expiry
	}
	if err != nil {
		return err
	}
	e.term = x.term(e.term, path, value)
	e.key = x.appendPrefix(e.key, x.shardOf(key), e.term)
	e.place = binary.AppendUvarint(e.place[:0], uint64(len(e.key)))
	e.place = binary.AppendUvarint(e.place, uint64(len(e.key)+len(row.RowKey(key))))
	if e.key = append(e.key, key...); !row.IsElement() {
		e.key = append(e.key, rowEnd)
	}
	return nil
}

// concerns reports whether the cells under a base key bear on x. Any cell keeps
// its row alive, so all bear on an index on a key column.
func (x *Index) concerns(key cell.Key, row *cell.Row) bool {
	if x.column.IsKey() {
		return x.column.Kind == schema.PartitionKey || !key.IsStatic()
	}
	return row.IsElement() == x.column.Type.IsMultiCell() && row.Find(x.column.ID) != nil
}

func (x *Index) keyValue(e *entry, key cell.Key) ([]byte, error) {
	if x.column.Kind == schema.PartitionKey {
		parts, err := types.SplitPartitionKey(nil, key.PartitionKey(), len(x.table.PartitionKey))
		if err != nil {
			return nil, err
		}
		return parts[x.column.Position], nil
	}
	start := len(key) - len(key.Clustering())
	before, err := rows.Prefix(key, x.table.Clustering[:x.column.Position])
	if err != nil {
		return nil, err
	}
	return e.decode(x.column.Type, key[max(start, len(before)):], x.column.Descending)
}

func (e *entry) decode(t *types.Type, encoded []byte, descending bool) (_ []byte, err error) {
	e.value, _, err = t.DecodeKey(e.value[:0], encoded, descending)
	return e.value, err
}

// split returns the key of the base entry that a stored entry stands for, and
// the key of its row.
func split(key cell.Key, row *cell.Row) (base, baseRow cell.Key, err error) {
	place := row.Cells[0].Value
	start, width := binary.Uvarint(place)
	end, _ := binary.Uvarint(place[max(width, 0):])
	if start >= end || end >= uint64(len(key)) {
		return nil, nil, errBadEntry
	}
	if base, baseRow = key[start:], key[start:end:end]; bytes.Equal(key[end:], []byte{rowEnd}) {
		base = baseRow
	}
	return base, baseRow, nil
}
