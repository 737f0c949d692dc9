package function

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"sync"

	"github.com/cockroachdb/apd/v3"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

var operatorNames = map[byte]string{'+': "_add", '-': "_subtract", '*': "_multiply", '/': "_divide", '%': "_modulo"}

// Operator picks the overload of an arithmetic operator that fits args. With
// one argument, it is negation. Want is as for [Resolve].
func Operator(op byte, args []Arg, want *types.Type) (*Function, error) {
	fitting := bestFits(operators()[op], args, want)
	if len(fitting) == 1 {
		return fitting[0], nil
	}
	hasMarker := slices.ContainsFunc(args, func(arg Arg) bool { return arg.ownType() == nil })
	for _, f := range fitting {
		if !hasMarker && !slices.ContainsFunc(f.Args, func(t *types.Type) bool { return t != want }) {
			return f, nil
		}
	}
	switch {
	case len(args) == 1 && fitting == nil:
		return nil, cqlerr.Invalid.Errorf("Invalid negation: %s is not a number of a type that fits", args[0].Text)
	case len(args) == 1:
		return nil, cqlerr.Invalid.Errorf("Ambiguous negation: use type casts to disambiguate")
	case fitting == nil:
		return nil, cqlerr.Invalid.Errorf("the '%c' operation is not supported between %s and %s", op, args[0].Text, args[1].Text)
	}
	return nil, cqlerr.Invalid.Errorf("Ambiguous '%c' operation with args %s and %s: use type hint to disambiguate, example '(int) ?'",
		op, args[0].Text, args[1].Text)
}

var operators = sync.OnceValue(func() map[byte][]*Function {
	byOp := make(map[byte][]*Function)
	add := func(op byte, left, right, returns *types.Type, compute func(a, b []byte) ([]byte, error)) {
		f := &Function{Name: operatorNames[op], Args: []*types.Type{left, right}, Returns: returns, Pure: true}
		what := fmt.Sprintf("the operation '%s %c %s'", left, op, right)
		f.call = func(_ Env, args [][]byte) ([]byte, error) {
			result, err := compute(args[0], args[1])
			return result, failed(what, err)
		}
		byOp[op] = append(byOp[op], f)
	}
	for _, left := range numberTypes {
		for _, right := range numberTypes {
			for op := range operatorNames {
				add(op, left, right, widest(left, right), arithmetic(op, left, right))
			}
		}
		negation := unary("_negate", left, left, func(v []byte) ([]byte, error) { return negate(v, left) })
		byOp['-'] = append(byOp['-'], &negation)
	}
	for _, t := range []*types.Type{types.Timestamp, types.Date} {
		add('+', t, types.Duration, t, shift(t, +1))
		add('-', t, types.Duration, t, shift(t, -1))
	}
	concatenate := func(a, b []byte) ([]byte, error) { return append(append([]byte{}, a...), b...), nil }
	add('+', types.Text, types.Text, types.Text, concatenate)
	add('+', types.Text, types.ASCII, types.Text, concatenate)
	add('+', types.ASCII, types.Text, types.Text, concatenate)
	add('+', types.ASCII, types.ASCII, types.ASCII, concatenate)
	return byOp
})

// failed gives a failure of arithmetic its class.
func failed(what string, err error) error {
	if err == nil {
		return nil
	}
	return cqlerr.Function.Errorf("%s failed: %v", what, err)
}

// widest returns the type of arithmetic on two number types.
func widest(a, b *types.Type) *types.Type {
	width := max(a.Width(), b.Width())
	if a.Width() == 0 || b.Width() == 0 {
		width = 0
	}
	fractional := isFloat(a) || isFloat(b) || a == types.Decimal || b == types.Decimal
	return numberTypes[slices.IndexFunc(numberTypes, func(t *types.Type) bool {
		return t.Width() == width && t.IsInteger() != fractional
	})]
}

func arithmetic(op byte, left, right *types.Type) func(a, b []byte) ([]byte, error) {
	t := widest(left, right)
	return func(a, b []byte) (_ []byte, err error) {
		if a, err = widen(a, left, t); err != nil {
			return nil, err
		}
		if b, err = widen(b, right, t); err != nil {
			return nil, err
		}
		return compute(op, t, a, b)
	}
}

// widen converts an operand. Cassandra makes a decimal of a fixed-width number
// by way of a double, so 2 is 2.0; that is followed wherever it loses no digit.
func widen(v []byte, from, to *types.Type) ([]byte, error) {
	const exact = 1 << 53
	if to != types.Decimal || from.Width() == 0 || from.IsInteger() && (types.Int64(v) > exact || types.Int64(v) < -exact) {
		return convert(v, from, to)
	}
	double, err := convert(v, from, types.Double)
	if err != nil {
		return nil, err
	}
	return convert(double, types.Double, to)
}

// compute applies an operator to two numbers of one type. Integers wrap around.
func compute(op byte, t *types.Type, a, b []byte) ([]byte, error) {
	switch {
	case t == types.Decimal:
		return computeDecimal(op, a, b)
	case t == types.VarInt:
		return computeVarInt(op, a, b)
	case isFloat(t) && op == '%':
		return t.AppendFloat(nil, math.Mod(types.Float64(a), types.Float64(b))), nil
	case isFloat(t):
		return t.AppendFloat(nil, computeFixed(op, types.Float64(a), types.Float64(b))), nil
	case (op == '/' || op == '%') && types.Int64(b) == 0:
		return nil, errDivisionByZero
	case op == '%':
		return fromInt64(types.Int64(a)%types.Int64(b), t)
	}
	return fromInt64(computeFixed(op, types.Int64(a), types.Int64(b)), t)
}

func computeFixed[T int64 | float64](op byte, a, b T) T {
	switch op {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	}
	return a / b
}

var varIntOperators = map[byte]func(z, x, y *big.Int) *big.Int{
	'+': (*big.Int).Add, '-': (*big.Int).Sub, '*': (*big.Int).Mul, '/': (*big.Int).Quo, '%': (*big.Int).Rem,
}

func computeVarInt(op byte, a, b []byte) ([]byte, error) {
	var x, y big.Int
	if err := errors.Join(types.VarInt.Scan(a, &x), types.VarInt.Scan(b, &y)); err != nil {
		return nil, err
	}
	if (op == '/' || op == '%') && y.Sign() == 0 {
		return nil, errors.New("BigInteger divide by zero")
	}
	return types.VarInt.Encode(varIntOperators[op](&x, &x, &y))
}

var decimalOperators = map[byte]func(d, x, y *apd.Decimal) (apd.Condition, error){
	'+': decimals.Add, '-': decimals.Sub, '*': decimals.Mul, '/': divideDecimal, '%': decimals.Rem,
}

func computeDecimal(op byte, a, b []byte) ([]byte, error) {
	x, errX := toDecimal(a, types.Decimal)
	y, errY := toDecimal(b, types.Decimal)
	if err := cmp.Or(errX, errY); err != nil {
		return nil, err
	}
	if op == '%' && y.IsZero() {
		return nil, errors.New("Division by zero")
	}
	if _, err := decimalOperators[op](x, x, y); err != nil {
		return nil, err
	}
	return types.Decimal.Encode(x)
}

// divideDecimal keeps at least 32 significant digits and 32 decimal places, and
// at most 1000 places, then drops trailing zeros.
func divideDecimal(d, x, y *apd.Decimal) (apd.Condition, error) {
	firstDigit := int32(x.NumDigits()) + x.Exponent - int32(y.NumDigits()) - y.Exponent
	if firstDigit > decimalDigits {
		return 0, fmt.Errorf("the quotient would have more than %d digits", decimalDigits)
	}
	quotient, err := divideRounded(x, y, min(max(32-firstDigit, 32, -x.Exponent, -y.Exponent), 1000), apd.RoundHalfUp)
	if err == nil {
		d.Reduce(quotient)
	}
	return 0, err
}

func negate(v []byte, t *types.Type) ([]byte, error) {
	switch {
	case isFloat(t):
		return t.AppendFloat(nil, -types.Float64(v)), nil
	case t == types.Decimal:
		digits, err := negate(v[4:], types.VarInt)
		return slices.Concat(v[:4], digits), err
	}
	return compute('-', t, []byte{0}, v)
}
