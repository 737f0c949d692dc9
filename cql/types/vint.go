package types

import "math/bits"

// appendVint appends n in the protocol's [unsigned vint] form: big-endian, with
// as many leading one bits as there are bytes after the first.
func appendVint(dst []byte, n uint64) []byte {
	extra := min((bits.Len64(n|1)-1)/7, 8)
	dst = append(dst, ^byte(0xFF>>extra)|byte(n>>(8*extra)))
	return appendInt(dst, int64(n), extra)
}

func readVint(v []byte) (n uint64, rest []byte, ok bool) {
	if len(v) == 0 {
		return 0, nil, false
	}
	extra := bits.LeadingZeros8(^v[0])
	if len(v) <= extra {
		return 0, nil, false
	}
	n = uint64(v[0] & (0xFF >> extra))
	for _, b := range v[1 : 1+extra] {
		n = n<<8 | uint64(b)
	}
	return n, v[1+extra:], true
}
