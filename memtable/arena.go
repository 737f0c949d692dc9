package memtable

import (
	"encoding/binary"

	"github.com/mayfly-db/mayfly/cell"
)

// Chunks start small, so that an idle table costs little.
const (
	smallestChunk = 1 << 10
	largestChunk  = 256 << 10
	entryHeader   = 8 // the lengths of the key and the value
)

// arena holds entries in chunks that have no pointers for the garbage collector
// to trace. Written bytes never change, so a copy of an arena can be read while
// the original grows.
type arena struct {
	chunks [][]byte
	used   int // of the last chunk
}

// address locates an entry in an arena.
type address struct{ chunk, offset uint32 }

// add copies an entry in, and returns how much memory that allocated.
func (a *arena) add(key cell.Key, value []byte) (at address, allocated int) {
	size := entryHeader + len(key) + len(value)
	if len(a.chunks) == 0 || a.used+size > len(a.chunks[len(a.chunks)-1]) {
		allocated = max(size, min(smallestChunk<<min(len(a.chunks), 8), largestChunk))
		a.chunks, a.used = append(a.chunks, make([]byte, allocated)), 0
	}
	at = address{uint32(len(a.chunks) - 1), uint32(a.used)}
	entry := a.chunks[at.chunk][at.offset:]
	binary.LittleEndian.PutUint32(entry, uint32(len(key)))
	binary.LittleEndian.PutUint32(entry[4:], uint32(len(value)))
	copy(entry[entryHeader:], key)
	copy(entry[entryHeader+len(key):], value)
	a.used += size
	return at, allocated
}

func (a *arena) key(at address) cell.Key {
	entry := a.chunks[at.chunk][at.offset:]
	end := entryHeader + binary.LittleEndian.Uint32(entry)
	return entry[entryHeader:end:end]
}

func (a *arena) value(at address) []byte {
	entry := a.chunks[at.chunk][at.offset:]
	start := entryHeader + binary.LittleEndian.Uint32(entry)
	end := start + binary.LittleEndian.Uint32(entry[4:])
	return entry[start:end:end]
}
