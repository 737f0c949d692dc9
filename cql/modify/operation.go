package modify

import (
	"math"
	"slices"

	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/function"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// operation is a change to one column of a row.
type operation struct {
	column *schema.Column

	// value is nil in a DELETE. If it is unset, the operation only checks its key.
	value expr.Expr

	// key or field picks the part of the column that changes.
	key   expr.Expr
	field int

	// arithmetic, if it is not nil, combines the column's value with op's.
	arithmetic *function.Function

	// apply makes the change to the row that the runner's writer has begun. If
	// reads is set, the runner's env has that row as it was.
	apply func(r *Runner, op *operation, value []byte) error
	reads bool
}

// applyAll applies operations to the row begun, and ends it.
func (r *Runner) applyAll(operations []operation) (err error) {
	for i := range operations {
		op, value := &operations[i], []byte(nil)
		if op.value != nil {
			if !r.env.IsUnset(op.value) {
				value, err = op.value.Eval(r.env)
			} else if op.key == nil {
				continue
			}
			if err != nil {
				return err
			}
		}
		if err := op.apply(r, op, value); err != nil {
			return err
		}
	}
	return r.writer.End()
}

func set(r *Runner, op *operation, value []byte) error { return r.writer.Set(op.column, value) }
func add(r *Runner, op *operation, value []byte) error { return r.writer.Add(op.column, value) }

// compute leaves a null column as it is.
func compute(r *Runner, op *operation, value []byte) error {
	if value == nil {
		return invalid("Invalid null value to add to column %s", op.column.Name)
	}
	current, err := r.cursor.Row.Value(op.column)
	if current == nil {
		return err
	}
	result, err := op.arithmetic.Call(function.Env{}, [][]byte{current, value})
	if err != nil {
		return err
	}
	return r.writer.Set(op.column, result)
}

func deleteColumn(r *Runner, op *operation, _ []byte) error {
	r.writer.Delete(op.column)
	return nil
}

func prepend(r *Runner, op *operation, value []byte) error {
	elements, err := op.column.Type.Unpack(value)
	r.writer.Prepend(op.column, elements)
	return err
}

func removeKeys(r *Runner, op *operation, value []byte) error {
	keys, err := types.SetOf(op.column.Type.Elems[0]).Unpack(value)
	for _, key := range keys {
		r.writer.SetKey(op.column, key, nil)
	}
	return err
}

func removeValues(r *Runner, op *operation, value []byte) error {
	unwanted, err := op.column.Type.Unpack(value)
	compare := op.column.Type.Elems[0].Compare
	slices.SortFunc(unwanted, compare)
	for _, element := range r.cursor.Row.Elements(op.column) {
		if _, found := slices.BinarySearchFunc(unwanted, element.Value, compare); found {
			r.writer.SetPath(op.column, element.Path, nil)
		}
	}
	return err
}

func setField(r *Runner, op *operation, value []byte) error {
	r.writer.SetField(op.column, op.field, value)
	return nil
}

// evalKey returns the key or index of the element that op changes.
func (op *operation) evalKey(env *expr.Env, what string) ([]byte, error) {
	if env.IsUnset(op.key) {
		return nil, invalid("Invalid unset %s", what)
	}
	key, err := op.key.Eval(env)
	if key == nil && err == nil {
		err = invalid("Invalid null %s", what)
	}
	return key, err
}

func setKey(r *Runner, op *operation, value []byte) error {
	what := "map key"
	if op.column.Type.Kind == types.KindSet {
		what = "set element"
	}
	key, err := op.evalKey(r.env, what)
	if err == nil && !r.env.IsUnset(op.value) {
		r.writer.SetKey(op.column, key, value)
	}
	return err
}

func setIndex(r *Runner, op *operation, value []byte) error {
	if op.value == nil && r.env.IsUnset(op.key) {
		return nil
	}
	key, err := op.evalKey(r.env, "value for list index")
	switch elements, index := r.cursor.Row.Elements(op.column), types.Int64(key); {
	case err != nil:
		return err
	case len(elements) == 0 && op.value == nil:
		return invalid("Attempted to delete an element from a list which is null")
	case len(elements) == 0:
		return invalid("Attempted to set an element on a list which is null")
	case index < 0 || index >= int64(len(elements)):
		return invalid("List index %d out of bound, list has size %d", index, len(elements))
	case !r.env.IsUnset(op.value):
		r.writer.SetPath(op.column, elements[index].Path, value)
	}
	return nil
}

func increment(r *Runner, op *operation, value []byte) error {
	if value == nil {
		return errNullIncrement
	}
	r.count(op.column, types.Int64(value))
	return nil
}

func decrement(r *Runner, op *operation, value []byte) error {
	if value == nil {
		return errNullIncrement
	}
	amount := types.Int64(value)
	if amount == math.MinInt64 {
		return invalid("The negation of %d overflows supported counter precision (signed 8 bytes integer)", amount)
	}
	r.count(op.column, -amount)
	return nil
}

var errNullIncrement = invalid("Invalid null value for counter increment/decrement")
