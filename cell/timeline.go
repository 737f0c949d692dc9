package cell

import (
	"math/bits"
	"slices"
)

// Timeline is a histogram of cells and bytes over instants, in order. Its steps
// widen with their distance from an origin, to an eighth of it at most, so that
// a few of them describe TTLs of seconds and of years alike.
type Timeline []Step

// Step is what a [Timeline] holds for the instants in [First, Last].
type Step struct {
	First Instant `json:"first"`
	Last  Instant `json:"last"`
	Cells int64   `json:"cells"`
	Bytes int64   `json:"bytes"`
}

// Add records cells and bytes at an instant. Every call gives the same origin.
func (t *Timeline) Add(origin, at Instant, cells, bytes int64) {
	steps := *t
	i, high := 0, len(steps)
	for i < high {
		if middle := (i + high) / 2; steps[middle].Last < at {
			i = middle + 1
		} else {
			high = middle
		}
	}
	switch {
	case i < len(steps) && (at >= steps[i].First || sameStep(origin, at, steps[i].First)):
	case i > 0 && sameStep(origin, at, steps[i-1].Last):
		i--
	default:
		steps = slices.Insert(steps, i, Step{First: at, Last: at})
		*t = steps
	}
	step := &steps[i]
	step.First, step.Last = min(step.First, at), max(step.Last, at)
	step.Cells += cells
	step.Bytes += bytes
}

// AddAll adds another timeline's steps, each at its last instant.
func (t *Timeline) AddAll(origin Instant, other Timeline) {
	for _, step := range other {
		t.Add(origin, step.Last, step.Cells, step.Bytes)
	}
}

// sameStep reports whether the distances of a and b from origin agree in sign
// and in their four leading bits.
func sameStep(origin, a, b Instant) bool {
	a, b = a-origin, b-origin
	if a < 0 && b < 0 {
		a, b = -a, -b
	}
	shift := max(bits.Len64(uint64(a))-4, 0)
	return a>>shift == b>>shift
}

// Until returns the steps that are wholly at or before now.
func (t Timeline) Until(now Instant) Timeline {
	for i := range t {
		if t[i].Last > now {
			return t[:i:i]
		}
	}
	return t
}

// Through returns the totals of those steps.
func (t Timeline) Through(now Instant) (cells, bytes int64) {
	for _, step := range t.Until(now) {
		cells += step.Cells
		bytes += step.Bytes
	}
	return cells, bytes
}

// First returns the earliest instant recorded, or Never.
func (t Timeline) First() Instant {
	if len(t) == 0 {
		return Never
	}
	return t[0].First
}

// Last returns the latest instant recorded, or zero.
func (t Timeline) Last() Instant {
	if len(t) == 0 {
		return 0
	}
	return t[len(t)-1].Last
}
