package expr

import (
	"time"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Period is a length of time: a duration without months, or a number of seconds.
type Period struct{ Typed }

// Period compiles a period. A bind marker stands for a duration.
func (c *Compiler) Period(e cql.Expr, name string) (Period, error) {
	to := Receiver{name, types.Duration}
	if literal, ok := e.(*cql.Constant); ok && literal.Kind == types.IntegerLiteral {
		to.Type = types.BigInt
	}
	term, err := c.Term(e, to)
	return Period{Typed{term, to.Type}}, err
}

// Eval returns the period, which is not negative.
func (p Period) Eval(env *Env) (time.Duration, error) {
	value, err := p.Expr.Eval(env)
	switch {
	case err != nil:
		return 0, err
	case len(value) == 0:
		return 0, invalid("Invalid null value for a period of time")
	case p.Type == types.BigInt:
		return types.SecondsPeriod(types.Int64(value))
	}
	span, err := types.DecodeSpan(value)
	if err != nil {
		return 0, err
	}
	return span.Period()
}
