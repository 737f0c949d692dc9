package cell

import (
	"bytes"
	"encoding/binary"
)

// Key locates a row or a collection element, or bounds a range of them. Byte
// order is table order:
//
//	section | token | length | partition key | static or regular | clustering | column | path
//	└────────────── partition ──────────────┘                                 └─ element ──┘
//
// The caller appends the clustering values and the path. Each must be encoded
// so that it is no prefix of another and does not begin with 0xFF.
//
// The Append methods behave like append: they may write to k's spare capacity.
type Key []byte

const (
	// Sections keep the spans of a source apart from its rows, so that a scan
	// can skip dead rows and still find every deletion.
	rowSection  = 1
	spanSection = 2

	staticRow  = 1
	regularRow = 2
	pastAll    = 0xFF

	tokenEnd    = 1 + 8
	columnBytes = 4
)

// FirstKey and EndKey enclose every row of a table.
var (
	FirstKey = Key{rowSection}
	EndKey   = Key{spanSection}
)

var firstSpanKey, endSpanKey = Key{spanSection}, Key{spanSection + 1}

// AppendToken starts a key: the result sorts just before the partitions with
// that token.
func (k Key) AppendToken(token int64) Key {
	return binary.BigEndian.AppendUint64(append(k, rowSection), uint64(token)^1<<63)
}

// AppendPartition starts a key: the result prefixes all keys of the partition.
func (k Key) AppendPartition(token int64, partitionKey []byte) Key {
	k = binary.AppendUvarint(k.AppendToken(token), uint64(len(partitionKey)))
	return append(k, partitionKey...)
}

// AppendStatic turns a partition's prefix into the key of its static row.
func (k Key) AppendStatic() Key { return append(k, staticRow) }

// AppendRegular turns a partition's prefix into the prefix of its other rows.
// The clustering values come next; with all of them, it is a row's key.
func (k Key) AppendRegular() Key { return append(k, regularRow) }

// AppendColumn turns a row's key into the prefix of one collection's elements.
// The element's path comes next.
func (k Key) AppendColumn(column ColumnID) Key {
	return binary.BigEndian.AppendUint32(k, uint32(column))
}

// AppendEnd turns a prefix, from a partition's on, into the bound just past
// the keys that have it.
func (k Key) AppendEnd() Key { return append(k, pastAll) }

// AppendNext turns a key into the least key that is greater.
func (k Key) AppendNext() Key { return append(k, 0) }

// Token returns the token of k's partition.
func (k Key) Token() int64 { return int64(binary.BigEndian.Uint64(k[1:]) ^ 1<<63) }

// Partition returns the prefix that k shares with the rest of its partition,
// or all of k if it ends sooner.
func (k Key) Partition() Key {
	_, end := k.partitionKeyBounds()
	return k[:end:end]
}

// PartitionKey returns the serialized partition key.
func (k Key) PartitionKey() []byte {
	start, end := k.partitionKeyBounds()
	return k[start:end:end]
}

func (k Key) partitionKeyBounds() (start, end int) {
	if len(k) > tokenEnd {
		length, width := binary.Uvarint(k[tokenEnd:])
		if start = tokenEnd + width; width > 0 && length <= uint64(len(k)-start) {
			return start, start + int(length)
		}
	}
	return len(k), len(k)
}

// SamePartition reports whether both keys lie within one partition.
func (k Key) SamePartition(other Key) bool {
	start, end := k.partitionKeyBounds()
	return start < end && bytes.HasPrefix(other, k[:end])
}

// IsStatic reports whether k is the key of a static row or one of its elements.
func (k Key) IsStatic() bool { return k[len(k.Partition())] == staticRow }

// Clustering returns the encoded clustering values of a row's key.
func (k Key) Clustering() []byte { return k[len(k.Partition())+1:] }

// Compare orders keys as bytes.Compare does.
func (k Key) Compare(other Key) int { return bytes.Compare(k, other) }

// Before reports whether k sorts before other.
func (k Key) Before(other Key) bool { return bytes.Compare(k, other) < 0 }

// Equal reports whether the keys are the same.
func (k Key) Equal(other Key) bool { return bytes.Equal(k, other) }

// appendInSection appends key, moved to another section.
func (k Key) appendInSection(section byte, key Key) Key {
	return append(append(k, section), key[1:]...)
}
