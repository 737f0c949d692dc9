package query

import (
	"strings"

	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// jsonRow is the one column of SELECT JSON: an object of all that is selected.
type jsonRow []jsonMember

type jsonMember struct {
	key []byte // quoted, and followed by its colon
	expr.Typed
}

func newJSONRow(columns []session.Column, selectors []expr.Expr) jsonRow {
	row := make(jsonRow, len(columns))
	for i, column := range columns {
		name := column.Name
		if name != strings.ToLower(name) {
			name = `"` + name + `"` // as INSERT JSON needs it, to keep its case
		}
		key := append(types.AppendJSONString(nil, name), ": "...)
		row[i] = jsonMember{key, expr.Typed{Expr: selectors[i], Type: column.Type}}
	}
	return row
}

func (row jsonRow) Eval(env *expr.Env) ([]byte, error) {
	object := []byte{'{'}
	for i, member := range row {
		value, err := member.Eval(env)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			object = append(object, ", "...)
		}
		if object = member.Type.AppendJSONWithin(append(object, member.key...), value, env.MaxBytes); len(object) > env.MaxBytes {
			return nil, env.TooLarge()
		}
	}
	return append(object, '}'), nil
}
