package modify

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/function"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// columnName returns the name of the column that a target is, or is part of.
func columnName(target cql.Expr) string {
	switch e := target.(type) {
	case *cql.Element:
		target = e.Of
	case *cql.Field:
		target = e.Of
	}
	return target.(*cql.Column).Name
}

// checkCompatible refuses to both replace a column and change it some other way.
func checkCompatible(assignments []cql.Assignment) error {
	replaced := make(map[string]bool)
	for _, a := range assignments {
		name := columnName(a.Target)
		_, whole := a.Target.(*cql.Column)
		replaces := whole && a.Op == cql.Assign
		if earlier, seen := replaced[name]; seen && (earlier || replaces) {
			return cqlerr.Syntax.Errorf("Multiple incompatible setting of column %s", name)
		}
		replaced[name] = replaces
	}
	return nil
}

func compileAssignment(c *expr.Compiler, a cql.Assignment, conditional bool) (op operation, err error) {
	if op.column, err = c.Table.Column(columnName(a.Target)); err != nil {
		return op, err
	}
	if op.column.IsKey() {
		return op, invalid("PRIMARY KEY part %s found in SET part", op.column.Name)
	}
	var to expr.Receiver
	switch target := a.Target.(type) {
	case *cql.Element:
		to, err = op.assignElement(c, target, a)
	case *cql.Field:
		to, err = op.assignField(target, a)
	default:
		to, err = op.assignColumn(a, conditional)
	}
	if err != nil {
		return op, err
	}
	op.value, err = c.Term(a.Value, to)
	switch {
	case err == nil || op.column.Type.Kind != types.KindMap:
	case a.Op == cql.Add:
		err = invalid("Value for a map addition has to be a map, but was: '%s' (%v)", a.Value, err)
	case a.Op == cql.Subtract:
		err = invalid("Value for a map substraction has to be a set, but was: '%s' (%v)", a.Value, err) //nolint:misspell // Cassandra's words
	}
	return op, err
}

// refuse words an assignment that does not suit its column.
func refuse(a cql.Assignment, kind string, column *schema.Column) error {
	format := [...]string{
		cql.Assign:   "%[1]s = %[2]s",
		cql.Add:      "%[1]s = %[1]s + %[2]s",
		cql.Subtract: "%[1]s = %[1]s - %[2]s",
		cql.Prepend:  "%[1]s = %[2]s - %[1]s", // sic: applications match on Cassandra's words
	}[a.Op]
	return invalid("Invalid operation ("+format+") for %[3]s column %[4]s", a.Target, a.Value, kind, column.Name)
}

// Each assign method chooses what op does, and returns its value's receiver.

func (op *operation) assignColumn(a cql.Assignment, conditional bool) (expr.Receiver, error) {
	to, t := expr.To(op.column), op.column.Type
	switch {
	case a.Op == cql.Assign && t == types.Counter:
		return to, invalid("Cannot set the value of counter column %s (counters can only be incremented/decremented, not set)", to.Name)
	case a.Op == cql.Assign:
		op.apply = set
	case a.Op == cql.Prepend && t.Kind != types.KindList:
		return to, refuse(a, "non list", op.column)
	case t == types.Counter && a.Op == cql.Add:
		op.apply, op.reads = increment, true
	case t == types.Counter:
		op.apply, op.reads = decrement, true
	case a.Op == cql.Add && (t.Kind == types.KindTuple || t.Kind == types.KindUDT):
		return to, refuse(a, "tuple", op.column)
	case conditional && a.Op == cql.Add && (function.IsNumber(t) || t == types.Text || t == types.ASCII):
		return to, op.chooseAddition()
	case conditional && a.Op == cql.Add && !t.IsCollection():
		return to, invalid("Invalid operation (%[1]s = %[1]s + %[2]s) for non-numeric and non-text type %[3]s", a.Target, a.Value, to.Name)
	case !t.IsCollection():
		return to, refuse(a, "non counter", op.column)
	case !t.IsMultiCell() && a.Op == cql.Prepend:
		return to, refuse(a, "frozen list", op.column)
	case !t.IsMultiCell():
		return to, refuse(a, "frozen collection", op.column)
	case a.Op == cql.Add:
		op.apply = add
	case a.Op == cql.Prepend:
		op.apply = prepend
	case t.Kind == types.KindList:
		op.apply, op.reads = removeValues, true
	default:
		op.apply, to.Type = removeKeys, types.SetOf(t.Elems[0])
	}
	return to, nil
}

// chooseAddition makes op add to a value, which only a conditional write may do.
func (op *operation) chooseAddition() (err error) {
	operand := function.Arg{Type: op.column.Type}
	op.apply, op.reads = compute, true
	op.arithmetic, err = function.Operator('+', []function.Arg{operand, operand}, op.column.Type)
	return err
}

func (op *operation) assignElement(c *expr.Compiler, target *cql.Element, a cql.Assignment) (to expr.Receiver, err error) {
	switch t := op.column.Type; {
	case !t.IsCollection():
		return to, refuse(a, "non collection", op.column)
	case !t.IsMultiCell():
		return to, refuse(a, "frozen collection", op.column)
	case t.Kind == types.KindSet:
		return to, refuse(a, "set", op.column)
	}
	return expr.To(op.column).Value(), op.chooseElement(c, target)
}

func (op *operation) chooseElement(c *expr.Compiler, target *cql.Element) (err error) {
	if op.apply = setKey; op.column.Type.Kind == types.KindList {
		op.apply, op.reads = setIndex, true
	}
	op.key, err = c.Term(target.Key, expr.To(op.column).Key())
	return err
}

func (op *operation) assignField(target *cql.Field, a cql.Assignment) (to expr.Receiver, err error) {
	switch t := op.column.Type; {
	case t.Kind != types.KindUDT:
		return to, refuse(a, "non-UDT", op.column)
	case !t.IsMultiCell():
		return to, refuse(a, "frozen UDT", op.column)
	}
	err = op.chooseField(target)
	return expr.Receiver{Name: op.column.Name + "." + target.Name, Type: op.column.Type.Elems[op.field]}, err
}

func (op *operation) chooseField(target *cql.Field) error {
	t := op.column.Type
	field := slices.Index(t.FieldNames, target.Name)
	if field < 0 {
		return invalid("UDT column %s does not have a field named %s%s",
			op.column.Name, target.Name, cqlerr.Suggest(target.Name, t.FieldNames))
	}
	op.apply, op.field = setField, field
	return nil
}

// compileDeletion compiles a target of DELETE. To delete a part of a column is
// to set it to null.
func compileDeletion(c *expr.Compiler, target cql.Expr) (op operation, err error) {
	if op.column, err = c.Table.Column(columnName(target)); err != nil {
		return op, err
	}
	name, t := op.column.Name, op.column.Type
	if op.column.IsKey() {
		return op, invalid("Invalid identifier %s for deletion (should not be a PRIMARY KEY part)", name)
	}
	switch target := target.(type) {
	case *cql.Element:
		if !t.IsCollection() {
			return op, invalid("Invalid deletion operation for non collection column %s", name)
		} else if !t.IsMultiCell() {
			return op, invalid("Invalid deletion operation for frozen collection column %s", name)
		}
		return op, op.chooseElement(c, target)
	case *cql.Field:
		if t.Kind != types.KindUDT {
			return op, invalid("Invalid field deletion operation for non-UDT column %s", name)
		} else if !t.IsMultiCell() {
			return op, invalid("Frozen UDT column %s does not support field deletions", name)
		}
		return op, op.chooseField(target)
	}
	op.apply = deleteColumn
	return op, nil
}
