package where

import (
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/rows"
)

// Range is the rows of a partition whose encoded clustering is in [Start, End).
type Range struct {
	Start, End cell.Key

	// If the clause names rows, Start is one row's clustering, and Spelling is
	// that row's.
	Spelling []byte
}

// AppendBounds appends the keys that bound r in a partition to buffer, which it
// returns first.
func (r *Range) AppendBounds(buffer, partition cell.Key) (grown, lower, upper cell.Key) {
	start := len(buffer)
	buffer = r.AppendStart(buffer, partition)
	middle := len(buffer)
	buffer = append(append(buffer, partition...).AppendRegular(), r.End...)
	return buffer, buffer[start:middle:middle], buffer[middle:]
}

// AppendStart appends the key at which r starts in a partition.
func (r *Range) AppendStart(dst, partition cell.Key) cell.Key {
	return append(append(dst, partition...).AppendRegular(), r.Start...)
}

var everyRow = []Range{{End: cell.Key{}.AppendEnd()}}

func (s *Selection) bindRanges(env *expr.Env) error {
	w := s.clause
	if len(w.prefix) == 0 && len(w.bounds) == 0 {
		s.Ranges = append(s.Ranges, everyRow[0])
		return nil
	}
	within, err := s.bindBounds(env)
	if err != nil {
		return err
	}
	count, err := s.combine(w.prefix, env, len(s.Partitions))
	for n := 0; n < count && err == nil; n++ {
		err = s.addRanges(s.combination(w.prefix, n), within)
	}
	if count > 1 {
		slices.SortFunc(s.Ranges, func(a, b Range) int { return a.Start.Compare(b.Start) })
		s.Ranges = slices.CompactFunc(s.Ranges, func(a, b Range) bool { return a.Start.Equal(b.Start) })
	}
	return err
}

// addRanges adds the rows that start with some values and go on within ranges.
func (s *Selection) addRanges(values [][]byte, within []Range) error {
	columns := s.clause.table.Clustering
	arena, err := rows.AppendClustering(s.arena, columns, values)
	if err != nil {
		return err
	}
	prefix := s.take(arena)
	var spelling []byte
	if arena = rows.AppendSpelling(s.arena, columns, values); len(arena) > len(s.arena) {
		spelling = s.take(arena)
	}
	for _, r := range within {
		s.Ranges = append(s.Ranges, Range{Start: s.join(prefix, r.Start), End: s.join(prefix, r.End), Spelling: spelling})
	}
	return Size{bytes: len(s.arena)}.Check()
}

func (s *Selection) join(prefix, rest cell.Key) cell.Key {
	if len(rest) == 0 {
		return prefix
	}
	return s.take(append(append(s.arena, prefix...), rest...))
}

// bindBounds returns the ranges that meet every inequality, counted from the
// end of the clause's prefix.
func (s *Selection) bindBounds(env *expr.Env) ([]Range, error) {
	within := everyRow
	for _, r := range s.clause.bounds {
		values, err := s.evaluate(r, env)
		if err != nil {
			return nil, err
		}
		ranges, err := s.beyond(r, values)
		if err != nil {
			return nil, err
		}
		within = s.intersect(within, ranges)
	}
	return within, nil
}

// beyond returns the ranges that meet one inequality. (a, b) > (x, y) holds
// where a > x, and where a = x and b > y. Each of those is one range, and they
// are adjacent only if the two columns are stored in the same direction.
func (s *Selection) beyond(r *relation, values [][]byte) ([]Range, error) {
	first := len(s.spare)
	var parent cell.Key
	for i, column := range r.columns {
		arena, err := rows.AppendClustering(s.arena, r.columns, values[:i+1])
		if err != nil {
			return nil, err
		}
		past := s.take(arena.AppendEnd())
		at := past[:len(past)-1]
		start, end := past, at
		if r.isInclusive() && i == len(r.columns)-1 {
			start, end = at, past
		}
		if r.isLower() != column.Descending {
			end = s.join(parent, everyRow[0].End)
		} else {
			start = parent
		}
		s.spare, parent = append(s.spare, Range{Start: start, End: end}), at
	}
	ranges := s.spare[first:]
	slices.SortFunc(ranges, func(a, b Range) int { return a.Start.Compare(b.Start) })
	return ranges, nil
}

// intersect returns what two sorted lists of ranges share, with neighbours joined.
func (s *Selection) intersect(these, those []Range) []Range {
	first := len(s.spare)
	for _, r := range these {
		for _, other := range those {
			if other.Start.Before(r.Start) {
				other.Start = r.Start
			}
			if r.End.Before(other.End) {
				other.End = r.End
			}
			switch last := len(s.spare) - 1; {
			case !other.Start.Before(other.End):
			case last >= first && s.spare[last].End.Equal(other.Start):
				s.spare[last].End = other.End
			default:
				s.spare = append(s.spare, other)
			}
		}
	}
	return s.spare[first:]
}
