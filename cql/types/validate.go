package types

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

var wrongWidthMessages = map[Kind]string{
	KindBigInt:    "Expected 8 or 0 byte long (%d)",
	KindBoolean:   "Expected 1 or 0 byte value (%d)",
	KindCounter:   "Expected 8 or 0 byte long (%d)",
	KindDate:      "Expected 4 byte long for date (%d)",
	KindDouble:    "Expected 8 or 0 byte value for a double (%d)",
	KindFloat:     "Expected 4 or 0 byte value for a float (%d)",
	KindInt:       "Expected 4 or 0 byte int (%d)",
	KindSmallInt:  "Expected 2 bytes for a smallint (%d)",
	KindTime:      "Expected 8 byte long for time (%d)",
	KindTimestamp: "Expected 8 or 0 byte long for date (%d)",
	KindTimeUUID:  "UUID should be 16 or 0 bytes (%d)",
	KindTinyInt:   "Expected 1 byte for a tinyint (%d)",
	KindUUID:      "UUID should be 16 or 0 bytes (%d)",
}

// Validate checks that v is null or a serialized value of type t.
func (t *Type) Validate(v []byte) error {
	_, err := t.Canonical(v)
	return err
}

// Canonical validates v, and returns it with its sets and maps sorted and free
// of duplicates, as they are stored. A scalar is returned as it is.
func (t *Type) Canonical(v []byte) ([]byte, error) { return t.canonical(v, new(partCount)) }

func (t *Type) canonical(v []byte, count *partCount) ([]byte, error) {
	if v == nil || len(v) == 0 && t.allowsEmpty() {
		return v, nil
	}
	if t.IsScalar() {
		return v, t.validateScalar(v)
	}
	// Counted first, as unpacking takes several times the value's size.
	claimed, _, err := t.countParts(v)
	if err := cmp.Or(err, count.add(claimed)); err != nil {
		return nil, err
	}
	parts, err := t.Unpack(v)
	if err != nil {
		return nil, err
	}
	for i, part := range parts {
		if parts[i], err = t.PartType(i).canonical(part, count); err != nil {
			return nil, err
		}
	}
	return t.Pack(parts)
}

func (t *Type) allowsEmpty() bool {
	switch t.Kind {
	case KindTinyInt, KindSmallInt, KindDate, KindTime, KindDuration, KindList, KindSet, KindMap, KindVector:
		return false
	}
	return true
}

func (t *Type) validateScalar(v []byte) error {
	if width := t.Width(); width != 0 && len(v) != width {
		return cqlerr.Invalid.Errorf(wrongWidthMessages[t.Kind], len(v))
	}
	switch t.Kind {
	case KindText:
		if !utf8.Valid(v) {
			return cqlerr.Invalid.Errorf("String didn't validate. Text must be UTF-8; a blob holds any bytes")
		}
	case KindASCII:
		if i := slices.IndexFunc(v, func(b byte) bool { return b >= utf8.RuneSelf }); i >= 0 {
			return cqlerr.Invalid.Errorf("Invalid byte for ascii: %d", int8(v[i]))
		}
	case KindTimeUUID:
		if uuidVersion(v) != 1 {
			return cqlerr.Invalid.Errorf("Invalid version for TimeUUID type: 0x1 is needed, not 0x%x", uuidVersion(v))
		}
	case KindInet:
		if len(v) != 4 && len(v) != 16 {
			return cqlerr.Invalid.Errorf("Expected 4 or 16 byte inetaddress; got %.32x", v)
		}
	case KindDuration:
		_, err := DecodeSpan(v)
		return err
	case KindDecimal, KindVarInt:
		if t.Kind == KindDecimal && len(v) < 4 {
			return cqlerr.Invalid.Errorf("Expected 0 or at least 4 bytes (%d)", len(v))
		}
		if len(v) > maxNumberLength {
			return cqlerr.Invalid.Errorf("A %s of %d bytes is too large: the limit is %d", t, len(v), maxNumberLength)
		}
	}
	return nil
}

// AssignableFrom reports whether a value of type other may stand where t is
// expected: Cassandra allows it wherever the bytes need no change.
func (t *Type) AssignableFrom(other *Type) bool {
	switch t.Kind {
	case KindBlob:
		return true
	case KindText:
		return other == Text || other == ASCII
	case KindUUID:
		return other == UUID || other == TimeUUID
	case KindVarInt:
		return other == VarInt || other == Int || BigInt.AssignableFrom(other)
	case KindBigInt, KindTimestamp:
		return other == BigInt || other == Timestamp
	case KindDate:
		return other == Date || other == Int
	case KindTime:
		return other == Time || other == BigInt
	}
	return t.Kind == other.Kind && t.Name == other.Name && t.Keyspace == other.Keyspace &&
		t.Dimension == other.Dimension && slices.EqualFunc(t.Elems, other.Elems, (*Type).AssignableFrom)
}

// excerpt shortens a user's text for an error message.
func excerpt(text string) string {
	const longest = 200
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "..."
}
