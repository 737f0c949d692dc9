package types

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
)

// MaxKeyLength is the most bytes in a partition key or a clustering value.
const MaxKeyLength = math.MaxUint16

// AppendPartitionKey appends the partition key that has these components, none
// longer than [MaxKeyLength]. A sole component is the key; each of several has
// a 16-bit length before it and a zero byte after.
func AppendPartitionKey(dst []byte, components [][]byte) []byte {
	if len(components) == 1 {
		return append(dst, components[0]...)
	}
	for _, component := range components {
		dst = binary.BigEndian.AppendUint16(dst, uint16(len(component)))
		dst = append(append(dst, component...), 0)
	}
	return dst
}

// SplitPartitionKey appends to dst the n components of key, which share its memory.
func SplitPartitionKey(dst [][]byte, key []byte, n int) ([][]byte, error) {
	if n == 1 {
		return append(dst, key), nil
	}
	rest := key
	for ; n > 0 && len(rest) >= 2; n-- {
		end := 2 + int(binary.BigEndian.Uint16(rest))
		if end >= len(rest) {
			break
		}
		dst, rest = append(dst, rest[2:end:end]), rest[end+1:]
	}
	if n > 0 || len(rest) > 0 {
		return nil, fmt.Errorf("split partition key %.64x: malformed components", key)
	}
	return dst, nil
}

// Token returns a partition key's place on Cassandra's ring: the first half of
// its 128-bit Murmur3 hash. Only the empty key has the least token.
func Token(key []byte) int64 {
	if len(key) == 0 {
		return math.MinInt64
	}
	if token := int64(murmur3(key)); token != math.MinInt64 {
		return token
	}
	return math.MaxInt64
}

// murmur3 sign-extends the bytes after the last whole block, as Cassandra does.
// That departs from the published algorithm, which libraries follow.
func murmur3(data []byte) uint64 {
	var h1, h2 uint64
	length := uint64(len(data))
	for ; len(data) >= 16; data = data[16:] {
		h1 ^= murmurLow(binary.LittleEndian.Uint64(data))
		h1 = (bits.RotateLeft64(h1, 27)+h2)*5 + 0x52dce729
		h2 ^= murmurHigh(binary.LittleEndian.Uint64(data[8:]))
		h2 = (bits.RotateLeft64(h2, 31)+h1)*5 + 0x38495ab5
	}
	var tail [2]uint64
	for i, b := range data {
		tail[i>>3&1] ^= uint64(int8(b)) << (i & 7 * 8)
	}
	h1 ^= murmurLow(tail[0]) ^ length
	h2 ^= murmurHigh(tail[1]) ^ length
	h1 += h2
	h2 += h1
	return murmurFinish(h1) + murmurFinish(h2)
}

const (
	murmurC1 = 0x87c37b91114253d5
	murmurC2 = 0x4cf5ad432745937f
)

func murmurLow(k uint64) uint64  { return bits.RotateLeft64(k*murmurC1, 31) * murmurC2 }
func murmurHigh(k uint64) uint64 { return bits.RotateLeft64(k*murmurC2, 33) * murmurC1 }

func murmurFinish(h uint64) uint64 {
	h = (h ^ h>>33) * 0xff51afd7ed558ccd
	h = (h ^ h>>33) * 0xc4ceb9fe1a85ec53
	return h ^ h>>33
}
