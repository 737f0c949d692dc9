package simulation

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A partition's clustering space is modelled as points: the static row, every
// row, and every gap between rows. A range deletion is one fact at each point
// that it covers, which makes overlapping ranges trivial.
const (
	partitions = 4
	firsts     = 10 // values of the first clustering column
	seconds    = 6  // values of the second

	pointsPerFirst = 2*seconds + 2 // a gap before it, and its rows with their gaps
	points         = firsts*pointsPerFirst + 1
	staticPoint    = -1
)

func rowPoint(first, second int) int { return first*pointsPerFirst + 2 + 2*second }

type place struct{ partition, point int }

type kind int

// In the order in which they win ties.
const (
	permanent kind = iota
	expiring
	cellDeletion
	collectionDeletion
	rowDeletion
	rangeDeletion
	partitionDeletion
)

const (
	marker    = "marker"
	noElement = -1
)

// slot names a cell within a place.
type slot struct {
	column  string
	element int
}

// fact is one thing that a statement wrote. Times are in milliseconds.
type fact struct {
	slot
	kind         kind
	timestamp    int64
	date, expiry int64
	value        string
	source       int // the flush that wrote it out
}

func (f fact) live(now int64) bool {
	return f.kind == permanent || f.kind == expiring && now < f.expiry
}

func compareFacts(a, b fact) int {
	return cmp.Or(
		cmp.Compare(a.timestamp, b.timestamp), cmp.Compare(a.kind, b.kind),
		cmp.Compare(a.expiry, b.expiry), cmp.Compare(a.date, b.date), cmp.Compare(a.value, b.value),
	)
}

// hides reports whether a makes b, at the same place, irrelevant.
func hides(a, b fact) bool {
	switch {
	case a.kind == partitionDeletion && b.kind == partitionDeletion, a.kind == rangeDeletion && b.kind == rangeDeletion,
		a.kind < rowDeletion && b.kind < rowDeletion && a.slot == b.slot, a.kind == rowDeletion && b.kind == rowDeletion:
		return compareFacts(a, b) > 0
	case a.kind == rangeDeletion && b.kind == partitionDeletion:
		return a.timestamp > b.timestamp
	case a.kind >= rowDeletion:
		return a.kind > b.kind && a.timestamp >= b.timestamp
	default:
		return a.kind == collectionDeletion && a.column == b.column && a.timestamp >= b.timestamp
	}
}

// winners returns the facts that no other hides, each once.
func winners(facts []fact) (won []fact) {
	for _, f := range facts {
		if !slices.ContainsFunc(facts, func(other fact) bool { return hides(other, f) }) &&
			!slices.ContainsFunc(won, func(other fact) bool { return other.slot == f.slot && compareFacts(other, f) == 0 }) {
			won = append(won, f)
		}
	}
	return won
}

// facts is a table's contents.
type facts map[place][]fact

func (all facts) clone() facts {
	cloned := maps.Clone(all)
	for at := range cloned {
		cloned[at] = slices.Clip(cloned[at])
	}
	return cloned
}

// liveAt returns the cells that a read finds at one place.
func (all facts) liveAt(at place, now int64) map[slot]fact {
	live := map[slot]fact{}
	for _, f := range winners(all[at]) {
		if f.live(now) {
			live[f.slot] = f
		}
	}
	return live
}

// purgeableThrough returns the newest timestamp of a tombstone in a partition
// that may have been purged. A write at or below it has no defined outcome.
func (all facts) purgeableThrough(partition int, now, grace int64) int64 {
	newest := int64(math.MinInt64)
	for point := staticPoint; point < points; point++ {
		for _, f := range all[place{partition, point}] {
			if !f.live(now) && now >= f.date+grace {
				newest = max(newest, f.timestamp)
			}
		}
	}
	return newest
}

// compact leaves what a major compaction keeps, in one source.
func (all facts) compact(source int, now, grace int64) {
	for at, stored := range all {
		all[at] = slices.DeleteFunc(winners(stored), func(f fact) bool { return !f.live(now) && now >= f.date+grace })
		for i := range all[at] {
			all[at][i].source = source
		}
	}
}

// counts is what cfstats reports.
type counts struct {
	live, expired, deleted, collections, rows, ranges, partitions int64
	droppable, markers, shadowed                                  int64
}

func (all facts) count(now, grace int64, markerIsCell bool) (c counts) {
	isCell := func(f fact) bool { return f.kind <= cellDeletion && (f.column != marker || markerIsCell) }
	for partition := range partitions {
		var rangeBefore fact
		partitionCounted := false
		for point := staticPoint; point < points; point++ {
			stored := all[place{partition, point}]
			c.shadowed += countWinnersBySource(stored, isCell)
			var rangeHere fact
			for _, f := range winners(stored) {
				if isCell(f) {
					c.shadowed--
				}
				if f.column == marker && !f.live(now) {
					c.markers++
				}
				var tombstones *int64
				switch {
				case f.kind == partitionDeletion && !partitionCounted:
					tombstones, partitionCounted = &c.partitions, true
				case f.kind == rangeDeletion:
					if rangeHere = f; compareFacts(f, rangeBefore) != 0 {
						tombstones = &c.ranges
					}
				case f.kind == rowDeletion:
					tombstones = &c.rows
				case f.kind == collectionDeletion:
					tombstones = &c.collections
				case f.kind == cellDeletion:
					tombstones = &c.deleted
				case isCell(f) && f.live(now):
					c.live++
				case isCell(f):
					tombstones = &c.expired
				}
				if tombstones != nil {
					if *tombstones++; now >= f.date+grace {
						c.droppable++
					}
				}
			}
			rangeBefore = rangeHere
		}
	}
	return c
}

// countWinnersBySource counts the cells stored, when each source holds only its
// own winners.
func countWinnersBySource(stored []fact, isCell func(fact) bool) (count int64) {
	bySource := map[int][]fact{}
	for _, f := range stored {
		bySource[f.source] = append(bySource[f.source], f)
	}
	for _, own := range bySource {
		for _, f := range winners(own) {
			if isCell(f) {
				count++
			}
		}
	}
	return count
}
