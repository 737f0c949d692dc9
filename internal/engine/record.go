package engine

import (
	"encoding/binary"
	"fmt"

	"github.com/mayfly-db/mayfly/cell"
)

// A log record is the store's stamp, then mutations. Each is a table ID and a
// key with its length, as varints, then a four-byte length and an encoded row
// or span.
const (
	stampSize     = 8
	valueSizeSize = 4
)

var errBadRecord = fmt.Errorf("malformed record: %w", cell.ErrCorrupt)

func startRecord(dst []byte, stamp int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(stamp))
}

// encodable is a *cell.Row or a *cell.Span.
type encodable interface{ Append(dst []byte) []byte }

func appendMutation[V encodable](record []byte, table TableID, key cell.Key, value V) []byte {
	record = binary.AppendUvarint(record, uint64(table))
	record = append(binary.AppendUvarint(record, uint64(len(key))), key...)
	start := len(record) + valueSizeSize
	record = value.Append(binary.BigEndian.AppendUint32(record, 0))
	binary.BigEndian.PutUint32(record[start-valueSizeSize:], uint32(len(record)-start))
	return record
}

func splitRecord(record []byte) (stamp int64, mutations []byte, err error) {
	if len(record) < stampSize {
		return 0, nil, errBadRecord
	}
	return int64(binary.BigEndian.Uint64(record)), record[stampSize:], nil
}

func eachMutation(mutations []byte, visit func(table TableID, key cell.Key, value []byte) error) error {
	for len(mutations) > 0 {
		table, tableWidth := binary.Uvarint(mutations)
		if tableWidth <= 0 {
			return errBadRecord
		}
		keySize, keyWidth := binary.Uvarint(mutations[tableWidth:])
		rest := mutations[tableWidth+max(keyWidth, 0):]
		if keyWidth <= 0 || keySize > uint64(len(rest)) || len(rest)-int(keySize) < valueSizeSize {
			return errBadRecord
		}
		key, valueSize := rest[:keySize:keySize], binary.BigEndian.Uint32(rest[keySize:])
		if rest = rest[keySize+valueSizeSize:]; uint64(valueSize) > uint64(len(rest)) {
			return errBadRecord
		}
		if err := visit(TableID(table), key, rest[:valueSize]); err != nil {
			return err
		}
		mutations = rest[valueSize:]
	}
	return nil
}
