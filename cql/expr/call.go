package expr

import (
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/function"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Aggregate is a call of an aggregate function.
type Aggregate struct {
	Function *function.Function
	arg      Expr
}

// Add gives state the argument's value for env's row.
func (a Aggregate) Add(env *Env, state function.Aggregate) error {
	value, err := a.arg.Eval(env)
	if err != nil {
		return err
	}
	return state.Add(value)
}

// aggregateResult is an index into [Env.Aggregates].
type aggregateResult int

func (i aggregateResult) Eval(env *Env) ([]byte, error) { return env.Aggregates[i].Result() }

// countsRows reports whether e is count(*), or count(1), which means the same.
func countsRows(e *cql.Call) bool {
	return e.Name == "count" && (e.Star || len(e.Args) == 1 && cql.Brief(e.Args[0]) == "1")
}

// IsMonotonic reports whether e keeps the order of the one column that it reads.
func IsMonotonic(e cql.Expr) bool {
	call, ok := e.(*cql.Call)
	if !ok {
		_, isColumn := e.(*cql.Column)
		return isColumn
	}
	return slices.Contains(monotonicFunctions, call.Name) && len(call.Args) > 0 && IsMonotonic(call.Args[0])
}

var monotonicFunctions = []string{
	"floor", "to_date", "todate", "to_timestamp", "totimestamp", "to_unix_timestamp", "tounixtimestamp",
}

func (c *Compiler) call(e *cql.Call, want *types.Type) (Typed, error) {
	if e.Keyspace != "" && e.Keyspace != "system" {
		return Typed{}, invalid("Unknown function '%s.%s': user-defined functions are not supported", e.Keyspace, e.Name)
	}
	if f, ok := cellFunctions[e.Name]; ok {
		return c.cellFunction(e, f)
	}
	switch {
	case countsRows(e):
		return c.aggregate(function.CountRows, &constant{}, len(c.Aggregates))
	case e.Star:
		return Typed{}, invalid("Only count takes * as its argument, not %s", e.Name)
	case e.Name == "token":
		return c.token(e)
	case !c.selecting && !function.Exists(e.Name):
		return Typed{}, invalid("Unknown function %s called%s", e.Name, function.Suggest(e.Name))
	}
	return c.resolve(e.Args, nil, func(args []function.Arg) (*function.Function, error) {
		return function.Resolve(e.Name, args, want)
	})
}

// resolve compiles a call of the function that choose picks for the arguments.
// Those that are arithmetic are offered the hint as their type.
func (c *Compiler) resolve(written []cql.Expr, hint *types.Type, choose func([]function.Arg) (*function.Function, error)) (Typed, error) {
	aggregatesBefore := len(c.Aggregates)
	described, args := make([]function.Arg, len(written)), make([]Expr, len(written))
	for i, e := range written {
		typed, err := c.argument(e, hint)
		if err != nil {
			return Typed{}, err
		}
		described[i], args[i] = function.Arg{Type: typed.Type, Text: heading{c, e}}, typed.Expr
		if literal, ok := unbracketed(e).(*cql.Constant); ok {
			described[i].Literal = &literal.Literal
		}
	}
	f, err := choose(described)
	if err != nil && len(args) == 1 && args[0] == nil {
		// A function of any collection has no type to give a literal such as [1, 2].
		if guess, _ := c.inferred(written[0], c.alikeConstants); guess.Type != nil {
			described[0].Type, args[0] = guess.Type, guess.Expr
			f, err = choose(described)
		}
	}
	for i := 0; i < len(args) && err == nil; i++ {
		to := Receiver{fmt.Sprintf("arg%d(system.%s)", i, f.Name), f.Args[i]}
		if c.nameHinted(written[i], to.Name); args[i] == nil {
			args[i], err = c.Term(written[i], to)
		}
	}
	switch {
	case err != nil:
		return Typed{}, err
	case f.IsAggregate():
		return c.aggregate(f, args[0], aggregatesBefore)
	}
	return apply(f, args)
}

func (c *Compiler) argument(e cql.Expr, hint *types.Type) (Typed, error) {
	if _, isCall := e.(*cql.Call); isCall {
		hint = nil
	}
	return c.typed(e, hint)
}

func unbracketed(e cql.Expr) cql.Expr {
	if tuple, ok := e.(*cql.Tuple); ok && len(tuple.Elements) == 1 {
		return unbracketed(tuple.Elements[0])
	}
	return e
}

// maxFolded keeps a plan from holding results that are far larger than its text.
const maxFolded = 4 << 10

func apply(f *function.Function, args []Expr) (Typed, error) {
	a := &applied{args: args}
	a.unset = func(int) error {
		return invalid("Invalid unset value for argument in call to function system.%s", f.Name)
	}
	a.apply = func(env *Env, values [][]byte) ([]byte, error) {
		if f.Pure {
			return f.Call(function.Env{MaxBytes: env.MaxBytes}, values)
		}
		return f.Call(function.Env{Now: int64(env.Now()) * 1000, TimeUUIDs: env.TimeUUIDs}, values)
	}
	if !f.Pure {
		return Typed{a, f.Returns}, nil
	}
	folded, err := a.fold(maxFolded)
	return Typed{folded, f.Returns}, err
}

// aggregate adds a call. Before its argument was compiled there were so many.
func (c *Compiler) aggregate(f *function.Function, arg Expr, before int) (Typed, error) {
	switch {
	case !c.selecting:
		return Typed{}, invalid("Aggregation function are not supported in the where clause")
	case len(c.Aggregates) > before:
		return Typed{}, invalid("aggregate functions cannot be used as arguments of aggregate functions")
	}
	c.Aggregates = append(c.Aggregates, Aggregate{f, arg})
	return Typed{aggregateResult(before), f.Returns}, nil
}

func (c *Compiler) token(e *cql.Call) (Typed, error) {
	if c.Table == nil {
		return Typed{}, invalid("token() needs a table, whose partition key gives its arguments their types")
	}
	key := make([]*types.Type, len(c.Table.PartitionKey))
	for i, column := range c.Table.PartitionKey {
		key[i] = column.Type
	}
	return c.resolve(e.Args, nil, func(args []function.Arg) (*function.Function, error) {
		for i := range min(len(key), len(args)) {
			if _, isTuple := e.Args[i].(*cql.Tuple); isTuple && key[i].Kind == types.KindTuple {
				args[i].Literal = nil // (1) is a tuple here, not a constant in brackets
			}
		}
		return function.Token(key, args)
	})
}

func (c *Compiler) cast(e *cql.Cast) (Typed, error) {
	value, err := c.Selector(e.Value)
	if err != nil {
		return Typed{}, err
	}
	to, err := c.resolveType(e.Type)
	if err != nil || to == value.Type {
		if c.idleCasts == nil {
			c.idleCasts = map[*cql.Cast]bool{}
		}
		c.idleCasts[e] = true
		return value, err
	}
	f, err := function.Cast(function.Arg{Type: value.Type, Text: e.Value}, to)
	if err != nil {
		return Typed{}, err
	}
	return apply(f, []Expr{value.Expr})
}

// operation compiles arithmetic on two operands, or the negation of one.
func (c *Compiler) operation(op byte, want *types.Type, operands ...cql.Expr) (Typed, error) {
	return c.resolve(operands, want, func(args []function.Arg) (*function.Function, error) {
		return function.Operator(op, args, want)
	})
}
