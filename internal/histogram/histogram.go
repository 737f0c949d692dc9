// Package histogram records distributions of non-negative numbers, without
// locks and in a fixed kilobyte or two, to within a quarter of each value.
package histogram

import (
	"math"
	"math/bits"
	"sync/atomic"
)

// Each power of two is split into 1<<precision buckets.
const (
	precision = 2
	buckets   = (64 - precision) << precision
)

// Recorder gathers values. It is safe for concurrent use.
type Recorder struct {
	counts   [buckets]atomic.Int64
	sum, max atomic.Int64
}

// Record adds a value.
func (r *Recorder) Record(value int64) {
	value = max(value, 0)
	shift := max(bits.Len64(uint64(value))-precision-1, 0)
	r.counts[shift<<precision+int(value>>shift)].Add(1)
	r.sum.Add(value)
	r.RaiseMax(value)
}

// RaiseMax lets a value that is not sampled count towards the maximum.
func (r *Recorder) RaiseMax(value int64) {
	for known := r.max.Load(); value > known && !r.max.CompareAndSwap(known, value); {
		known = r.max.Load()
	}
}

// Snapshot is a distribution at one moment.
type Snapshot struct {
	Count, Sum, Max int64
	buckets         []bucket
}

type bucket struct{ greatest, count int64 }

// Snapshot returns what has been recorded so far.
func (r *Recorder) Snapshot() Snapshot {
	s := Snapshot{Sum: r.sum.Load(), Max: r.max.Load()}
	for i := range r.counts {
		if count := r.counts[i].Load(); count > 0 {
			shift := max(i>>precision-1, 0)
			s.buckets = append(s.buckets, bucket{int64(i-shift<<precision+1)<<shift - 1, count})
			s.Count += count
		}
	}
	return s
}

// Mean returns the average value, or NaN if there is none.
func (s Snapshot) Mean() float64 { return float64(s.Sum) / float64(s.Count) }

// Quantile returns a value that the share q of all values do not exceed, or 0
// if there are none.
func (s Snapshot) Quantile(q float64) int64 {
	rank := int64(math.Ceil(q * float64(s.Count)))
	for _, b := range s.buckets {
		if rank -= b.count; rank <= 0 {
			return min(b.greatest, s.Max)
		}
	}
	return 0
}
