package function

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"github.com/mayfly-db/mayfly/cql/types"
)

// numberTypes lists the types that arithmetic takes.
var numberTypes = []*types.Type{
	types.TinyInt, types.SmallInt, types.Int, types.BigInt, types.Float, types.Double,
	types.VarInt, types.Decimal, types.Counter,
}

// decimalDigits bounds the digits of a computed decimal, as in Cassandra.
const decimalDigits = 10_000

var decimals = apd.Context{
	Precision: decimalDigits, Rounding: apd.RoundHalfEven,
	MaxExponent: apd.MaxExponent, MinExponent: apd.MinExponent, Traps: apd.DefaultTraps,
}

var (
	errDivisionByZero = errors.New("/ by zero")
	errNotFinite      = errors.New("A NaN or an infinite number cannot be converted into a decimal")
	errExponent       = errors.New("the exponent of a decimal is beyond ±100000")
)

// IsNumber reports whether arithmetic takes values of type t.
func IsNumber(t *types.Type) bool { return slices.Contains(numberTypes, t) }

func isFloat(t *types.Type) bool { return t == types.Float || t == types.Double }

// convert turns a number into another type, narrowing it as Java does.
func convert(v []byte, from, to *types.Type) ([]byte, error) {
	switch {
	case from == to:
		return v, nil
	case to == types.Decimal:
		d, err := toDecimal(v, from)
		if err != nil {
			return nil, err
		}
		return to.Encode(d)
	case isFloat(to) && isFloat(from):
		return to.AppendFloat(nil, types.Float64(v)), nil
	case isFloat(to):
		f, _ := strconv.ParseFloat(from.Text(v), 8*to.Width()) // too large is infinite
		return to.AppendFloat(nil, f), nil
	case isFloat(from):
		return fromInt64(saturate(types.Float64(v), to), to)
	case from.Width() > 0:
		return fromInt64(types.Int64(v), to)
	case from == types.VarInt:
		return fromInt64(types.Int64(v[max(0, len(v)-8):]), to)
	}
	whole, err := truncate(v)
	if err != nil {
		return nil, err
	}
	return convert(whole, types.VarInt, to)
}

// fromInt64 keeps as many of n's low bits as an integer type has room for.
func fromInt64(n int64, t *types.Type) ([]byte, error) {
	if t == types.VarInt {
		return t.Encode(n)
	}
	return types.AppendInt64(nil, n)[8-t.Width():], nil
}

// saturate drops f's fraction, and holds it within 32 bits or, for wider types, 64.
func saturate(f float64, to *types.Type) int64 {
	switch width := to.Width(); {
	case math.IsNaN(f):
		return 0
	case 0 < width && width <= 4:
		return int64(max(math.MinInt32, min(f, math.MaxInt32)))
	case f >= math.MaxInt64:
		return math.MaxInt64
	}
	return int64(max(f, math.MinInt64))
}

// truncate returns the whole part of a decimal, as a varint.
func truncate(v []byte) ([]byte, error) {
	d, err := toDecimal(v, types.Decimal)
	if err != nil {
		return nil, err
	}
	return types.VarInt.Encode(wholePart(d))
}

func wholePart(d *apd.Decimal) *big.Int {
	n := scaled(d, max(0, -d.Exponent))
	return n.Quo(n, powerOfTen(max(0, -d.Exponent)))
}

// scaled returns d × 10^scale, which must be a whole number.
func scaled(d *apd.Decimal, scale int32) *big.Int {
	n := d.Coeff.MathBigInt()
	if n.Mul(n, powerOfTen(d.Exponent+scale)); d.Negative {
		n.Neg(n)
	}
	return n
}

func powerOfTen(n int32) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// toDecimal reads any number. It refuses an exponent that would be slow to expand.
func toDecimal(v []byte, t *types.Type) (*apd.Decimal, error) {
	d := new(apd.Decimal)
	if t == types.Decimal {
		if t.Scan(v, d) != nil || d.Exponent > apd.MaxExponent || d.Exponent < apd.MinExponent {
			return nil, errExponent
		}
		return d, nil
	}
	if _, _, err := d.SetString(t.Text(v)); err != nil || d.Form == apd.Finite {
		return d, err
	}
	return nil, errNotFinite
}

// divideRounded returns a / b with so many decimal places.
func divideRounded(a, b *apd.Decimal, scale int32, rounding apd.Rounder) (*apd.Decimal, error) {
	if b.IsZero() {
		return nil, errDivisionByZero
	}
	common := max(0, -a.Exponent-scale, -b.Exponent)
	divisor := scaled(b, common)
	quotient, remainder := new(big.Int).QuoRem(scaled(a, common+scale), divisor, new(big.Int))
	negative, half := a.Negative != b.Negative, remainder.Lsh(remainder, 1).CmpAbs(divisor)
	d := apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(quotient.Abs(quotient)), -scale)
	if rounding.ShouldAddOne(&d.Coeff, negative, half) {
		d.Coeff.Add(&d.Coeff, apd.NewBigInt(1))
	}
	d.Negative = negative
	return d, nil
}
