package compaction

import (
	"cmp"
	"slices"
)

// sizeTiered merges runs of about the same size, once there are enough of them.
type sizeTiered struct {
	minRuns, maxRuns      int
	bucketLow, bucketHigh float64
	smallSize             int64 // runs below it share one bucket
}

func newSizeTiered(o *Options) Strategy { return readSizeTiered(o) }

func readSizeTiered(o *Options) *sizeTiered {
	s := &sizeTiered{
		minRuns:    o.MinThreshold,
		maxRuns:    o.MaxThreshold,
		bucketLow:  o.Float("bucket_low", 0.5),
		bucketHigh: o.Float("bucket_high", 1.5),
		smallSize:  int64(o.Int("min_sstable_size", 50<<20)),
	}
	if s.smallSize < 0 {
		o.Refuse("min_sstable_size must be non negative: %d", s.smallSize)
	}
	if s.bucketHigh <= s.bucketLow {
		o.Refuse("bucket_high value (%v) is less than or equal to the bucket_low value (%v)", s.bucketHigh, s.bucketLow)
	}
	return s
}

func (s *sizeTiered) Pick(table *Table) *Task { return s.pickAmong(Runs(table.Files)) }

// pickAmong returns the merge of the full bucket with the smallest runs.
func (s *sizeTiered) pickAmong(runs []*Run) *Task {
	slices.SortStableFunc(runs, func(a, b *Run) int { return cmp.Compare(a.Size, b.Size) })
	for len(runs) >= s.minRuns {
		count, total := 1, runs[0].Size
		for ; count < len(runs) && s.belongs(runs[count].Size, total/int64(count)); count++ {
			total += runs[count].Size
		}
		if count >= s.minRuns {
			return MergeRuns(runs[:min(count, s.maxRuns)], "similar sizes")
		}
		runs = runs[count:]
	}
	return nil
}

func (s *sizeTiered) belongs(size, average int64) bool {
	ratio := float64(size) / float64(average)
	return ratio > s.bucketLow && ratio < s.bucketHigh || size < s.smallSize && average < s.smallSize
}
