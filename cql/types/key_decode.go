package types

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// DecodeKey reads one value that [Type.AppendKey] wrote at the start of key.
// It returns dst with the value appended, never nil, and the rest of key.
func (t *Type) DecodeKey(dst, key []byte, descending bool) (out, rest []byte, err error) {
	r := keyReader{key: key}
	if descending {
		r.mask = 0xFF
	}
	out = r.value(nonNil(dst), t, r.byte())
	if r.failed {
		return nil, nil, fmt.Errorf("decode %s from key %.64x: malformed encoding", t, key)
	}
	return out, r.key, nil
}

// KeyLength returns the length of the encoded value at the start of key.
func (t *Type) KeyLength(key []byte, descending bool) (int, error) {
	var scratch [128]byte
	_, rest, err := t.DecodeKey(scratch[:0], key, descending)
	return len(key) - len(rest), err
}

// keyReader consumes a key. Once it has failed, it reads zeros.
type keyReader struct {
	key    []byte
	mask   byte // 0xFF where the key is inverted
	failed bool
}

func (r *keyReader) fail() { r.key, r.failed = nil, true }

func (r *keyReader) byte() byte {
	if len(r.key) == 0 {
		r.fail()
		return 0
	}
	b := r.key[0] ^ r.mask
	r.key = r.key[1:]
	return b
}

func (r *keyReader) bytes(dst []byte, n int) []byte {
	if n < 0 || n > len(r.key) {
		r.fail()
		return dst
	}
	dst = append(dst, r.key[:n]...)
	r.key = r.key[n:]
	if r.mask != 0 {
		invert(dst[len(dst)-n:])
	}
	return dst
}

func (r *keyReader) value(dst []byte, t *Type, marker byte) []byte {
	switch {
	case marker == keyEmpty:
		return dst
	case marker != keyValue:
		r.fail()
		return dst
	case t.Width() != 0:
		start := len(dst)
		if dst = r.bytes(dst, t.Width()); !r.failed {
			t.restoreFixed(dst[start:])
		}
		return dst
	case t.isString():
		return r.string(dst)
	case t.Kind == KindVarInt:
		return r.varInt(dst)
	case t.Kind == KindDecimal:
		return r.decimal(dst)
	}
	return t.appendParts(dst, r.parts(t))
}

// restoreFixed turns the key of a fixed-size value back into the value, in place.
func (t *Type) restoreFixed(v []byte) {
	switch t.Kind {
	case KindBoolean, KindDate, KindTime:
	case KindFloat, KindDouble:
		if v[0] < 0x80 {
			invert(v)
		} else {
			v[0] ^= 0x80
		}
	case KindUUID, KindTimeUUID:
		head := binary.BigEndian.Uint64(v)
		if version := head >> 60; version == 1 {
			appendUUIDTime(v[:0], head)
		} else {
			binary.BigEndian.PutUint64(v, head>>12<<16|version<<12|head&0x0FFF)
		}
		if t.Kind == KindTimeUUID {
			binary.BigEndian.PutUint64(v[8:], binary.BigEndian.Uint64(v[8:])^timeUUIDSigns)
		}
	default:
		v[0] ^= 0x80
	}
}

func (r *keyReader) string(dst []byte) []byte {
	for length := bytes.IndexByte(r.key, stringEnd^r.mask); length >= 0; {
		escape := bytes.IndexByte(r.key[:length], stringEscape^r.mask)
		if escape < 0 {
			dst = r.bytes(dst, length)
			r.byte()
			return dst
		}
		dst = r.bytes(dst, escape+1)
		dst[len(dst)-1] = r.byte() - 1
		length -= escape + 2
	}
	r.fail()
	return dst
}

func (r *keyReader) parts(t *Type) (parts [][]byte) {
	for marker := r.byte(); marker != keyEnd && !r.failed; marker = r.byte() {
		if marker == keyNull {
			parts = append(parts, nil)
		} else {
			parts = append(parts, r.part(t.PartType(len(parts)), marker))
		}
	}
	for t.hasFields() && len(parts) < len(t.Elems) {
		parts = append(parts, nil)
	}
	if t.checkParts(parts) != nil {
		r.fail()
	}
	return parts
}

// part copies the value it reads. Keeping value's result instead would make the
// compiler move every caller's buffer to the heap.
func (r *keyReader) part(t *Type, marker byte) []byte {
	return append([]byte{}, r.value(nil, t, marker)...)
}
