package modify

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/cql/where"
)

// conditions is an IF clause.
type conditions struct {
	ifExists, ifNotExists bool
	comparisons           []comparison
	needs                 expr.Needs // of the comparisons
}

type comparison struct {
	column  *schema.Column
	left    expr.Typed
	op      cql.Operator
	operand where.Operand
}

func (cs *conditions) conditional() bool { return cs.testsExistence() || cs.comparisons != nil }

func (cs *conditions) testsExistence() bool { return cs.ifExists || cs.ifNotExists }

func (cs *conditions) tests(kind schema.ColumnKind) bool {
	return slices.ContainsFunc(cs.comparisons, func(c comparison) bool { return c.column.Kind == kind })
}

func (cs *conditions) testsOnlyStatic() bool {
	return cs.tests(schema.Static) && !cs.tests(schema.Regular)
}

var errStampedCondition = invalid("Cannot provide custom timestamp for conditional updates")

func compileConditions(c *expr.Compiler, u using, ifExists bool, relations []cql.Relation) (conditions, error) {
	cs := conditions{ifExists: ifExists}
	if len(relations) > 0 && u.timestamp != nil {
		return cs, errStampedCondition
	}
	for _, written := range relations {
		compiled, err := compileComparison(c, written)
		if err != nil {
			return cs, err
		}
		cs.comparisons = append(cs.comparisons, compiled)
	}
	cs.needs = c.TakeNeeds()
	return cs, nil
}

func compileComparison(c *expr.Compiler, written cql.Relation) (cmp comparison, err error) {
	cmp.op = written.Op
	if cmp.column, err = c.Table.Column(columnName(written.Left)); err != nil {
		return cmp, err
	}
	switch {
	case cmp.column.IsKey():
		return cmp, invalid("PRIMARY KEY column '%s' cannot have IF conditions", cmp.column.Name)
	case cmp.column.Type == types.Counter:
		return cmp, invalid("Conditions on counters are not supported")
	}
	name, err := cmp.compileLeft(c, written.Left)
	if err != nil {
		return cmp, err
	}
	if cmp.orders() && cmp.left.Type.Contains(types.KindDuration) {
		if t := cmp.left.Type; !t.IsScalar() {
			return cmp, invalid("Slice conditions are not supported on %s", t.DurationHolders())
		}
		return cmp, invalid("Slice conditions ( %s ) are not supported on durations", cmp.op)
	}
	cmp.operand, err = where.CompileOperand(c, written, expr.Receiver{Name: name, Type: cmp.left.Type})
	if err == nil {
		cmp.operand.Narrow(c, cmp.left, cmp.op)
	}
	return cmp, err
}

// compileLeft returns the name that a bind marker compared with it takes.
func (cmp *comparison) compileLeft(c *expr.Compiler, left cql.Expr) (name string, err error) {
	name, t := cmp.column.Name, cmp.column.Type
	switch e := left.(type) {
	case *cql.Element:
		if !t.IsCollection() {
			return "", invalid("Invalid element access syntax for non-collection column %s", name)
		} else if t.Kind == types.KindSet {
			return "", invalid("Invalid element access syntax for set column %s", name)
		}
		cmp.left, err = c.Element(c.Column(cmp.column), e, func(what string) error {
			return invalid("Invalid %s value for %s element access", what, collectionName(t))
		})
		return expr.To(cmp.column).Value().Name, err
	case *cql.Field:
		if t.Kind == types.KindUDT && !slices.Contains(t.FieldNames, e.Name) {
			return "", invalid("Unknown field %s for column %s%s", e.Name, name, cqlerr.Suggest(e.Name, t.FieldNames))
		}
	}
	cmp.left, err = c.Selector(left)
	return c.Heading(left), err
}

func collectionName(t *types.Type) string {
	switch t.Kind {
	case types.KindList:
		return "list"
	case types.KindSet:
		return "set"
	}
	return "map"
}

func (cmp *comparison) orders() bool {
	return slices.Contains([]cql.Operator{cql.Less, cql.LessOrEqual, cql.Greater, cql.GreaterOrEqual}, cmp.op)
}

// holds tests env's row.
func (cmp *comparison) holds(env *expr.Env) (bool, error) {
	if cmp.operand.IsUnset(env) {
		return false, invalid("Invalid 'unset' value in condition")
	}
	operands, err := cmp.operand.Append(nil, env)
	if err != nil {
		return false, err
	}
	t, searches := cmp.left.Type, cmp.op == cql.Contains || cmp.op == cql.ContainsKey
	for i, operand := range operands {
		if operand == nil && (searches || cmp.orders()) {
			return false, invalid(`Invalid comparison with null for operator "%s"`, cmp.op)
		}
		switch {
		case !t.IsMultiCell() || !t.IsCollection() || searches || !hasNoCells(t, operand):
		case !cmp.orders():
			operands[i] = nil
		default:
			return false, invalid(`Invalid comparison with an empty %s for operator "%s"`, collectionName(t), cmp.op)
		}
	}
	value, err := cmp.left.Eval(env)
	if err != nil {
		return false, err
	}
	return where.Holds(t, value, cmp.op, operands)
}

// hasNoCells reports whether a valid value, if it were stored, would read as null.
func hasNoCells(t *types.Type, value []byte) bool {
	parts, _ := t.Unpack(value)
	return !slices.ContainsFunc(parts, func(part []byte) bool { return part != nil })
}

// hold tests env's row, given whether the row that the statement is about exists.
func (cs *conditions) hold(env *expr.Env, exists bool) (bool, error) {
	all := !cs.testsExistence() || exists == cs.ifExists
	for i := range cs.comparisons {
		holds, err := cs.comparisons[i].holds(env)
		if err != nil {
			return false, err
		}
		all = all && holds
	}
	return all, nil
}
