package function

import (
	"errors"
	"math"

	"github.com/cockroachdb/apd/v3"

	"github.com/mayfly-db/mayfly/cql/types"
)

// transcendental gives exp and the logarithms 32 significant digits.
var transcendental = decimals.WithPrecision(32)

func mathFunctions() (functions []Function) {
	for _, t := range numberTypes {
		functions = append(functions,
			numeric("abs", t, t, func(v []byte) ([]byte, error) { return abs(v, t) }),
			numeric("round", t, t, func(v []byte) ([]byte, error) { return round(v, t) }),
			numeric("exp", t, t, through(t, math.Exp, transcendental.Exp)),
			numeric("log", t, t, through(t, math.Log, transcendental.Ln)),
			numeric("log10", t, t, through(t, log10, transcendental.Log10)))
	}
	return functions
}

// log10 is exact at powers of ten, where [math.Log10] can fall just short and
// so lose one when it is truncated to an integer.
func log10(f float64) float64 {
	if power := math.Round(math.Log10(f)); math.Pow(10, power) == f {
		return power
	}
	return math.Log10(f)
}

func abs(v []byte, t *types.Type) ([]byte, error) {
	digits := v
	if t == types.Decimal {
		digits = v[4:]
	}
	if len(digits) == 0 || digits[0] < 0x80 {
		return v, nil
	}
	return negate(v, t)
}

// round takes halves upwards in a float, and away from zero in a decimal.
func round(v []byte, t *types.Type) ([]byte, error) {
	switch {
	case t.IsInteger():
		return v, nil
	case isFloat(t):
		f, integer := types.Float64(v), types.BigInt
		if t == types.Float {
			integer = types.Int
		}
		whole := math.Floor(f)
		if f-whole >= 0.5 {
			whole++
		}
		return t.AppendFloat(nil, float64(saturate(whole, integer))), nil
	}
	d, err := toDecimal(v, t)
	if err == nil {
		d, err = divideRounded(d, apd.New(1, 0), 0, apd.RoundHalfUp)
	}
	if err != nil {
		return nil, err
	}
	return t.Encode(d)
}

// through computes in doubles, or in decimals for the types of unbounded size,
// and converts the result back.
func through(t *types.Type, double func(float64) float64, decimal func(d, x *apd.Decimal) (apd.Condition, error)) func([]byte) ([]byte, error) {
	if t.Width() > 0 {
		return func(v []byte) ([]byte, error) {
			v, err := convert(v, t, types.Double)
			if err != nil {
				return nil, err
			}
			return convert(types.Double.AppendFloat(nil, double(types.Float64(v))), types.Double, t)
		}
	}
	return func(v []byte) ([]byte, error) {
		d, err := toDecimal(v, t)
		if err != nil {
			return nil, err
		}
		if _, err := transcendental.Round(d, d); err != nil {
			return nil, err
		}
		if _, err := decimal(d, d); err != nil || d.Form != apd.Finite {
			return nil, errors.New("the argument is outside the function's range")
		}
		if v, err = types.Decimal.Encode(d); err != nil {
			return nil, err
		}
		return convert(v, types.Decimal, t)
	}
}
