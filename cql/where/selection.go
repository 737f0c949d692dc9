package where

import (
	"math"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Limits on what the IN lists of one statement or batch may multiply to.
const (
	// MaxKeys is the most combinations of key values.
	MaxKeys = 100_000
	// MaxKeyBytes is the most memory that their keys may take.
	MaxKeyBytes = 16 << 20
)

// Selection is what a [Clause] selects in one execution. The zero Selection is
// ready for [Selection.Bind], which reuses its memory.
type Selection struct {
	// Partitions lists the partitions named, in the order of their keys' values.
	Partitions []cell.Key

	// Ranges lists the rows wanted of each, in stored order and without overlap.
	Ranges []Range

	// Lower and Upper enclose the tokens wanted.
	Lower, Upper cell.Key

	clause  *Clause
	filters [][][]byte // the values of each filter

	values [][]byte   // backs all the lists of values
	lists  [][][]byte // the values of each relation being combined
	tuple  [][]byte   // one combination
	spare  []Range    // backs the ranges that lead to Ranges
	arena  cell.Key   // backs all the keys
}

// Bind evaluates a clause.
func (s *Selection) Bind(w *Clause, env *expr.Env) error {
	s.clause = w
	s.Partitions, s.Ranges, s.filters = s.Partitions[:0], s.Ranges[:0], s.filters[:0]
	s.values, s.spare, s.arena = s.values[:0], s.spare[:0], s.arena[:0]
	if err := s.bindTokens(env); err != nil {
		return err
	}
	if w.NamesPartitions() {
		if err := s.bindPartitions(env); err != nil {
			return err
		}
		if err := s.bindRanges(env); err != nil {
			return err
		}
	} else if s.bindRanges(env) != nil {
		// Here ranges only save work, as their relations are filters too.
		s.Ranges = append(s.Ranges[:0], everyRow[0])
	}
	for _, r := range w.filters {
		values, err := s.evaluate(r, env)
		if err != nil {
			return err
		}
		if r.op == cql.In {
			values = r.distinct(values)
		}
		s.filters = append(s.filters, values)
	}
	return nil
}

// Matches reports whether env's row passes the filters.
func (s *Selection) Matches(env *expr.Env) (bool, error) {
	for i, values := range s.filters {
		if holds, err := s.clause.filters[i].holds(env, values); !holds {
			return false, err
		}
	}
	return true, nil
}

// Fixed returns, for each key column in order, the one value that the clause
// gives it, or nil.
func (w *Clause) Fixed(env *expr.Env) ([][]byte, error) {
	key := make([][]byte, len(w.table.PrimaryKey()))
	for _, r := range w.all {
		if r.op == cql.Equal && r.listsValues() && r.columns[0].IsKey() {
			values, err := r.appendValues(nil, env)
			if err != nil {
				return nil, err
			}
			copy(key[r.columns[0].Index:], values)
		}
	}
	return key, nil
}

func (s *Selection) evaluate(r *relation, env *expr.Env) ([][]byte, error) {
	values, err := r.appendValues(s.values, env)
	if err != nil {
		return nil, err
	}
	start := len(s.values)
	s.values = values
	return values[start:], nil
}

// take adopts an arena that has grown by one key, and returns that key.
func (s *Selection) take(arena cell.Key) cell.Key {
	start := len(s.arena)
	s.arena = arena
	return arena[start:len(arena):len(arena)]
}

func (s *Selection) bindTokens(env *expr.Env) error {
	s.Lower, s.Upper = cell.FirstKey, cell.EndKey
	for _, r := range s.clause.tokens {
		values, err := s.evaluate(r, env)
		if err != nil {
			return err
		}
		token := types.Int64(values[0])
		at, past := s.take(s.arena.AppendToken(token)), cell.EndKey
		if token < math.MaxInt64 {
			past = s.take(s.arena.AppendToken(token + 1))
		}
		if !r.isInclusive() {
			at, past = past, at
		}
		if !r.isUpper() {
			s.Lower = at
		}
		// No key has the least token. As an upper bound it is the end of the ring.
		if !r.isLower() && (token != math.MinInt64 || r.op == cql.Equal) {
			s.Upper = past
		}
	}
	return nil
}

func (s *Selection) bindPartitions(env *expr.Env) error {
	count, err := s.combine(s.clause.partition, env, 1)
	for n := 0; n < count && err == nil; n++ {
		var arena cell.Key
		if arena, err = rows.AppendPartition(s.arena, s.combination(s.clause.partition, n)); err != nil {
			return err
		}
		if key := s.take(arena); len(s.clause.tokens) == 0 || !key.Before(s.Lower) && key.Before(s.Upper) {
			s.Partitions = append(s.Partitions, key)
		}
		err = Size{bytes: len(s.arena)}.Check()
	}
	return err
}

// combine evaluates relations, and returns how many combinations their values
// make. Each of those is wanted so many times over.
func (s *Selection) combine(relations []*relation, env *expr.Env, times int) (int, error) {
	s.lists = s.lists[:0]
	count := 1
	for _, r := range relations {
		values, err := s.evaluate(r, env)
		if err != nil {
			return 0, err
		}
		if r.op == cql.In {
			if err := (Size{keys: len(values) / len(r.columns)}).Check(); err != nil {
				return 0, err
			}
			values = r.distinct(values)
			count = min(count*(len(values)/len(r.columns)), MaxKeys+1)
		}
		s.lists = append(s.lists, values)
	}
	return count, Size{keys: count * max(times, 1)}.Check()
}

// distinct sorts the alternatives of an IN, and drops the repeats.
func (r *relation) distinct(values [][]byte) [][]byte {
	columns := []*types.Type{r.columns[0].Type}
	if r.tuple != nil {
		columns = r.tuple.Elems
	}
	return types.SortEntries(values, columns, len(columns))
}

// combination returns the n-th of them, in which the last relation varies most.
func (s *Selection) combination(relations []*relation, n int) [][]byte {
	s.tuple = s.tuple[:0]
	for i := len(relations) - 1; i >= 0; i-- {
		values, width := s.lists[i], len(relations[i].columns)
		if n > 0 {
			alternatives := len(values) / width
			values, n = values[n%alternatives*width:], n/alternatives
		}
		for j := width - 1; j >= 0; j-- {
			s.tuple = append(s.tuple, values[j])
		}
	}
	slices.Reverse(s.tuple)
	return s.tuple
}

// Size is how much some selections name together.
type Size struct{ keys, bytes int }

// Add counts one more selection.
func (z *Size) Add(s *Selection) {
	z.keys += len(s.Partitions) * max(len(s.Ranges), 1)
	z.bytes += len(s.arena)
}

// Check refuses a size past [MaxKeys] or [MaxKeyBytes].
func (z Size) Check() error {
	switch {
	case z.keys > MaxKeys:
		return invalid("The statement names more than the limit of %d keys", MaxKeys)
	case z.bytes > MaxKeyBytes:
		return invalid("The keys that the statement names take more than the limit of %d bytes", MaxKeyBytes)
	}
	return nil
}
