// Package expiry gives a table's expiry rules their meaning in terms of its
// columns: which instant a value holds, whether it meets a condition, and how a
// rule is written in CQL.
//
// Storage gets the result as a [ruled.Set] and a [cell.Policy], and does the
// rest. Package rules runs the statements that change rules.
package expiry

import (
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/ruled"
)

// Configure adds a table's rules to its policy, and returns them as storage reads
// them: nil if the table has never had any.
func Configure(table *schema.Table, policy *cell.Policy) *ruled.Set {
	if policy.Rules, policy.Forgotten = table.Expiry.History, table.Expiry.Forgotten; policy.Rules == nil {
		return nil
	}
	set := new(ruled.Set)
	for _, rule := range table.Expiry.Rules {
		if !rule.Dropped {
			set.Rules = append(set.Rules, compile(table, rule))
		}
		if rule.Pending {
			set.Pending = append(set.Pending, compile(table, rule))
		}
	}
	if set.HasPending() {
		// The part of a row that is marked first may be ended as the rule is
		// created, and must stay for as long as the rest is judged by it.
		policy.Keep(set.Pending[0].Created - 1)
	}
	return set
}

func compile(table *schema.Table, rule schema.Rule) ruled.Rule {
	compiled := ruled.Rule{ID: rule.ID, Instant: instantProbe(table, table.ColumnByID(rule.Column))}
	if rule.Pending {
		compiled.Created = table.Expiry.Created(rule.ID)
	}
	for _, condition := range rule.Where {
		compiled.Conditions = append(compiled.Conditions, conditionProbe(table, condition))
	}
	return compiled
}

var instantKinds = []types.Kind{types.KindTimestamp, types.KindDate, types.KindTimeUUID}

// HoldsInstants reports whether a rule can run from a column of this type.
func HoldsInstants(t *types.Type) bool {
	_, found := instantPart(t)
	return found
}

// instantPart prefers a map's values to its keys.
func instantPart(t *types.Type) (p part, found bool) {
	candidates := []part{whole}
	if t.IsCollection() {
		candidates = []part{part(len(t.Elems) - 1), 0}
	}
	for _, p := range candidates {
		if slices.Contains(instantKinds, p.of(t).Kind) {
			return p, true
		}
	}
	return whole, false
}

// OperandType returns the type of the values that op compares a column's with.
func OperandType(t *types.Type, op cql.Operator) *types.Type { return comparedPart(t, op).of(t) }

func comparedPart(t *types.Type, op cql.Operator) part {
	switch op {
	case cql.Contains:
		return part(len(t.Elems) - 1)
	case cql.ContainsKey:
		return 0
	}
	return whole
}

// CQL returns the statements that recreate a rule.
func CQL(table *schema.Table, rule *schema.Rule) string {
	text := "CREATE EXPIRY " + types.QuoteName(rule.Name) + " ON " + table.String() + " " + Definition(table, rule) + ";"
	if rule.Paused {
		text += "\nPAUSE EXPIRY " + cql.Name{Keyspace: table.Keyspace, Name: rule.Name}.String() + ";"
	}
	return text
}

// Definition returns what follows the table's name in CREATE EXPIRY.
func Definition(table *schema.Table, rule *schema.Rule) string {
	text := "(" + types.QuoteName(table.ColumnByID(rule.Column).Name) + ") AFTER " + types.PeriodSpan(rule.After).String()
	joint := " WHERE "
	for _, condition := range rule.Where {
		text, joint = text+joint+conditionCQL(table, condition), " AND "
	}
	return text
}

func conditionCQL(table *schema.Table, c schema.Condition) string {
	column, op := table.ColumnByID(c.Column), cql.Operator(c.Op)
	values := make([]string, len(c.Values))
	for i, value := range c.Values {
		values[i] = OperandType(column.Type, op).CQL(value)
	}
	text := types.QuoteName(column.Name) + " " + c.Op
	switch op {
	case cql.IsNotNull:
		return text
	case cql.In:
		return text + " (" + strings.Join(values, ", ") + ")"
	}
	return text + " " + values[0]
}
