package sstable

import (
	"encoding/binary"
	"math/bits"

	"github.com/mayfly-db/mayfly/cell"
)

// The partition filter is a blocked Bloom filter. A token is a hash already, so
// it picks its block by its place in the file's token range. Probes in key
// order, as a compaction makes them, therefore read the filter front to back;
// and it is stored in pages, so that a lookup never loads more than one.
const (
	filterBitsPerToken = 12
	filterProbes       = 6
	filterBlockBytes   = 64
	filterPageBlocks   = 64
	filterPageBytes    = filterPageBlocks * filterBlockBytes
)

// filterShape maps tokens to blocks.
type filterShape struct {
	MinToken int64  `json:"min_token"`
	MaxToken int64  `json:"max_token"`
	Blocks   uint64 `json:"blocks"`
}

// block returns the block of a token in [MinToken, MaxToken].
func (f *filterShape) block(token int64) uint64 {
	offset, width := uint64(token-f.MinToken)>>1, uint64(f.MaxToken-f.MinToken)>>1+1
	high, low := bits.Mul64(offset, f.Blocks)
	block, _ := bits.Div64(high, low, width)
	return block
}

func (f *filterShape) pages() int { return int((f.Blocks + filterPageBlocks - 1) / filterPageBlocks) }

// probeBits returns a token's bit positions within its block, nine bits each.
// Tokens in one block share their leading bits, so they are mixed first.
func probeBits(token int64) uint64 {
	high, low := bits.Mul64(uint64(token), 0x9E3779B97F4A7C15)
	return high ^ low
}

func buildFilter(tokens []int64, shape *filterShape) []byte {
	shape.Blocks = uint64(len(tokens)*filterBitsPerToken/(8*filterBlockBytes) + 1)
	filter := make([]byte, shape.Blocks*filterBlockBytes)
	for _, token := range tokens {
		block := (*[filterBlockBytes]byte)(filter[shape.block(token)*filterBlockBytes:])
		for probes, i := probeBits(token), 0; i < filterProbes; probes, i = probes>>9, i+1 {
			block[probes>>3%filterBlockBytes] |= 1 << (probes % 8)
		}
	}
	return filter
}

// blockMayContain tests every bit, with no branch on any. The processor can then
// fetch the blocks of several files at once, which is most of a lookup's cost.
func blockMayContain(block *[filterBlockBytes]byte, token int64) bool {
	all := byte(1)
	for probes, i := probeBits(token), 0; i < filterProbes; probes, i = probes>>9, i+1 {
		all &= block[probes>>3%filterBlockBytes] >> (probes % 8)
	}
	return all != 0
}

func filterPageKey(page int) cell.Key {
	return binary.BigEndian.AppendUint32(filterKeyPrefix[:1:1], uint32(page))
}

// MayContain implements [cell.Source].
func (r *Reader) MayContain(key cell.Key) bool {
	token, shape := key.Token(), &r.stats.Filter
	if token < shape.MinToken || token > shape.MaxToken || shape.Blocks == 0 {
		return r.unreadable != nil
	}
	block := shape.block(token)
	page, offset := int(block/filterPageBlocks), block%filterPageBlocks*filterBlockBytes
	if pinned := r.filterPages[page].Load(); pinned != nil {
		return blockMayContain((*[filterBlockBytes]byte)(pinned[offset:]), token)
	}

	// If the page is unreadable, true is still right: rows have checksums too.
	mayContain := true
	_ = r.lookUp(filterPageKey(page), func(stored []byte) error {
		if uint64(len(stored)) >= offset+filterBlockBytes {
			mayContain = blockMayContain((*[filterBlockBytes]byte)(stored[offset:]), token)
			r.pin(page, stored)
		}
		return nil
	})
	return mayContain
}

// pin keeps a page of the filter in memory, if the budget has room.
func (r *Reader) pin(page int, stored []byte) {
	if r.cache.filterRoom.Add(-filterPageBytes) >= 0 {
		pinned := new([filterPageBytes]byte)
		copy(pinned[:], stored)
		if r.filterPages[page].CompareAndSwap(nil, pinned) {
			return
		}
	}
	r.cache.filterRoom.Add(filterPageBytes)
}

// FilterMemory returns the bytes of r's filter that are pinned in memory.
func (r *Reader) FilterMemory() (bytes int64) {
	for i := range r.filterPages {
		if r.filterPages[i].Load() != nil {
			bytes += filterPageBytes
		}
	}
	return bytes
}
