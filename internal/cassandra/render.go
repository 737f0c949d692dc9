package cassandra

import (
	"fmt"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/types"
)

// writeCQL returns the text of a write whose USING clauses are standard.
func writeCQL(statement cql.Statement) string {
	switch s := statement.(type) {
	case *cql.Insert:
		return "INSERT INTO " + s.Table.String() + insertedCQL(s) + when(s.IfNotExists, " IF NOT EXISTS") + usingCQL(s.Using)
	case *cql.Update:
		return "UPDATE " + s.Table.String() + usingCQL(s.Using) + " SET " + join(s.Assignments, assignmentCQL, ", ") +
			restrictionsCQL(s.Where, s.IfExists, s.If)
	case *cql.Delete:
		return "DELETE " + join(s.Targets, cql.Expr.String, ", ") + " FROM " + s.Table.String() + usingCQL(s.Using) +
			restrictionsCQL(s.Where, s.IfExists, s.If)
	case *cql.Batch:
		return "BEGIN" + when(s.Kind == cql.UnloggedBatch, " UNLOGGED") + when(s.Kind == cql.CounterBatch, " COUNTER") + " BATCH" +
			usingCQL(s.Using) + " " + join(s.Statements, writeCQL, "; ") + " APPLY BATCH"
	}
	panic(fmt.Sprintf("a write of type %T", statement))
}

func insertedCQL(s *cql.Insert) string {
	if s.JSON != nil {
		return " JSON " + s.JSON.String() + when(s.DefaultUnset, " DEFAULT UNSET")
	}
	return " (" + join(s.Columns, types.QuoteName, ", ") + ") VALUES (" + join(s.Values, cql.Expr.String, ", ") + ")"
}

func usingCQL(using cql.Using) string {
	var parts []string
	if using.Timestamp != nil {
		parts = append(parts, "TIMESTAMP "+using.Timestamp.String())
	}
	if using.TTL != nil {
		parts = append(parts, "TTL "+using.TTL.String())
	}
	return when(parts != nil, " USING "+strings.Join(parts, " AND "))
}

var assignmentForms = map[cql.AssignOp]string{
	cql.Assign: "%s = %s", cql.Add: "%s += %s", cql.Subtract: "%s -= %s", cql.Prepend: "%[1]s = %[2]s + %[1]s",
}

func assignmentCQL(a cql.Assignment) string {
	return fmt.Sprintf(assignmentForms[a.Op], a.Target, a.Value)
}

func restrictionsCQL(where []cql.Relation, ifExists bool, conditions []cql.Relation) string {
	return " WHERE " + relationsCQL(where) + when(ifExists, " IF EXISTS") + when(len(conditions) > 0, " IF "+relationsCQL(conditions))
}

func relationsCQL(relations []cql.Relation) string {
	return join(relations, cql.Relation.String, " AND ")
}

func join[T any](items []T, text func(T) string, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
