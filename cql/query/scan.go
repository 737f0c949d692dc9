package query

import (
	"slices"
	"sort"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/where"
)

// Each scan returns stop if it was stopped, and another step if it ran out.

// scanTokens reads every partition in a range of tokens.
func (r *Runner) scanTokens() (step, error) {
	r.at = &r.progress.positions[0]
	lower := r.selection.Lower
	if last := r.at.last; len(last) > 0 && !last.Before(lower) {
		if err := r.cursor.Enter(last.Partition()); err != nil {
			return stop, err
		}
		lower = r.past(last)
	}
	for r.cursor.Scan(lower, r.selection.Upper, false); r.cursor.Next(); {
		switch next, err := r.consider(); next {
		case stop:
			return stop, err
		case nextPartition:
			r.cursor.Scan(r.past(r.cursor.Row.Key.Partition()), r.selection.Upper, false)
		case nextRow:
			if r.misses > 0 && r.plan.skipsRows {
				r.skipToRange()
			}
		}
	}
	return nextPartition, r.cursor.Err()
}

// missesBeforeSeek is how many rows of a partition are turned down before a seek
// to those that may match is the cheaper way.
const missesBeforeSeek = 16

// skipToRange moves a scan of tokens on to the next rows that the relations on
// clustering columns allow, if the partition is wide enough for that to pay.
func (r *Runner) skipToRange() {
	key := r.cursor.Row.Key
	if token := key.Token(); token != r.token {
		r.token, r.misses = token, 0
	}
	if r.misses < missesBeforeSeek {
		return
	}
	r.misses = 0
	ranges, at := r.selection.Ranges, cell.Key(key.Clustering())
	switch i := sort.Search(len(ranges), func(i int) bool { return at.Before(ranges[i].End) }); {
	case i == len(ranges):
		r.cursor.Scan(r.past(key.Partition()), r.selection.Upper, false)
	case at.Before(ranges[i].Start):
		r.bounds = ranges[i].AppendStart(r.bounds[:0], key.Partition())
		r.cursor.Scan(r.bounds, r.selection.Upper, false)
	}
}

// past returns the bound just past the keys that start with prefix.
func (r *Runner) past(prefix cell.Key) cell.Key {
	r.bounds = append(r.bounds[:0], prefix...).AppendEnd()
	return r.bounds
}

// scanPartitions reads the partitions named, one after another.
func (r *Runner) scanPartitions() (step, error) {
	r.at = &r.progress.positions[0]
	partitions, after := r.selection.Partitions, cell.Key(nil)
	if len(r.at.last) > 0 {
		after = slices.Clone(r.at.last)
		i := slices.IndexFunc(partitions, after.SamePartition)
		if i < 0 {
			return stop, ErrPagingState
		}
		partitions = partitions[i:]
	}
	for _, partition := range partitions {
		if next, err := r.scanPartition(partition, after); next == stop {
			return stop, err
		}
		after = nil
	}
	return nextPartition, nil
}

// scanPartition reads the rows wanted of one partition: all, or those that
// come after a key in the query's direction.
func (r *Runner) scanPartition(partition, after cell.Key) (step, error) {
	if err := r.cursor.Enter(partition); err != nil {
		return stop, err
	}
	ranges, found := r.rangesAfter(after), len(after) > 0
	for i := range ranges {
		if r.plan.reversed {
			i = len(ranges) - 1 - i
		}
		next, err := r.scanRange(partition, &ranges[i], after, &found)
		if next != nextRow {
			return next, err
		}
	}
	if !found && r.plan.staticRows && r.cursor.StaticOnly() {
		return r.consider()
	}
	return nextPartition, nil
}

// rangesAfter leaves out the ranges that have no row after a key.
func (r *Runner) rangesAfter(key cell.Key) []where.Range {
	ranges := r.selection.Ranges
	if len(key) == 0 {
		return ranges
	}
	if key.IsStatic() {
		return nil // it was returned because it was all there was
	}
	last := cell.Key(key.Clustering())
	i, _ := slices.BinarySearchFunc(ranges, last, func(r where.Range, last cell.Key) int { return r.Start.Compare(last) })
	switch {
	case r.plan.reversed:
		return ranges[:i]
	case i < len(ranges) && ranges[i].Start.Equal(last) && r.plan.Where.NamesRows():
		return ranges[i+1:]
	case i > 0 && last.Before(ranges[i-1].End):
		return ranges[i-1:]
	}
	return ranges[i:]
}

func (r *Runner) scanRange(partition cell.Key, within *where.Range, after cell.Key, found *bool) (step, error) {
	if r.plan.Where.NamesRows() {
		return r.readRow(partition, within)
	}
	var lower, upper cell.Key
	r.bounds, lower, upper = within.AppendBounds(r.bounds[:0], partition)
	switch {
	case len(after) == 0:
	case r.plan.reversed && after.Before(upper):
		upper = after
	case !r.plan.reversed && !after.Before(lower):
		lower = slices.Clone(after).AppendEnd()
	}
	for r.cursor.Scan(lower, upper, r.plan.reversed); r.cursor.Next(); {
		*found = true
		if next, err := r.consider(); next != nextRow {
			return next, err
		}
	}
	if err := r.cursor.Err(); err != nil {
		return stop, err
	}
	return nextRow, nil
}

func (r *Runner) readRow(partition cell.Key, row *where.Range) (step, error) {
	r.bounds = row.AppendStart(r.bounds[:0], partition)
	switch found, err := r.cursor.Get(r.bounds); {
	case err != nil:
		return stop, err
	case !found:
		return nextRow, nil
	}
	next, err := r.consider()
	if err == nil && len(r.selection.Partitions) == 1 && len(r.selection.Ranges) == 1 && !r.oneByOne {
		return nextRow, nil // there is no other row, so no other page
	}
	return next, err
}
