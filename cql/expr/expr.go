// Package expr gives terms and selectors their types, and evaluates them.
//
// A [Compiler] serves one statement: it turns each expression into an [Expr],
// and collects the statement's [Inputs]. An Expr is immutable. All that varies
// between executions is in an [Env], which belongs to one goroutine at a time.
package expr

import (
	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/function"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/session"
)

// Expr is an expression whose type is known.
type Expr interface {
	// Eval returns the serialized value, or nil for null. It may be borrowed
	// from env's values or row.
	Eval(env *Env) ([]byte, error)
}

// Clock gives the store's time.
type Clock interface{ Now() cell.Instant }

// Env is what one execution's expressions depend on.
type Env struct {
	Clock     Clock
	TimeUUIDs *function.TimeUUIDs

	// MaxBytes bounds the values that an expression holds at once, and what bound
	// values may grow by.
	MaxBytes int

	// Values holds the statement's inputs, as [Inputs.Bind] lays them out.
	Values []session.Value

	// Row is what selectors read. If it is nil, every column is null.
	Row *rows.Row

	// Aggregates has the running state of each of [Compiler.Aggregates].
	Aggregates []function.Aggregate

	now         cell.Instant // zero until it is asked for
	held, grown int          // towards MaxBytes
	overflowed  bool         // MaxBytes was passed at some time
}

// Now returns the time of the execution, which stands still.
func (env *Env) Now() cell.Instant {
	if env.now == 0 {
		env.now = env.Clock.Now()
	}
	return env.now
}

// SetNow fixes the time of the execution.
func (env *Env) SetNow(now cell.Instant) { env.now = now }

// Reset readies env for another execution, and lets go of the last one's values.
func (env *Env) Reset() {
	clear(env.Values)
	env.Values, env.Row, env.Aggregates, env.now, env.grown = env.Values[:0], nil, nil, 0, 0
}

// IsUnset reports whether e is a bind marker that was left unset. To evaluate
// such a marker is an error.
func (env *Env) IsUnset(e Expr) bool {
	in, ok := e.(*input)
	return ok && env.Values[in.index].Unset
}

// constant is a value known when the statement is prepared.
type constant struct{ value []byte }

func (c *constant) Eval(*Env) ([]byte, error) { return c.value, nil }

// input is a value that comes with each execution.
type input struct {
	index int
	name  string
}

func (in *input) Eval(env *Env) ([]byte, error) {
	value := &env.Values[in.index]
	if value.Unset {
		return nil, cqlerr.Invalid.Errorf("Invalid unset value for column %s", in.name)
	}
	return value.Bytes, nil
}

// applied computes a value from those of other expressions.
type applied struct {
	args  []Expr
	apply func(env *Env, args [][]byte) ([]byte, error)

	// unset gives the refusal of an argument that is an unset marker.
	unset func(arg int) error
}

func (a *applied) Eval(env *Env) ([]byte, error) {
	outside := env.held
	defer func() { env.held = outside }()
	values := make([][]byte, len(a.args))
	for i, arg := range a.args {
		if a.unset != nil && env.IsUnset(arg) {
			return nil, a.unset(i)
		}
		var err error
		if values[i], err = arg.Eval(env); err != nil {
			return nil, err
		}
		if env.held += len(values[i]); env.held > env.MaxBytes {
			return nil, env.TooLarge()
		}
	}
	value, err := a.apply(env, values)
	if outside+len(value) > env.MaxBytes {
		return nil, env.TooLarge()
	}
	return value, err
}

// TooLarge refuses values past env.MaxBytes.
func (env *Env) TooLarge() error {
	env.overflowed = true
	return invalid("The statement computes values of more than %d bytes, an eighth of the memory limit", env.MaxBytes)
}

// fold evaluates a now if its arguments are constants, unless that takes more than
// maxBytes. It must be pure.
func (a *applied) fold(maxBytes int) (Expr, error) {
	for _, arg := range a.args {
		if _, ok := arg.(*constant); !ok {
			return a, nil
		}
	}
	env := Env{MaxBytes: maxBytes}
	value, err := a.Eval(&env)
	if env.overflowed {
		return a, nil
	}
	return &constant{value}, err
}

func invalid(format string, args ...any) error { return cqlerr.Invalid.Errorf(format, args...) }
