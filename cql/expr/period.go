package expr

import (
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/schema"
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
	return periodOf(value)
}

func periodOf(duration []byte) (time.Duration, error) {
	span, err := types.DecodeSpan(duration)
	if err != nil {
		return 0, err
	}
	return span.Period()
}

// Lifespan is a TTL or a jitter. Unlike a [Period], its bind marker is an int of
// seconds, as that of a TTL is in Cassandra.
type Lifespan struct{ Typed }

// The names of the lifespans, as receivers and bind markers.
const (
	TTLName    = "[ttl]"
	JitterName = "[jitter]"
)

// Lifespan compiles a lifespan. An absent one gives nil.
func (c *Compiler) Lifespan(e cql.Expr, name string) (*Lifespan, error) {
	to := Receiver{name, types.Int}
	switch e := e.(type) {
	case nil:
		return nil, nil
	case *cql.Constant:
		if e.Kind == types.DurationLiteral {
			to.Type = types.Duration
		}
	case *cql.Hint:
		if t, err := c.resolveType(e.Type); err == nil && t == types.Duration {
			to.Type = t
		}
	}
	term, err := c.Term(e, to)
	if marker, ok := e.(*cql.Marker); ok {
		c.Markers[marker.Index].Seconds = true
	}
	return &Lifespan{Typed{term, to.Type}}, err
}

// fromLiteral converts a constant for r. The range of a lifespan is not an int's.
func (r Receiver) fromLiteral(literal types.Literal) ([]byte, error) {
	value, err := r.Type.FromLiteral(literal, r.Name)
	if err != nil && literal.Kind == types.IntegerLiteral && (r.Name == TTLName || r.Name == JitterName) {
		err = invalid("%v, and %s from 0 to %d seconds", err, strings.Trim(r.Name, "[]"), schema.MaxTTL)
	}
	return value, err
}

// Millis returns the lifespan in milliseconds, rounded up. Null is zero.
func (l *Lifespan) Millis(env *Env) (int64, error) {
	value, err := l.Eval(env)
	if len(value) == 0 {
		return 0, err
	}
	if in, ok := l.Expr.(*input); l.Type == types.Int && (!ok || !env.Values[in.index].Duration) {
		return types.Int64(value) * time.Second.Milliseconds(), nil
	}
	period, err := periodOf(value)
	millis := period.Milliseconds()
	if period%time.Millisecond > 0 {
		millis++
	}
	return millis, err
}
