// Package rows maps CQL rows to the entries that the engine stores, and back.
//
// A CQL row is spread over several entries: its partition's static row, its
// own entry, and one for each element of a collection or field of a user type
// that is not frozen. A [Writer] takes a row apart, and a [Cursor] puts it
// together again as a [Row], from a stored table or a virtual one.
//
// Each type belongs to one goroutine at a time, and keeps its memory for reuse.
package rows

import (
	"encoding/binary"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

var errEmptyKey = cqlerr.Invalid.Errorf("Key may not be empty")

// AppendPartition appends the prefix of the partition with these key values.
func AppendPartition(dst cell.Key, values [][]byte) (cell.Key, error) {
	key := values[0]
	if len(values) > 1 {
		// Each component has a two-byte length and an end byte.
		if err := checkKeyLength(totalLength(values) + 3*len(values)); err != nil {
			return nil, err
		}
		var scratch [128]byte
		key = types.AppendPartitionKey(scratch[:0], values)
	}
	if len(key) == 0 {
		return nil, errEmptyKey
	}
	return dst.AppendPartition(types.Token(key), key), checkKeyLength(len(key))
}

// AppendClustering appends the encoding of values, which belong to the first
// of the columns.
func AppendClustering(dst cell.Key, columns []*schema.Column, values [][]byte) (cell.Key, error) {
	if err := checkKeyLength(totalLength(values)); err != nil {
		return nil, err
	}
	for i, value := range values {
		dst = columns[i].Type.AppendKey(dst, value, columns[i].Descending)
	}
	return dst, nil
}

// AppendSpelling appends those clustering values that their encoding does not
// give back exactly, as a row's [cell.Row.Spelling] holds them. In an element's
// entry, the element's key follows if it is such a value too.
func AppendSpelling(dst []byte, columns []*schema.Column, values [][]byte) []byte {
	for i, value := range values {
		if columns[i].Type.KeyLosesSpelling() {
			dst = appendSpelled(dst, value)
		}
	}
	return dst
}

func appendSpelled(dst, value []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(value))), value...)
}

// cutSpelled removes the first value from a spelling.
func cutSpelled(spelling []byte) (value, rest []byte) {
	end := 4 + binary.BigEndian.Uint32(spelling)
	return spelling[4:end], spelling[end:]
}

// Prefix returns the part of a row's key that encodes its partition and the
// values of the given leading clustering columns.
func Prefix(key cell.Key, columns []*schema.Column) (cell.Key, error) {
	if len(columns) == 0 || key.IsStatic() {
		return key.Partition(), nil
	}
	rest := key.Clustering()
	for _, column := range columns {
		length, err := column.Type.KeyLength(rest, column.Descending)
		if err != nil {
			return nil, err
		}
		rest = rest[length:]
	}
	return key[:len(key)-len(rest)], nil
}

func totalLength(values [][]byte) int {
	total := 0
	for _, value := range values {
		total += len(value)
	}
	return total
}

func checkKeyLength(length int) error {
	if length > types.MaxKeyLength {
		return cqlerr.Invalid.Errorf("Key length of %d is longer than maximum of %d", length, types.MaxKeyLength)
	}
	return nil
}
