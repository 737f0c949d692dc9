package types

import (
	"encoding/hex"
	"math"
	"math/big"
	"net/netip"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// AcceptsLiteral reports whether a constant of this kind can have type t.
func (t *Type) AcceptsLiteral(kind LiteralKind) bool {
	switch t.Kind {
	case KindASCII, KindText, KindInet:
		return kind == StringLiteral
	case KindDate, KindTime, KindTimestamp:
		return kind == StringLiteral || kind == IntegerLiteral
	case KindDecimal, KindDouble, KindFloat:
		return kind == FloatLiteral || kind == IntegerLiteral
	case KindUUID, KindTimeUUID:
		return kind == UUIDLiteral
	case KindBoolean:
		return kind == BooleanLiteral
	case KindBlob:
		return kind == HexLiteral
	case KindDuration:
		return kind == DurationLiteral || kind == IntegerLiteral
	}
	return kind == IntegerLiteral && t.IsInteger()
}

// FromLiteral serializes a constant as type t. Receiver names the column or
// argument that takes it, for the error message.
func (t *Type) FromLiteral(l Literal, receiver string) ([]byte, error) {
	if !t.AcceptsLiteral(l.Kind) {
		return nil, cqlerr.Invalid.Errorf(`Invalid %s constant (%s) for "%s" of type %s`, l.Kind, excerpt(l.Text), receiver, t)
	}
	v, err := t.Parse(l.Text)
	if err != nil && l.Kind == FloatLiteral && strings.ContainsAny(l.Text, "eE") {
		// Cassandra meets such an exponent while it parses, hence the class.
		return nil, cqlerr.Syntax.Errorf(`The constant %s is out of range for "%s" of type %s`, excerpt(l.Text), receiver, t)
	}
	return v, err
}

// Parse serializes a scalar from its text, which has no quotes. It is the
// inverse of [Type.Text]; no text at all gives an empty value.
func (t *Type) Parse(text string) ([]byte, error) {
	if text == "" && t.allowsEmpty() {
		return []byte{}, nil
	}
	return t.appendParsed(nil, text)
}

func (t *Type) appendParsed(dst []byte, text string) ([]byte, error) {
	switch t.Kind {
	case KindText:
		return t.appendValid(dst, append(dst, text...))
	case KindASCII:
		out, err := t.appendValid(dst, append(dst, text...))
		if err != nil {
			err = cqlerr.Invalid.Errorf("Invalid ASCII character in string literal: '%s' needs the type text", excerpt(text))
		}
		return out, err
	case KindTimestamp:
		millis, err := ParseTimestamp(text)
		return AppendInt64(dst, millis), err
	case KindDate:
		return appendParsedDate(dst, text)
	case KindTime:
		return appendParsedTime(dst, text)
	case KindDuration:
		span, err := ParseSpan(text)
		return span.Append(dst), err
	case KindBlob:
		return appendParsedBlob(dst, text)
	case KindVarInt, KindDecimal:
		if len(text) > maxNumberDigits {
			return nil, cqlerr.Invalid.Errorf("A %s of %d characters is too large: the limit is %d", t, len(text), maxNumberDigits)
		}
	}
	out, ok := t.appendParsedPlain(dst, text)
	if !ok {
		return nil, t.errUnparsable(text)
	}
	if t == TimeUUID && uuidVersion(out[len(dst):]) != 1 {
		return nil, cqlerr.Invalid.Errorf("TimeUUID supports only version 1 UUIDs")
	}
	return out, nil
}

// appendValid returns out, which is dst and then a value, if the value is valid.
func (t *Type) appendValid(dst, out []byte) ([]byte, error) {
	return out, t.validateScalar(out[len(dst):])
}

// appendParsedPlain parses the types that have only one way to be wrong.
func (t *Type) appendParsedPlain(dst []byte, text string) (_ []byte, ok bool) {
	switch t.Kind {
	case KindTinyInt, KindSmallInt, KindInt, KindBigInt, KindCounter:
		n, err := strconv.ParseInt(text, 10, 8*t.Width())
		return appendInt(dst, n, t.Width()), err == nil
	case KindVarInt:
		if n, ok := new(big.Int).SetString(text, 10); ok {
			return appendVarInt(dst, n), true
		}
	case KindDecimal:
		return appendParsedDecimal(dst, text)
	case KindFloat, KindDouble:
		if strings.EqualFold(text, "-NaN") {
			text = "NaN"
		}
		f, err := strconv.ParseFloat(text, 8*t.Width())
		if err != nil {
			_, err = strconv.ParseFloat(text, 64) // as in Cassandra, a double too large for a float is Infinity
		}
		return t.AppendFloat(dst, f), err == nil
	case KindBoolean:
		isTrue := strings.EqualFold(text, "true")
		return appendBool(dst, isTrue), isTrue || strings.EqualFold(text, "false")
	case KindUUID, KindTimeUUID:
		id, err := uuid.Parse(text)
		return append(dst, id[:]...), err == nil
	case KindInet:
		address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"))
		return append(dst, address.Unmap().AsSlice()...), err == nil
	}
	return nil, false
}

// javaNames are the words that Cassandra's messages use for types.
var javaNames = map[Kind]string{
	KindTinyInt: "byte", KindSmallInt: "short", KindBigInt: "long", KindCounter: "long",
	KindUUID: "UUID", KindTimeUUID: "UUID", KindInet: "inet address",
}

func (t *Type) errUnparsable(text string) error {
	if t == Decimal {
		return cqlerr.Invalid.Errorf("unable to make BigDecimal from '%s'", excerpt(text))
	}
	name, hint := javaNames[t.Kind], ""
	if name == "" {
		name = t.String()
	}
	if t.IsInteger() && t.Width() != 0 {
		largest := int64(math.MaxInt64) >> (64 - 8*t.Width())
		hint = ": " + t.Name + " runs from " + strconv.FormatInt(^largest, 10) + " to " + strconv.FormatInt(largest, 10)
	}
	return cqlerr.Invalid.Errorf("Unable to make %s from '%s'%s", name, excerpt(text), hint)
}

func appendParsedBlob(dst []byte, text string) ([]byte, error) {
	if len(text) < 2 || !strings.EqualFold(text[:2], "0x") {
		return nil, cqlerr.Invalid.Errorf("String representation of blob is missing 0x prefix: %s", excerpt(text))
	}
	out, err := hex.AppendDecode(nonNil(dst), []byte(text[2:]))
	if err != nil {
		return nil, cqlerr.Invalid.Errorf("cannot parse '%s' as hex bytes: each byte takes two hex digits", excerpt(text[2:]))
	}
	return out, nil
}

// nonNil keeps an empty value appended to b from reading as null.
func nonNil(b []byte) []byte {
	if b == nil {
		return []byte{}
	}
	return b
}

func appendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}
