package types

import (
	"math"
	"math/big"
	"net"
	"net/netip"
	"reflect"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// Encode serializes a Go value as type t. Nil, and a nil pointer, slice or map,
// are null. docs/go-api.md lists the Go types that fit each CQL type.
func (t *Type) Encode(x any) ([]byte, error) {
	v, null, err := t.AppendGo([]byte{}, x)
	if null || err != nil {
		return nil, err
	}
	return v, nil
}

// AppendGo appends what [Type.Encode] returns, and reports whether it is null.
// Strings, bytes, numbers, times and UUIDs take no reflection or allocation.
func (t *Type) AppendGo(dst []byte, x any) (out []byte, null bool, err error) {
	switch x := x.(type) {
	case nil:
		return dst, true, nil
	case string:
		out, err = t.appendGoString(dst, x)
	case []byte:
		if x == nil {
			return dst, true, nil
		}
		out, err = t.appendGoBytes(dst, x)
	case int:
		out, err = t.appendGoInt(dst, int64(x))
	case int32:
		out, err = t.appendGoInt(dst, int64(x))
	case int64:
		out, err = t.appendGoInt(dst, x)
	case float64:
		out, err = t.appendGoFloat(dst, x)
	case bool:
		out, err = appendBool(dst, x), mismatchUnless(t == Boolean)
	case time.Time:
		out, err = t.appendGoTime(dst, x)
	case time.Duration:
		out, err = t.appendGoDuration(dst, x)
	case uuid.UUID:
		out, err = t.appendGoBytes(dst, x[:])
	case Span:
		out, err = t.appendGoAs(Duration, dst, x.Append(dst))
	case netip.Addr:
		out, err = t.appendGoAs(Inet, dst, append(dst, x.Unmap().AsSlice()...))
		null = !x.IsValid()
	case net.IP:
		if short := x.To4(); short != nil {
			x = short
		}
		out, err = t.appendGoAs(Inet, dst, append(dst, x...))
		null = x == nil
	case big.Int:
		out, err = t.appendGoBigInt(dst, &x)
	case apd.Decimal:
		out, err = t.appendGoDecimal(dst, &x)
	default:
		out, null, err = t.appendReflected(dst, reflect.ValueOf(x))
	}
	if err == errMismatch { //nolint:errorlint // It is never wrapped.
		err = cqlerr.Invalid.Errorf("cannot use a Go %T as %s", x, t)
	}
	return out, null, err
}

// errMismatch says that a Go type does not fit a CQL type. The exported methods
// replace it with an error that names both.
var errMismatch error = cqlerr.Invalid

func mismatchUnless(fits bool) error {
	if fits {
		return nil
	}
	return errMismatch
}

// appendGoAs returns out, which is dst and then a value that only fits want.
func (t *Type) appendGoAs(want *Type, dst, out []byte) ([]byte, error) {
	if t != want {
		return nil, errMismatch
	}
	return out, t.Validate(out[len(dst):])
}

func (t *Type) appendGoString(dst []byte, s string) ([]byte, error) {
	switch {
	case t == Blob:
		return append(dst, s...), nil
	case t.IsScalar():
		return t.appendParsed(dst, s)
	}
	return nil, errMismatch
}

func (t *Type) appendGoBytes(dst, b []byte) ([]byte, error) {
	if !t.holdsBytes() {
		return nil, errMismatch
	}
	return t.appendValid(dst, append(dst, b...))
}

func (t *Type) appendGoInt(dst []byte, n int64) ([]byte, error) {
	switch t.Kind {
	case KindTinyInt, KindSmallInt, KindInt, KindBigInt, KindCounter, KindTimestamp:
		if width := t.Width(); width == 8 || widthOf(n) <= width {
			return appendInt(dst, n, width), nil
		}
		return nil, t.errOutOfRange(n)
	case KindVarInt:
		return appendInt(dst, n, widthOf(n)), nil
	case KindDecimal:
		return appendInt(AppendInt32(dst, 0), n, widthOf(n)), nil
	case KindTime:
		return appendTimeOfDay(dst, time.Duration(n))
	}
	return t.appendGoFloat(dst, float64(n))
}

func (t *Type) appendGoBigInt(dst []byte, n *big.Int) ([]byte, error) {
	switch {
	case n.IsInt64():
		return t.appendGoInt(dst, n.Int64())
	case t == VarInt:
		return t.appendValid(dst, appendVarInt(dst, n))
	case t == Decimal:
		return t.appendValid(dst, appendVarInt(AppendInt32(dst, 0), n))
	case t.IsInteger():
		return nil, t.errOutOfRange(excerpt(n.String()))
	}
	return nil, errMismatch
}

func (t *Type) appendGoFloat(dst []byte, f float64) ([]byte, error) {
	if t == Float && isFinite(f) && math.IsInf(float64(float32(f)), 0) {
		return nil, t.errOutOfRange(f)
	}
	return t.AppendFloat(dst, f), mismatchUnless(t == Float || t == Double)
}

func (t *Type) appendGoDecimal(dst []byte, d *apd.Decimal) ([]byte, error) {
	out, ok := appendAPD(dst, d)
	if !ok {
		return nil, t.errOutOfRange(d.Text('E'))
	}
	return t.appendGoAs(Decimal, dst, out)
}

func (t *Type) appendGoTime(dst []byte, instant time.Time) ([]byte, error) {
	if t == Date {
		return AppendDate(dst, instant)
	}
	millis, ok := unixMillis(instant)
	if !ok {
		return nil, t.errOutOfRange(instant)
	}
	return AppendInt64(dst, millis), mismatchUnless(t == Timestamp)
}

func (t *Type) appendGoDuration(dst []byte, d time.Duration) ([]byte, error) {
	if t == Time {
		return appendTimeOfDay(dst, d)
	}
	return Span{Nanos: int64(d)}.Append(dst), mismatchUnless(t == Duration)
}

func (t *Type) errOutOfRange(x any) error {
	return cqlerr.Invalid.Errorf("%v is out of range for %s", x, t)
}
