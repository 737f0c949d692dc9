package where

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/index"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// findIndex notes the index that could answer r, if there is one.
func (r *relation) findIndex(table *schema.Table) {
	if !r.token && len(r.columns) == 1 {
		r.index = index.For(table, r.columns[0], r.op, r.entry != nil)
	}
}

func (r *relation) isIndexed() bool { return r.index != nil }

// UsesIndexes reports whether an index answers any of w's filters.
func (w *Clause) UsesIndexes() bool { return slices.ContainsFunc(w.filters, (*relation).isIndexed) }

// indexesSuffice reports whether indexes spare w ALLOW FILTERING. In Cassandra
// only storage-attached indexes work together.
func (w *Clause) indexesSuffice() bool {
	needed := w.filters
	if w.NamesPartitions() && slices.ContainsFunc(needed, func(r *relation) bool { return r.on(schema.Clustering) }) {
		// It treats the relations on clustering columns all alike.
		needed = slices.Concat(needed, w.prefix, w.bounds)
	}
	beyondRanges := func(r *relation) bool { return r.on(schema.Clustering) && (r.filter || r.isIndexed()) }
	if w.RestrictsTokens() && w.UsesIndexes() && !slices.ContainsFunc(needed, beyondRanges) {
		// Within a range of tokens, it takes a range of rows for no filter.
		needed = slices.DeleteFunc(slices.Clone(needed), func(r *relation) bool { return r.on(schema.Clustering) })
	}
	return !slices.ContainsFunc(needed, func(r *relation) bool {
		// It also takes those on one collection as one.
		return !slices.ContainsFunc(needed, func(other *relation) bool {
			return other.columns[0] == r.columns[0] && other.isIndexed() && (len(needed) == 1 || other.index.IsSAI())
		})
	})
}

// Conditions appends the filters that indexes answer, with their values.
func (s *Selection) Conditions(dst []index.Condition, env *expr.Env) (_ []index.Condition, err error) {
	for i, r := range s.clause.filters {
		if !r.isIndexed() {
			continue
		}
		c := index.Condition{Index: r.index, Op: r.op, Value: s.filters[i][0]}
		if r.entryKey != nil {
			if c.MapKey, err = r.mapKey(env); err != nil {
				return nil, err
			}
		}
		dst = append(dst, c)
	}
	return dst, nil
}

// holdsFolded tests a column's value as an index that folds text compares it.
func (r *relation) holdsFolded(value, wanted []byte) (bool, error) {
	wanted = r.index.Fold(wanted)
	matches := func(_ *types.Type, text []byte) bool { return slices.Equal(r.index.Fold(text), wanted) }
	if r.op == cql.Equal {
		return matches(nil, value), nil
	}
	return anyPart(r.columns[0].Type, value, r.op, matches)
}
