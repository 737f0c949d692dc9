package types

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// PartType returns the type of part i of a value. The parts of a list, set or
// vector are its elements, those of a map its keys and values in turn, and
// those of a tuple or user type its fields.
func (t *Type) PartType(i int) *Type { return t.Elems[i%len(t.Elems)] }

func (t *Type) hasFields() bool { return t.Kind == KindTuple || t.Kind == KindUDT }

// Pack serializes a value from its parts, which must be valid. It sorts a set
// or a map, and keeps the last value given for a key. Only fields may be null.
func (t *Type) Pack(parts [][]byte) ([]byte, error) {
	if err := t.checkParts(parts); err != nil {
		return nil, err
	}
	if t.Kind == KindSet || t.Kind == KindMap {
		parts = SortEntries(parts, t.Elems, 1)
	}
	size := 4
	for _, part := range parts {
		size += 4 + len(part)
	}
	return t.appendParts(make([]byte, 0, size), parts), nil
}

func (t *Type) checkParts(parts [][]byte) error {
	if t.hasFields() {
		if len(parts) > len(t.Elems) {
			return cqlerr.Invalid.Errorf("Invalid value for %s: too many elements, expected %d but got %d", t, len(t.Elems), len(parts))
		}
		return nil
	}
	switch {
	case t.Kind == KindVector && len(parts) != t.Dimension:
		return cqlerr.Invalid.Errorf("Invalid value for %s: expected %d elements, but given %d", t, t.Dimension, len(parts))
	case len(parts)%len(t.Elems) != 0:
		return cqlerr.Invalid.Errorf("Invalid value for %s: a key has no value", t)
	}
	for _, part := range parts {
		switch {
		case part == nil && t.Kind == KindVector:
			return cqlerr.Invalid.Errorf("null is not supported inside vectors")
		case part == nil:
			return cqlerr.Invalid.Errorf("null is not supported inside collections")
		case len(part) == 0 && t.Kind == KindVector && t.Elems[0].widthInVector() != 0:
			return cqlerr.Invalid.Errorf("Invalid empty element in a %s", t)
		}
	}
	return nil
}

// SortEntries sorts values that come in entries of one for each of the types, by
// the first so many values of each, and keeps the first entry for each key. The
// values past the key are the last that were given for it.
func SortEntries(values [][]byte, columns []*Type, keyWidth int) [][]byte {
	width := len(columns)
	if len(values) <= width {
		return values
	}
	// Each key is encoded once, as that is slow for some types.
	var keys []byte
	starts, order := make([]int, 1, len(values)/width+1), make([]int, 0, len(values)/width)
	for entry := range slices.Chunk(values, width) {
		for i, t := range columns[:keyWidth] {
			keys = t.AppendKey(keys, entry[i], false)
		}
		starts, order = append(starts, len(keys)), append(order, len(order))
	}
	compare := func(a, b int) int { return bytes.Compare(keys[starts[a]:starts[a+1]], keys[starts[b]:starts[b+1]]) }
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(compare(a, b), a-b) })
	sorted := make([][]byte, 0, len(values))
	for i, n := range order {
		if entry := values[n*width:][:width]; i == 0 || compare(order[i-1], n) != 0 {
			sorted = append(sorted, entry...)
		} else {
			copy(sorted[len(sorted)-width+keyWidth:], entry[keyWidth:])
		}
	}
	return sorted
}

// appendParts serializes parts that are already checked and in order.
func (t *Type) appendParts(dst []byte, parts [][]byte) []byte {
	if t.IsCollection() {
		dst = AppendInt32(dst, int32(len(parts)/len(t.Elems)))
	}
	for _, part := range parts {
		switch {
		case part == nil:
			dst = AppendInt32(dst, -1)
		case t.Kind != KindVector:
			dst = AppendInt32(dst, int32(len(part)))
		case t.Elems[0].widthInVector() == 0:
			dst = appendVint(dst, uint64(len(part)))
		}
		dst = append(dst, part...)
	}
	return dst
}

// widthInVector returns the size of t as a vector's element, or 0 if each
// element carries its length, as Cassandra has even some fixed-size types do.
func (t *Type) widthInVector() int {
	switch t.Kind {
	case KindTinyInt, KindSmallInt, KindDate, KindTime, KindCounter:
		return 0
	case KindVector:
		return t.Dimension * t.Elems[0].widthInVector()
	}
	return t.Width()
}

// Unpack splits v into its parts, which share its memory and are not validated.
// Fields that v lacks, as after a user type has grown, are null. Null and empty
// values have no parts.
func (t *Type) Unpack(v []byte) ([][]byte, error) {
	if len(v) == 0 && (v == nil || t.allowsEmpty()) {
		return nil, nil
	}
	count, v, err := t.countParts(v)
	if err != nil {
		return nil, err
	}
	parts := make([][]byte, count)
	for i := 0; i < count && (len(v) > 0 || !t.hasFields()); i++ {
		var ok bool
		if parts[i], v, ok = t.readPart(v); !ok {
			return nil, t.errTruncated()
		}
	}
	if len(v) > 0 {
		return nil, cqlerr.Invalid.Errorf("Unexpected extraneous bytes after %s value", t)
	}
	return parts, nil
}

// countParts returns how many parts v claims to have, and the bytes that hold them.
func (t *Type) countParts(v []byte) (count int, rest []byte, err error) {
	if count = t.Dimension; t.hasFields() {
		return len(t.Elems), v, nil
	}
	if t.IsCollection() {
		if len(v) < 4 {
			return 0, nil, t.errTruncated()
		}
		count, v = int(Int64(v[:4]))*len(t.Elems), v[4:]
	}
	if count < 0 || count > len(v) {
		return 0, nil, t.errTruncated()
	}
	return count, v, nil
}

func (t *Type) readPart(v []byte) (part, rest []byte, ok bool) {
	var length uint64
	if t.Kind == KindVector {
		if length = uint64(t.Elems[0].widthInVector()); length == 0 {
			if length, v, ok = readVint(v); !ok {
				return nil, nil, false
			}
		}
	} else {
		if len(v) < 4 {
			return nil, nil, false
		}
		signed := Int64(v[:4])
		if length, v = uint64(signed), v[4:]; signed < 0 {
			return nil, v, true
		}
	}
	if length > uint64(len(v)) {
		return nil, nil, false
	}
	return v[:length:length], v[length:], true
}

// partsOf unpacks a value that is known to be valid.
func (t *Type) partsOf(v []byte) [][]byte {
	parts, _ := t.Unpack(v)
	return parts
}

func (t *Type) errTruncated() error {
	return cqlerr.Invalid.Errorf("Not enough bytes to read a %s", t)
}

// Field returns the position of a user type's field.
func (t *Type) Field(name string) (int, error) {
	if i := slices.Index(t.FieldNames, name); i >= 0 {
		return i, nil
	}
	return 0, cqlerr.Invalid.Errorf("Unknown field '%s' in value of user defined type %s%s",
		excerpt(name), t.Name, cqlerr.Suggest(name, t.FieldNames))
}
