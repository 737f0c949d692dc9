package rules

import (
	"bytes"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/cql/where"
)

// condition is a relation of a rule's WHERE clause. None is met by null, so a
// row can stop meeting one as its cells expire, but never start to.
type condition struct {
	column  *schema.Column
	op      cql.Operator
	operand where.Operand
}

func compileConditions(c *expr.Compiler, relations []cql.Relation) ([]condition, error) {
	var conditions []condition
	for _, written := range relations {
		name, isColumn := written.Left.(*cql.Column)
		if !isColumn || written.Op == cql.NotEqual || written.Op == cql.Like {
			return nil, invalid("Unsupported condition in an expiry rule: %s "+
				"(compare a whole column by =, <, <=, >, >=, IN, CONTAINS, CONTAINS KEY or IS NOT NULL)", written)
		}
		column, err := rowColumn(c.Table, name.Name)
		if err != nil {
			return nil, err
		}
		if err := checkComparable(column, written.Op); err != nil {
			return nil, err
		}
		operand, err := where.CompileOperand(c, written, expr.To(column))
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, condition{column, written.Op, operand})
	}
	return conditions, nil
}

func checkComparable(column *schema.Column, op cql.Operator) error {
	switch t := column.Type; {
	case op == cql.IsNotNull, op == cql.Contains, op == cql.ContainsKey:
	case t.IsMultiCell():
		return invalid("Non-frozen column %s (%s) cannot be restricted by a '%s' relation", column.Name, t, op)
	case op != cql.Equal && op != cql.In && t.Contains(types.KindDuration):
		return invalid("Slice restrictions are not supported on durations, which column %s holds", column.Name)
	}
	return nil
}

// bindConditions evaluates the operands, once and for all.
func bindConditions(conditions []condition, env *expr.Env) (bound []schema.Condition, err error) {
	for _, c := range conditions {
		values, err := c.operand.Append(nil, env)
		if err != nil {
			return nil, err
		}
		for i, value := range values {
			if value == nil {
				return nil, invalid("Unsupported null value for column %s", c.column.Name)
			}
			values[i] = bytes.Clone(value)
		}
		bound = append(bound, schema.Condition{Column: c.column.ID, Op: string(c.op), Values: values})
	}
	return bound, nil
}
