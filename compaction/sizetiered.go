package compaction

// sizeTiered merges runs of about the same size, once there are enough of them.
type sizeTiered struct {
	tiers
	tombstones tombstoneRule
}

func newSizeTiered(o *Options) Strategy { return &sizeTiered{readTiers(o), readTombstoneRule(o)} }

func (s *sizeTiered) Pick(table *Table) *Task {
	return firstTask(table, (*Table).Expired, func(t *Table) *Task { return s.merge(Runs(t.Files)) }, s.tombstones.pick)
}

// tiers buckets runs by size.
type tiers struct {
	minRuns, maxRuns      int
	bucketLow, bucketHigh float64
	smallSize             int64 // runs below it share one bucket
}

func defaultTiers(o *Options) tiers {
	return tiers{minRuns: o.MinThreshold, maxRuns: o.MaxThreshold, bucketLow: 0.5, bucketHigh: 1.5, smallSize: defaultSmallSize}
}

func readTiers(o *Options) tiers {
	s := defaultTiers(o)
	s.bucketLow, s.bucketHigh = o.Float("bucket_low", s.bucketLow), o.Float("bucket_high", s.bucketHigh)
	if s.smallSize = int64(o.Int("min_sstable_size", int(s.smallSize))); s.smallSize < 0 {
		o.Refuse("min_sstable_size must be non negative: %d", s.smallSize)
	}
	if s.bucketHigh <= s.bucketLow {
		o.Refuse("bucket_high value (%.1f) is less than or equal to the bucket_low value (%.1f)", s.bucketHigh, s.bucketLow)
	}
	return s
}

// merge returns the merge of the full bucket with the smallest runs, or nil.
func (s tiers) merge(runs []*Run) *Task {
	for runs = bySize(runs); len(runs) >= s.minRuns; {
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

func (s tiers) belongs(size, average int64) bool {
	ratio := float64(size) / float64(average)
	return ratio > s.bucketLow && ratio < s.bucketHigh || size < s.smallSize && average < s.smallSize
}
