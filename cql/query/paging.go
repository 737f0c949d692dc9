package query

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// ErrPagingState refuses a paging state that the statement did not give.
var ErrPagingState = cqlerr.Protocol.Errorf("Invalid value for the paging state: it does not come from this query")

// position is how far the reading of some partitions has come.
type position struct {
	last  cell.Key // the last row taken; empty at the start
	count int64    // the rows or groups taken from last's partition
}

func (p *position) moveTo(key cell.Key) { p.last = append(p.last[:0], key...) }

// admit counts a row or a group against the limit for each partition.
func (p *position) admit(key cell.Key, limit int64) bool {
	if limit == noLimit {
		return true
	}
	if !p.last.SamePartition(key) {
		p.count = 0
	}
	if p.count >= limit {
		return false
	}
	p.count++
	return true
}

// progress is what a paging state holds:
//
//	version | rows returned | (count | key length | key)… | CRC-32
//
// Numbers are unsigned varints. There is one position, or one for each of the
// partitions being merged. The checksum starts from the table's id. A client
// can forge it, but a key only ever narrows what the query itself selects.
type progress struct {
	returned  int64
	positions []position
}

const pagingVersion = 1

func checksum(table *schema.Table, state []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(table.ID[:]), crc32.IEEETable, state)
}

func (p *progress) encode(table *schema.Table) []byte {
	state := binary.AppendUvarint([]byte{pagingVersion}, uint64(p.returned))
	for _, at := range p.positions {
		state = binary.AppendUvarint(state, uint64(at.count))
		state = append(binary.AppendUvarint(state, uint64(len(at.last))), at.last...)
	}
	return binary.BigEndian.AppendUint32(state, checksum(table, state))
}

// resume sets p to so many positions: from a paging state, or at the start.
func (p *progress) resume(state []byte, table *schema.Table, positions int) error {
	p.returned, p.positions = 0, slices.Grow(p.positions[:0], positions)[:positions]
	for i := range p.positions {
		p.positions[i] = position{last: p.positions[i].last[:0]}
	}
	if len(state) == 0 {
		return nil
	}
	end := len(state) - crc32.Size
	if end < 1 || state[0] != pagingVersion || binary.BigEndian.Uint32(state[end:]) != checksum(table, state[:end]) {
		return ErrPagingState
	}
	if !p.decode(state[1:end]) {
		return ErrPagingState
	}
	return nil
}

func (p *progress) decode(state []byte) bool {
	valid := true
	number := func() int64 {
		n, width := binary.Uvarint(state)
		valid = valid && width > 0 && n < noLimit
		state = state[max(width, 0):]
		return int64(n)
	}
	p.returned = number()
	for i := range p.positions {
		count, length := number(), number()
		if !valid || length > int64(len(state)) {
			return false
		}
		key := cell.Key(state[:length])
		if length > 0 && (len(key.Partition()) == len(key) || key.Before(cell.FirstKey) || !key.Before(cell.EndKey)) {
			return false
		}
		p.positions[i].count, state = count, state[length:]
		p.positions[i].moveTo(key)
	}
	return valid && len(state) == 0
}
