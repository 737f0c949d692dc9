package expiry

import (
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/ruled"
)

// part is an index into the type arguments of a collection, or whole.
type part int

const whole part = -1

func (p part) of(t *types.Type) *types.Type {
	if p == whole {
		return t
	}
	return t.Elems[p]
}

// probe returns the probe that folds the values of one part of a column.
func probe[T any](table *schema.Table, column *schema.Column, p part, none T, fold func(T, []byte) T) ruled.Probe[T] {
	t := column.Type
	isPath := t.IsMultiCell() && p == 0 && t.Kind != types.KindList
	read := func(key cell.Key, entry *cell.Row, c *cell.Cell) (result T, err error) {
		value := c.Value
		if column.IsKey() {
			value, err = rows.KeyValue(table, column, key, entry)
		} else if isPath {
			value, err = rows.ElementKey(column, key, entry)
		}
		if err != nil {
			return none, err
		}
		if p == whole || t.IsMultiCell() {
			return fold(none, value), nil
		}
		parts, err := t.Unpack(value)
		result = none
		for i := int(p); i < len(parts); i += len(t.Elems) {
			result = fold(result, parts[i])
		}
		return result, err
	}
	return ruled.Probe[T]{Column: column.ID, InKey: column.IsKey(), Read: read}
}

func instantProbe(table *schema.Table, column *schema.Column) ruled.Probe[cell.Instant] {
	p, _ := instantPart(column.Type)
	t := p.of(column.Type)
	return probe(table, column, p, cell.Never, func(earliest cell.Instant, value []byte) cell.Instant {
		if len(value) == 0 {
			return earliest
		}
		return min(earliest, cell.InstantOf(t.Instant(value)))
	})
}

func conditionProbe(table *schema.Table, c schema.Condition) ruled.Probe[bool] {
	column, op := table.ColumnByID(c.Column), cql.Operator(c.Op)
	p := comparedPart(column.Type, op)
	t := p.of(column.Type)
	return probe(table, column, p, false, func(met bool, value []byte) bool {
		return met || op == cql.IsNotNull ||
			slices.ContainsFunc(c.Values, func(operand []byte) bool { return op.Accepts(t.Compare(value, operand)) })
	})
}
