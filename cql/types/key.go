package types

import (
	"bytes"
	"encoding/binary"
)

// Every encoded value starts with a marker. Neither a marker nor its inverse is
// 0x00 or 0xFF, so either of those after a key prefix bounds all its keys.
// docs/format/values.md describes the format.
const (
	keyEnd   = 0x01 // closes the parts of a value
	keyNull  = 0x02
	keyEmpty = 0x03
	keyValue = 0x04
)

// A string ends with 0x00, so 0x00 and 0x01 in it become 0x01 0x01 and 0x01 0x02.
const (
	stringEnd    = 0x00
	stringEscape = 0x01
)

// timeUUIDSigns flips each byte of a timeuuid's tail, where bytes sort as signed.
const timeUUIDSigns = 0x8080808080808080

// AppendKey appends an encoding of v whose byte order is the order of type t,
// or its reverse. No encoding is a prefix of another, values that compare equal
// encode equally, and the first byte is never 0x00 or 0xFF. Null encodes as
// the empty value.
func (t *Type) AppendKey(dst, v []byte, descending bool) []byte {
	start := len(dst)
	switch {
	case len(v) == 0:
		dst = append(dst, keyEmpty)
	case t.IsScalar():
		dst = t.appendScalarKey(append(dst, keyValue), v)
	default:
		// Passing dst into the recursion would move every caller's buffer to the heap.
		dst = append(append(dst, keyValue), t.partsKey(v)...)
	}
	if descending {
		invert(dst[start:])
	}
	return dst
}

// KeyLosesSpelling reports whether [Type.DecodeKey] can return a value that
// prints differently from the one encoded, as 1.0 does from 1.00.
func (t *Type) KeyLosesSpelling() bool { return t.Contains(KindDecimal) }

// Compare orders two valid values as Cassandra does. Null and empty values
// come first, and are equal.
func (t *Type) Compare(a, b []byte) int {
	if t.isString() {
		return bytes.Compare(a, b)
	}
	var keyA, keyB [32]byte
	return bytes.Compare(t.AppendKey(keyA[:0], a, false), t.AppendKey(keyB[:0], b, false))
}

// isString reports whether values of t vary in length and sort by their bytes.
func (t *Type) isString() bool {
	return t.Kind == KindText || t.Kind == KindBlob || t.Kind == KindASCII || t.Kind == KindInet || t.Kind == KindDuration
}

func (t *Type) appendScalarKey(dst, v []byte) []byte {
	switch t.Kind {
	case KindTinyInt, KindSmallInt, KindInt, KindBigInt, KindCounter, KindTimestamp:
		return append(append(dst, v[0]^0x80), v[1:]...)
	case KindDate, KindTime:
		return append(dst, v...)
	case KindBoolean:
		return appendBool(dst, v[0] != 0)
	case KindFloat, KindDouble:
		return t.appendFloatKey(dst, v)
	case KindUUID, KindTimeUUID:
		return t.appendUUIDKey(dst, v)
	case KindVarInt:
		return appendVarIntKey(dst, v)
	case KindDecimal:
		return appendDecimalKey(dst, v)
	}
	return appendStringKey(dst, v)
}

func appendStringKey(dst, v []byte) []byte {
	copied := 0
	for i, b := range v {
		if b <= stringEscape {
			dst = append(append(dst, v[copied:i]...), stringEscape, b+1)
			copied = i + 1
		}
	}
	return append(append(dst, v[copied:]...), stringEnd)
}

func (t *Type) appendFloatKey(dst, v []byte) []byte {
	start := len(dst)
	dst = t.AppendFloat(dst, Float64(v)) // makes all NaNs one, which sorts last
	if body := dst[start:]; body[0] >= 0x80 {
		invert(body)
	} else {
		body[0] ^= 0x80
	}
	return dst
}

// appendUUIDKey puts the version first, and then the time if there is one.
func (t *Type) appendUUIDKey(dst, v []byte) []byte {
	head, tail := binary.BigEndian.Uint64(v), binary.BigEndian.Uint64(v[8:])
	version := uint64(uuidVersion(v))
	if version == 1 {
		head = uuidTicks(v)
	} else {
		head = head>>16<<12 | head&0x0FFF
	}
	if t.Kind == KindTimeUUID {
		tail ^= timeUUIDSigns
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, version<<60|head), tail)
}

// partsKey leaves out trailing nulls, so that adding a field to a user
// type changes no stored key.
func (t *Type) partsKey(v []byte) []byte {
	dst, parts := make([]byte, 0, len(v)+1), t.partsOf(v)
	for len(parts) > 0 && parts[len(parts)-1] == nil {
		parts = parts[:len(parts)-1]
	}
	for i, part := range parts {
		if part == nil {
			dst = append(dst, keyNull)
		} else {
			dst = append(dst, t.PartType(i).AppendKey(nil, part, false)...)
		}
	}
	return append(dst, keyEnd)
}
