package protocol

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/mayfly-db/mayfly/cql/session"
)

// MaxShort is the most that a two-byte length or count can give: the limit on
// names, and on the values and statements of a request.
const MaxShort = math.MaxUint16

// The lengths that stand for no bytes.
const (
	nullLength  = -1
	unsetLength = -2
)

func appendShort(dst []byte, n int) []byte { return binary.BigEndian.AppendUint16(dst, uint16(n)) }
func appendInt(dst []byte, n int) []byte   { return binary.BigEndian.AppendUint32(dst, uint32(n)) }
func appendLong(dst []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n))
}

// appendString cuts s to MaxShort bytes, since an error message may quote
// input of any length.
func appendString(dst []byte, s string) []byte {
	if len(s) > MaxShort {
		end := MaxShort
		for end > 0 && !utf8.RuneStart(s[end]) {
			end--
		}
		s = s[:end]
	}
	return append(appendShort(dst, len(s)), s...)
}

func appendLongString(dst []byte, s string) []byte { return append(appendInt(dst, len(s)), s...) }
func appendShortBytes(dst, b []byte) []byte        { return append(appendShort(dst, len(b)), b...) }

func appendBytes(dst, b []byte) []byte {
	if b == nil {
		return appendInt(dst, nullLength)
	}
	return append(appendInt(dst, len(b)), b...)
}

func appendValue(dst []byte, value session.Value) []byte {
	if value.Unset {
		return appendInt(dst, unsetLength)
	}
	return appendBytes(dst, value.Bytes)
}

func appendStrings(dst []byte, list []string) []byte {
	dst = appendShort(dst, len(list))
	for _, s := range list {
		dst = appendString(dst, s)
	}
	return dst
}

func appendMap[V any](dst []byte, m map[string]V, appendOne func([]byte, V) []byte) []byte {
	dst = appendShort(dst, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		dst = appendOne(appendString(dst, key), m[key])
	}
	return dst
}

// flagIf returns flag if set is true, and otherwise 0.
func flagIf(set bool, flag int) int {
	if set {
		return flag
	}
	return 0
}
