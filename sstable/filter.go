package sstable

import (
	"encoding/binary"
	"math/bits"
	"slices"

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

// locate returns where the block of a token in [MinToken, MaxToken] is stored.
func (f *filterShape) locate(token int64) (page int, offset uint64) {
	block := f.block(token)
	return int(block / filterPageBlocks), block % filterPageBlocks * filterBlockBytes
}

type filterPage [filterPageBytes]byte

func (p *filterPage) mayContain(offset uint64, token int64) bool {
	return blockMayContain((*[filterBlockBytes]byte)(p[offset:]), token)
}

// MayContain implements [cell.Source].
func (r *Reader) MayContain(key cell.Key) bool {
	token, shape := key.Token(), &r.stats.Filter
	if token < shape.MinToken || token > shape.MaxToken || shape.Blocks == 0 {
		return r.unreadable != nil
	}
	page, offset := shape.locate(token)
	if pinned := r.filterPages[page].Load(); pinned != nil {
		return pinned.mayContain(offset, token)
	}
	return r.unpinnedMayContain(page, offset, token)
}

// unpinnedMayContain is apart so that only it has a page on its stack.
func (r *Reader) unpinnedMayContain(number int, offset uint64, token int64) bool {
	var page filterPage
	return !r.readFilterPage(number, &page) || page.mayContain(offset, token)
}

// MayContainAny reports whether the file has a partition with one of the tokens,
// which are in order. Unlike MayContain, it errs (towards true) only if the file
// has spans or cannot be read: among many tokens some always pass the filter, so
// it looks those up.
func (r *Reader) MayContainAny(tokens []int64) bool {
	shape := &r.stats.Filter
	if shape.Blocks == 0 {
		return r.unreadable != nil
	}
	rows := r.iterate(cell.Selection{Lower: cell.FirstKey, Upper: cell.EndKey})
	defer rows.Close()
	var key cell.Key
	var buffer filterPage
	page, current := &buffer, -1
	first, _ := slices.BinarySearch(tokens, shape.MinToken)
	for _, token := range tokens[first:] {
		if token > shape.MaxToken {
			break
		}
		number, offset := shape.locate(token)
		if number != current {
			if page, current = r.filterPages[number].Load(), number; page == nil {
				if page = &buffer; !r.readFilterPage(number, page) {
					return true
				}
			}
		}
		if !page.mayContain(offset, token) {
			continue
		}
		key = key[:0].AppendToken(token)
		if r.stats.HasSpans || rows.SeekGE(key) && rows.Key().Token() == token || rows.Err() != nil {
			return true
		}
	}
	return false
}

// readFilterPage reports whether it could read the page. If not, any token may be
// in the file, which is safe to assume: rows have checksums too.
func (r *Reader) readFilterPage(number int, page *filterPage) bool {
	want := min(r.stats.FilterBytes()-int64(number)*filterPageBytes, filterPageBytes)
	copied := 0
	_ = r.lookUp(filterPageKey(number), func(stored []byte) error {
		copied = copy(page[:], stored)
		return nil
	})
	if int64(copied) < want {
		return false
	}
	r.pin(number, page)
	return true
}

// pin keeps a page of the filter in memory, if the budget has room.
func (r *Reader) pin(number int, page *filterPage) {
	if r.cache.filterRoom.Add(-filterPageBytes) >= 0 {
		if r.filterPages[number].CompareAndSwap(nil, new(*page)) {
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
