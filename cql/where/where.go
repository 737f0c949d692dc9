// Package where turns a WHERE clause into the keys that it selects.
//
// A [Clause] is checked against Cassandra's rules once, and is immutable. It
// splits the relations into those that name partitions, those that name rows
// within a partition, and filters, which are tested on each row read. With the
// values of one execution it becomes a [Selection].
package where

import (
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// Clause is a checked WHERE clause.
type Clause struct {
	table *schema.Table
	all   []*relation

	// partition has an = or IN for each partition key column, or is nil.
	partition []*relation
	tokens    []*relation

	// prefix has the = and IN on leading clustering columns, and bounds the
	// inequalities on the next. Unless partitions are named, they are filters too.
	prefix, bounds []*relation
	prefixColumns  int

	filters []*relation

	// lacksFiltering says that w filters on a clustering prefix, and may not.
	lacksFiltering bool
}

var errNeedsFiltering = invalid("Cannot execute this query as it might involve data filtering and thus may have " +
	"unpredictable performance. If you want to execute this query despite the performance unpredictability, " +
	"use ALLOW FILTERING")

// ForSelect checks the WHERE clause of a SELECT on the compiler's table. The
// caller ends its own checks with [Clause.CheckFiltering].
func ForSelect(c *expr.Compiler, relations []cql.Relation, allowFiltering bool) (*Clause, error) {
	w, err := compile(c, relations, allowFiltering, true)
	switch {
	case err != nil:
		return nil, err
	case w.UsesIndexes() && w.NamesPartitions() && w.HasIn(schema.PartitionKey):
		return nil, invalid("Select on indexed columns and with IN clause for the PRIMARY KEY are not supported")
	case allowFiltering || w.indexesSuffice():
		return w, nil
	case !w.NamesPartitions() && w.Restricts(schema.PartitionKey),
		slices.ContainsFunc(w.filters, func(r *relation) bool { return r.isIndexed() && r.on(schema.Clustering) }):
		return nil, errNeedsFiltering
	}
	if err := w.checkClusteringPrefix(); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(w.filters, func(r *relation) bool { return !r.on(schema.Clustering) }) {
		return nil, errNeedsFiltering
	}
	w.lacksFiltering = true
	return w, nil
}

// CheckFiltering refuses a clause that names rows but not their partitions,
// without ALLOW FILTERING. Cassandra names any other mistake first.
func (w *Clause) CheckFiltering() error {
	if w.lacksFiltering {
		return errNeedsFiltering
	}
	return nil
}

// Write says what a statement that writes asks of its WHERE clause.
type Write struct {
	Verb       string // the statement's first word
	Slices     bool   // it can name ranges of rows, as DELETE always can
	OnlyStatic bool   // it touches static columns alone
}

// ForWrite checks the WHERE clause of an UPDATE or a DELETE.
func ForWrite(c *expr.Compiler, relations []cql.Relation, write Write) (*Clause, error) {
	w, err := compile(c, relations, false, false)
	if err != nil {
		return nil, err
	}
	return w, w.checkWrite(write)
}

// ForInsert returns the clause that gives key columns these values.
func ForInsert(table *schema.Table, key map[*schema.Column]expr.Expr, onlyStatic bool) (*Clause, error) {
	w := &Clause{table: table}
	for _, column := range table.PrimaryKey() {
		if value, ok := key[column]; ok {
			operand := Operand{terms: []expr.Expr{value}, name: column.Name}
			w.all = append(w.all, &relation{columns: []*schema.Column{column}, op: cql.Equal, operand: operand})
		}
	}
	w.divide()
	return w, w.checkWrite(Write{Verb: "INSERT", OnlyStatic: onlyStatic})
}

// maxRelations bounds a clause, whose relations are checked in pairs.
const maxRelations = 1000

func compile(c *expr.Compiler, relations []cql.Relation, allowFiltering, withIndexes bool) (*Clause, error) {
	if len(relations) > maxRelations {
		return nil, invalid("The WHERE clause has more than the limit of %d relations", maxRelations)
	}
	w := &Clause{table: c.Table}
	for _, written := range relations {
		r, err := compileRelation(c, written)
		if err != nil {
			return nil, err
		}
		if withIndexes {
			r.findIndex(w.table)
		}
		r.noteNeeds(c)
		for _, earlier := range w.all {
			if err := checkTogether(earlier, r, allowFiltering); err != nil {
				return nil, err
			}
		}
		w.all = append(w.all, r)
	}
	w.divide()
	return w, nil
}

// divide sorts the relations by how they are applied.
func (w *Clause) divide() {
	partition, covered := w.leading(w.table.PartitionKey)
	w.prefix, w.prefixColumns = w.leading(w.table.Clustering)
	for _, r := range w.all {
		if r.token {
			w.tokens = append(w.tokens, r)
		} else if first := r.columns[0]; r.isSlice() && first.Kind == schema.Clustering && first.Position == w.prefixColumns {
			w.bounds = append(w.bounds, r)
		}
	}
	var keyed []*relation
	if covered == len(w.table.PartitionKey) {
		w.partition, keyed = partition, slices.Concat(partition, w.prefix, w.bounds)
	}
	for _, r := range w.all {
		if !r.token && !slices.Contains(keyed, r) {
			w.filters = append(w.filters, r)
			r.filter = !slices.Contains(w.prefix, r) && !slices.Contains(w.bounds, r)
		}
	}
}

// leading returns the = and IN relations on the first of the columns, and how
// many of them these cover.
func (w *Clause) leading(columns []*schema.Column) (run []*relation, covered int) {
	for covered < len(columns) {
		i := slices.IndexFunc(w.all, func(r *relation) bool { return r.listsValues() && r.columns[0] == columns[covered] })
		if i < 0 {
			break
		}
		run, covered = append(run, w.all[i]), covered+len(w.all[i].columns)
	}
	return run, covered
}

func (w *Clause) checkWrite(write Write) error {
	if i := slices.IndexFunc(w.all, (*relation).searches); i >= 0 && w.all[i].entry == nil {
		return invalid("Cannot use %s with %s", write.Verb, w.all[i].op)
	}
	takesSlices := write.Slices || write.Verb == "DELETE"
	switch missing := w.unrestricted(w.table.PartitionKey); {
	case len(w.tokens) > 0:
		return invalid("The token function cannot be used in WHERE clauses for %s statements", write.Verb)
	case missing != nil:
		return invalid("Some partition key parts are missing: %s", names(missing))
	case !w.NamesPartitions():
		return invalid("Only EQ and IN relation are supported on the partition key "+
			"(unless you use the token() function) for %s statements", write.Verb)
	case write.OnlyStatic && write.Verb != "INSERT" && w.RestrictsClustering():
		return invalid("Invalid restrictions on clustering columns since the %s statement modifies only static columns", write.Verb)
	case !takesSlices && slices.ContainsFunc(w.all, func(r *relation) bool { return r.isSlice() && r.on(schema.Clustering) }):
		return invalid("Slice restrictions are not supported on the clustering columns in %s statements", write.Verb)
	}
	if missing := w.unrestricted(w.table.Clustering); !takesSlices && !write.OnlyStatic && missing != nil {
		return invalid("Some clustering keys are missing: %s", names(missing))
	}
	if err := w.checkClusteringPrefix(); err != nil || len(w.filters) == 0 {
		return err
	}
	return invalid("Non PRIMARY KEY columns found in where clause: %s (a write names its rows by key)", names(w.filtered()))
}

// checkClusteringPrefix refuses relations on clustering columns that do not
// select ranges of rows.
func (w *Clause) checkClusteringPrefix() error {
	for _, column := range w.table.Clustering {
		for _, r := range w.all {
			switch {
			case r.columns[0] != column || slices.Contains(w.prefix, r) || slices.Contains(w.bounds, r):
			case r.searches():
				return invalid("Clustering columns can only be restricted with CONTAINS with a secondary index or filtering")
			default:
				return invalid(`PRIMARY KEY column "%s" cannot be restricted as preceding column "%s" is not restricted`,
					column.Name, w.table.Clustering[w.prefixColumns].Name)
			}
		}
	}
	return nil
}

func (w *Clause) unrestricted(columns []*schema.Column) (missing []*schema.Column) {
	for _, column := range columns {
		if !slices.ContainsFunc(w.all, func(r *relation) bool { return slices.Contains(r.columns, column) }) {
			missing = append(missing, column)
		}
	}
	return missing
}

// RestrictsTokens reports whether any relation is on token().
func (w *Clause) RestrictsTokens() bool { return w.tokens != nil }

// Restricts reports whether any relation is on a column of this kind.
func (w *Clause) Restricts(kind schema.ColumnKind) bool {
	return slices.ContainsFunc(w.all, func(r *relation) bool { return r.on(kind) })
}

// NamesPartitions reports whether w lists partitions, not a range of tokens.
func (w *Clause) NamesPartitions() bool { return w.partition != nil }

// NamesRows reports whether w gives every clustering column its values.
func (w *Clause) NamesRows() bool { return w.prefixColumns == len(w.table.Clustering) }

// RestrictsClustering reports whether any relation is on a clustering column.
func (w *Clause) RestrictsClustering() bool { return w.Restricts(schema.Clustering) }

// TakesWholePartitions reports whether w asks nothing of a partition's rows.
func (w *Clause) TakesWholePartitions() bool {
	return !w.RestrictsClustering() && !w.Restricts(schema.Regular)
}

// HasIn reports whether a column of this kind is given several values by IN.
func (w *Clause) HasIn(kind schema.ColumnKind) bool {
	return slices.ContainsFunc(w.all, func(r *relation) bool { return r.op == cql.In && r.on(kind) })
}

// Fixes reports whether w gives a column one value.
func (w *Clause) Fixes(column *schema.Column) bool {
	return slices.ContainsFunc(w.all, func(r *relation) bool {
		return r.op == cql.Equal && r.listsValues() && slices.Contains(r.columns, column)
	})
}

// filtered returns the columns that filters read.
func (w *Clause) filtered() (columns []*schema.Column) {
	for _, r := range w.filters {
		for _, column := range r.columns {
			if !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
	}
	return columns
}

// PartitionKeyMarkers returns the bind markers that make up the partition key,
// or nil if they are not all of it. Of an IN, the last marker counts.
func (w *Clause) PartitionKeyMarkers(inputs *expr.Inputs) (indexes []int) {
	for _, r := range w.partition {
		if len(r.operand.terms) == 0 || r.operand.list != nil {
			return nil
		}
		index, ok := inputs.MarkerIndex(r.operand.terms[len(r.operand.terms)-1])
		if !ok {
			return nil
		}
		indexes = append(indexes, index)
	}
	return indexes
}

func names(columns []*schema.Column) string { return joinNames(columns, ", ") }

func joinNames(columns []*schema.Column, separator string) string {
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = column.Name
	}
	return strings.Join(list, separator)
}

func invalid(format string, args ...any) error { return cqlerr.Invalid.Errorf(format, args...) }
