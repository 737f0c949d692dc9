package where

import (
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Operand is the right side of a relation, in WHERE or in IF.
type Operand struct {
	name  string
	terms []expr.Expr

	// list is the type of the one term of `IN ?`, which holds all the values.
	list *types.Type
}

// CompileOperand compiles what a relation compares its left side with.
func CompileOperand(c *expr.Compiler, written cql.Relation, left expr.Receiver) (Operand, error) {
	to := left
	switch written.Op {
	case cql.Contains:
		if !left.Type.IsCollection() {
			return Operand{}, invalid("Cannot use CONTAINS on non-collection column %s", left.Name)
		}
		to = left.Value()
	case cql.ContainsKey:
		if left.Type.Kind != types.KindMap {
			return Operand{}, invalid("Cannot use CONTAINS KEY on non-map column %s", left.Name)
		}
		to = left.Key()
	}
	return compileOperand(c, written, to, func(e cql.Expr) (expr.Expr, error) { return c.Term(e, to) })
}

func compileOperand(c *expr.Compiler, written cql.Relation, to expr.Receiver, compile func(cql.Expr) (expr.Expr, error)) (Operand, error) {
	o, terms := Operand{name: to.Name}, written.List
	if written.Right != nil {
		terms = []cql.Expr{written.Right}
	}
	if written.Right != nil && written.Op == cql.In {
		o.list = types.ListOf(to.Type.Freeze())
		name := "in(" + to.Name + ")"
		if strings.HasPrefix(to.Name, "(") {
			name = "in" + to.Name
		}
		compile = func(e cql.Expr) (expr.Expr, error) { return c.Term(e, expr.Receiver{Name: name, Type: o.list}) }
	}
	for _, e := range terms {
		term, err := compile(e)
		if err != nil {
			return o, err
		}
		o.terms = append(o.terms, term)
	}
	return o, nil
}

// Narrow notes the one element of its left side that a relation needs, if it
// searches the keys of a map or the members of a set.
func (o *Operand) Narrow(c *expr.Compiler, left expr.Typed, op cql.Operator) {
	if op == cql.ContainsKey || op == cql.Contains && left.Type.Kind == types.KindSet {
		c.Narrow(left, o.terms[0])
	}
}

// IsUnset reports whether any of the operand's terms is an unset marker.
func (o *Operand) IsUnset(env *expr.Env) bool { return slices.ContainsFunc(o.terms, env.IsUnset) }

// Append appends the operand's value, or all those of an IN.
func (o *Operand) Append(dst [][]byte, env *expr.Env) ([][]byte, error) {
	if o.list != nil {
		return o.appendList(dst, env)
	}
	for _, term := range o.terms {
		value, err := term.Eval(env)
		if err != nil {
			return nil, err
		}
		dst = append(dst, value)
	}
	return dst, nil
}

func (o *Operand) appendList(dst [][]byte, env *expr.Env) ([][]byte, error) {
	if env.IsUnset(o.terms[0]) {
		return nil, invalid("Invalid unset value for column %s", o.name)
	}
	list, err := o.terms[0].Eval(env)
	if err != nil {
		return nil, err
	}
	if list == nil {
		return nil, invalid("Invalid null value for column %s", o.name)
	}
	values, err := o.list.Unpack(list)
	return append(dst, values...), err
}

// Holds reports whether a value of type t stands in a relation to an operand's
// values. Null equals null, and is neither less nor greater than anything.
func Holds(t *types.Type, value []byte, op cql.Operator, operands [][]byte) (bool, error) {
	if op == cql.Contains || op == cql.ContainsKey {
		return contains(t, value, op, operands[0])
	}
	return slices.ContainsFunc(operands, func(operand []byte) bool {
		switch {
		case value != nil && operand != nil:
			return op.Accepts(t.Compare(value, operand))
		case value == nil && operand == nil:
			return op == cql.Equal || op == cql.In
		}
		return op == cql.NotEqual
	}), nil
}

func contains(t *types.Type, collection []byte, op cql.Operator, wanted []byte) (bool, error) {
	return anyPart(t, collection, op, func(t *types.Type, part []byte) bool { return t.Compare(part, wanted) == 0 })
}

// anyPart tests the parts of a collection that CONTAINS or CONTAINS KEY searches.
func anyPart(t *types.Type, collection []byte, op cql.Operator, test func(*types.Type, []byte) bool) (bool, error) {
	parts, err := t.Unpack(collection)
	first := len(t.Elems) - 1
	if op == cql.ContainsKey {
		first = 0
	}
	for i := first; i < len(parts); i += len(t.Elems) {
		if test(t.Elems[first], parts[i]) {
			return true, nil
		}
	}
	return false, err
}
