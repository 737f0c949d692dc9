package types

import (
	"math"
	"math/big"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// Scan stores a copy of v in the Go variable that dest points to. Null gives
// the variable's zero value, so a pointer to a pointer tells null apart.
func (t *Type) Scan(v []byte, dest any) error {
	target := reflect.ValueOf(dest)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return cqlerr.Invalid.Errorf("cannot scan into %T: it must be a pointer that is not nil", dest)
	}
	var err error
	switch dest := dest.(type) {
	case *string:
		*dest, err = t.goString(v)
	case *[]byte:
		*dest, err = t.goBytes(v)
	case *int64:
		*dest, err = t.goInt(v)
	case *float64:
		*dest, err = t.goFloat(v)
	case *bool:
		*dest, err = len(v) > 0 && v[0] != 0, mismatchUnless(t == Boolean)
	case *time.Time:
		*dest, err = t.goTime(v)
	case *time.Duration:
		*dest, err = t.goDuration(v)
	case *uuid.UUID:
		*dest, err = uuid.Nil, mismatchUnless(t == UUID || t == TimeUUID)
		copy(dest[:], v)
	case *Span:
		*dest, err = t.goSpan(v)
	case *netip.Addr:
		*dest, _ = netip.AddrFromSlice(v)
		err = mismatchUnless(t == Inet)
	case *net.IP:
		*dest, err = slices.Clone(v), mismatchUnless(t == Inet)
	case *big.Int:
		dest.Set(decodeVarInt(v))
		err = mismatchUnless(t.IsInteger())
	case *apd.Decimal:
		err = t.scanDecimal(v, dest)
	case *any:
		*dest, err = t.goNatural(v)
	default:
		err = t.scanReflected(v, target.Elem())
	}
	if err == errMismatch { //nolint:errorlint // It is never wrapped.
		return cqlerr.Invalid.Errorf("cannot scan %s into a Go %s", t, target.Type().Elem())
	}
	return err
}

func (t *Type) goString(v []byte) (string, error) {
	if t == Blob {
		return string(v), nil
	}
	return t.Text(v), mismatchUnless(t.IsScalar())
}

func (t *Type) goBytes(v []byte) ([]byte, error) {
	return slices.Clone(v), mismatchUnless(t.holdsBytes())
}

func (t *Type) holdsBytes() bool {
	return t == Blob || t == Text || t == ASCII || t == UUID || t == TimeUUID
}

func (t *Type) goInt(v []byte) (int64, error) {
	if !t.IsInteger() && t != Timestamp && t != Time {
		return 0, errMismatch
	}
	if len(v) > 8 && len(trimVarInt(v)) > 8 {
		return 0, t.errOverflow(v, "int64")
	}
	return Int64(v), nil
}

func (t *Type) goFloat(v []byte) (float64, error) {
	if t != Float && t != Double {
		return 0, errMismatch
	}
	if len(v) == 0 {
		return 0, nil
	}
	return Float64(v), nil
}

func (t *Type) goTime(v []byte) (time.Time, error) {
	if t != Timestamp && t != Date && t != TimeUUID {
		return time.Time{}, errMismatch
	}
	if len(v) == 0 {
		return time.Time{}, nil
	}
	return t.Instant(v), nil
}

func (t *Type) goSpan(v []byte) (Span, error) {
	if t != Duration || len(v) == 0 {
		return Span{}, mismatchUnless(t == Duration)
	}
	return DecodeSpan(v)
}

// goDuration counts a day as 24 hours. A month has no such usual length.
func (t *Type) goDuration(v []byte) (time.Duration, error) {
	if t == Time {
		return time.Duration(Int64(v)), nil
	}
	span, err := t.goSpan(v)
	if err != nil {
		return 0, err
	}
	const mostDays = math.MaxInt64 / day
	days := time.Duration(span.Days)
	total := days*day + time.Duration(span.Nanos)
	if span.Months != 0 || max(days, -days) > mostDays || (total < 0) != span.negative() {
		return 0, t.errOverflow(v, "time.Duration")
	}
	return total, nil
}

func (t *Type) scanDecimal(v []byte, dest *apd.Decimal) error {
	if t != Decimal || len(v) == 0 {
		dest.SetInt64(0)
		return mismatchUnless(t == Decimal)
	}
	d, ok := decodeAPD(v)
	if !ok {
		return t.errOverflow(v, "apd.Decimal")
	}
	dest.Set(d)
	return nil
}

func (t *Type) errOverflow(v []byte, goType any) error {
	return cqlerr.Invalid.Errorf("%s %s does not fit a Go %v", t, excerpt(t.Text(v)), goType)
}

// naturalTypes gives the Go type that each kind has in a variable of type any.
var naturalTypes = map[Kind]reflect.Type{
	KindASCII:     reflect.TypeFor[string](),
	KindText:      reflect.TypeFor[string](),
	KindBlob:      reflect.TypeFor[[]byte](),
	KindBoolean:   reflect.TypeFor[bool](),
	KindTinyInt:   reflect.TypeFor[int8](),
	KindSmallInt:  reflect.TypeFor[int16](),
	KindInt:       reflect.TypeFor[int32](),
	KindBigInt:    reflect.TypeFor[int64](),
	KindCounter:   reflect.TypeFor[int64](),
	KindVarInt:    reflect.TypeFor[*big.Int](),
	KindDecimal:   reflect.TypeFor[*apd.Decimal](),
	KindFloat:     reflect.TypeFor[float32](),
	KindDouble:    reflect.TypeFor[float64](),
	KindTimestamp: reflect.TypeFor[time.Time](),
	KindDate:      reflect.TypeFor[time.Time](),
	KindTime:      reflect.TypeFor[time.Duration](),
	KindDuration:  reflect.TypeFor[Span](),
	KindUUID:      reflect.TypeFor[uuid.UUID](),
	KindTimeUUID:  reflect.TypeFor[uuid.UUID](),
	KindInet:      reflect.TypeFor[netip.Addr](),
	KindList:      reflect.TypeFor[[]any](),
	KindSet:       reflect.TypeFor[[]any](),
	KindVector:    reflect.TypeFor[[]any](),
	KindTuple:     reflect.TypeFor[[]any](),
	KindMap:       reflect.TypeFor[map[any]any](),
	KindUDT:       reflect.TypeFor[map[string]any](),
}

func (t *Type) goNatural(v []byte) (any, error) {
	if v == nil {
		return nil, nil
	}
	dest := reflect.New(naturalTypes[t.Kind])
	err := t.Scan(v, dest.Interface())
	return dest.Elem().Interface(), err
}
