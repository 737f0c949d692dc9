package modify

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// jsonRow makes INSERT JSON an INSERT of every column, each from a variable.
type jsonRow struct {
	table        *schema.Table
	text         expr.Expr
	variables    []expr.Variable // by column index
	defaultUnset bool
}

func compileJSON(c *expr.Compiler, insert *cql.Insert) (*jsonRow, map[*schema.Column]expr.Expr, error) {
	text, err := c.Term(insert.JSON, expr.Receiver{Name: "[json]", Type: types.Text})
	row := &jsonRow{table: c.Table, text: text, defaultUnset: insert.DefaultUnset}
	values := make(map[*schema.Column]expr.Expr)
	for _, column := range c.Table.Columns {
		variable := c.NewVariable(expr.To(column))
		row.variables, values[column] = append(row.variables, variable), variable.Expr()
	}
	return row, values, err
}

func (row *jsonRow) bind(env *expr.Env) error {
	text, err := row.text.Eval(env)
	if err := cmp.Or(err, types.CheckJSONSize(text)); err != nil {
		return err
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(text, &members); err != nil && text != nil {
		return invalid("Could not decode JSON string as a map: %v", err)
	}
	if members == nil {
		return invalid("Got null for INSERT JSON values")
	}
	for _, variable := range row.variables {
		variable.Set(env, session.Value{Unset: row.defaultUnset})
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		name := types.NameFromJSON(key)
		column := row.table.FindColumn(name)
		if column == nil {
			return invalid("JSON values map contains unrecognized column: %s%s", name, row.table.SuggestColumn(name))
		}
		value, err := column.Type.FromJSON(members[key])
		if err != nil {
			return invalid("Error decoding JSON value for %s: %v", name, err)
		}
		row.variables[column.Index].Set(env, session.Value{Bytes: value})
	}
	return nil
}
