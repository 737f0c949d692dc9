package function

import (
	"math"
	"math/big"

	"github.com/cockroachdb/apd/v3"

	"github.com/mayfly-db/mayfly/cql/types"
)

func totalFunctions() (functions []Function) {
	for _, t := range numberTypes {
		functions = append(functions, sumOf("sum", t), averageOf("avg", t))
	}
	return functions
}

func sumOf(name string, t *types.Type) Function     { return totalOf(name, t, false) }
func averageOf(name string, t *types.Type) Function { return totalOf(name, t, true) }

// totalOf returns sum or avg. Either has its argument's type, and is 0 for no values.
func totalOf(name string, t *types.Type, average bool) Function {
	f := Function{Name: name, Args: []*types.Type{t}, Returns: t}
	f.start = func() Aggregate {
		switch {
		case isFloat(t):
			return &floatTotal{t: t, average: average}
		case t == types.Decimal:
			return &decimalTotal{average: average}
		}
		return &integerTotal{t: t, average: average}
	}
	return f
}

// integerTotal is exact until its result, which wraps around.
type integerTotal struct {
	t         *types.Type
	average   bool
	count     int64
	sum, next apd.BigInt
}

func (s *integerTotal) Add(v []byte) error {
	if len(v) == 0 {
		return nil
	}
	if s.next.SetInt64(types.Int64(v)); len(v) > 8 {
		var n big.Int
		if err := s.t.Scan(v, &n); err != nil {
			return err
		}
		s.next.SetMathBigInt(&n)
	}
	s.sum.Add(&s.sum, &s.next)
	s.count++
	return nil
}

func (s *integerTotal) Result() ([]byte, error) {
	result := s.sum.MathBigInt()
	if s.average && s.count > 0 {
		result.Quo(result, big.NewInt(s.count))
	}
	v, err := types.VarInt.Encode(result)
	if err != nil {
		return nil, err
	}
	return convert(v, types.VarInt, s.t)
}

// floatTotal uses Kahan's summation, which carries each rounding error forward.
type floatTotal struct {
	t                 *types.Type
	average           bool
	count             int64
	sum, excess, bare float64
}

func (s *floatTotal) Add(v []byte) error {
	if len(v) > 0 {
		corrected := types.Float64(v) - s.excess
		sum := s.sum + corrected
		s.sum, s.excess, s.bare = sum, sum-s.sum-corrected, s.bare+types.Float64(v)
		s.count++
	}
	return nil
}

func (s *floatTotal) Result() ([]byte, error) {
	// Cassandra adds the last error where Kahan subtracts it. The last bit follows Cassandra.
	result := s.sum + s.excess
	if math.IsNaN(result) {
		result = s.bare // the correction turns an infinite sum into NaN
	}
	if s.average && s.count > 0 {
		result /= float64(s.count)
	}
	return s.t.AppendFloat(nil, result), nil
}

// decimalTotal divides once, at the end, to as many places as the sum has.
type decimalTotal struct {
	average bool
	count   int64
	sum     apd.Decimal
}

func (s *decimalTotal) Add(v []byte) error {
	if len(v) == 0 {
		return nil
	}
	d, err := toDecimal(v, types.Decimal)
	if s.count++; err == nil {
		_, err = decimals.Add(&s.sum, &s.sum, d)
	}
	return failed("the sum of decimals", err)
}

func (s *decimalTotal) Result() (_ []byte, err error) {
	result := &s.sum
	if s.average && s.count > 0 {
		if result, err = divideRounded(result, apd.New(s.count, 0), -result.Exponent, apd.RoundHalfEven); err != nil {
			return nil, err
		}
	}
	return types.Decimal.Encode(result)
}
