package types

import (
	"encoding/binary"
	"math/big"
	"slices"
)

// maxNumberLength bounds the bytes of a varint or decimal, and maxNumberDigits
// its text, because converting between the two takes more than linear time.
const (
	maxNumberLength = 65535
	maxNumberDigits = 150_000
)

// AppendInt32 appends n as an int.
func AppendInt32(dst []byte, n int32) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }

// AppendInt64 appends n as a bigint, counter, timestamp or time.
func AppendInt64(dst []byte, n int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(n)) }

// Int64 decodes a signed integer of up to 8 bytes. An empty value is 0.
func Int64(v []byte) int64 {
	if len(v) == 0 {
		return 0
	}
	n := int64(int8(v[0]))
	for _, b := range v[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

// IsInteger reports whether t is tinyint, smallint, int, bigint, counter or varint.
func (t *Type) IsInteger() bool {
	switch t.Kind {
	case KindTinyInt, KindSmallInt, KindInt, KindBigInt, KindCounter, KindVarInt:
		return true
	}
	return false
}

// Width returns the size of every non-empty value of a scalar type, or 0 if it varies.
func (t *Type) Width() int {
	switch t.Kind {
	case KindBoolean, KindTinyInt:
		return 1
	case KindSmallInt:
		return 2
	case KindInt, KindFloat, KindDate:
		return 4
	case KindBigInt, KindCounter, KindDouble, KindTimestamp, KindTime:
		return 8
	case KindUUID, KindTimeUUID:
		return 16
	}
	return 0
}

// appendInt appends the low width bytes of n.
func appendInt(dst []byte, n int64, width int) []byte {
	var bytes [8]byte
	binary.BigEndian.PutUint64(bytes[:], uint64(n))
	return append(dst, bytes[8-width:]...)
}

// widthOf returns the fewest bytes that hold n.
func widthOf(n int64) int {
	width := 1
	for ; n != int64(int8(n)); n >>= 8 {
		width++
	}
	return width
}

// trimVarInt drops the leading bytes of v that only repeat its sign.
func trimVarInt(v []byte) []byte {
	for len(v) > 1 && int8(v[0]) == int8(v[1])>>7 {
		v = v[1:]
	}
	return v
}

// decodeVarInt decodes a two's complement integer of any length.
func decodeVarInt(v []byte) *big.Int {
	if len(v) == 0 || v[0] < 0x80 {
		return new(big.Int).SetBytes(v)
	}
	n := new(big.Int).SetBytes(invert(slices.Clone(v)))
	return n.Not(n)
}

func appendVarInt(dst []byte, n *big.Int) []byte {
	if n.Sign() >= 0 {
		return append(dst, n.FillBytes(make([]byte, n.BitLen()/8+1))...)
	}
	return append(dst, invert(appendVarInt(nil, new(big.Int).Not(n)))...)
}

// invert flips every bit of b in place.
func invert(b []byte) []byte {
	for i := range b {
		b[i] = ^b[i]
	}
	return b
}
