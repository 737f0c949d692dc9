package compaction

import "math"

// leveled keeps each level past 0 as files that do not overlap, and each level
// fanout times larger than the one before. A key is then in few files, at the
// price of rewriting it about fanout times per level.
type leveled struct {
	minRuns, maxRuns int
	fileSize         int64
	fanout           float64
	tombstones       tombstoneRule
}

func newLeveled(o *Options) Strategy {
	megabytes, fanout := o.Float("sstable_size_in_mb", defaultLeveledMegabytes), o.Int("fanout_size", 10)
	if megabytes <= 0 || megabytes > math.MaxInt32 {
		o.Refuse("sstable_size_in_mb must be larger than 0, but was %v", megabytes)
	}
	if fanout < 1 {
		o.Refuse("fanout_size must be larger than 0, but was %d", fanout)
	}
	// A file is never moved up unread, so that its dead data goes on the way.
	o.Bool("single_sstable_uplevel", true)
	readTiers(o) // Cassandra takes these too, for a backlog in level 0
	return &leveled{o.MinThreshold, o.MaxThreshold, max(int64(megabytes*(1<<20)), 1), float64(max(fanout, 2)), readTombstoneRule(o)}
}

func (l *leveled) Pick(table *Table) *Task {
	return firstTask(table, (*Table).Expired, l.promoteOverflow, l.promoteFlushed, l.tombstones.pick)
}

func inLevel(t *Table, level int) []*File {
	return t.Where(func(f *File) bool { return f.Level == level })
}

// promoteFlushed merges level 0 into level 1.
func (l *leveled) promoteFlushed(t *Table) *Task {
	flushed := inLevel(t, 0)
	runs := Runs(flushed)
	if len(runs) < l.minRuns && sizeOf(flushed) <= l.fileSize {
		return nil
	}
	return l.promote(t, MergeRuns(runs[:min(len(runs), l.maxRuns)], "").Files)
}

// promoteOverflow moves one file up from a level that is too large: the one
// that drags the least of the next level along.
func (l *leveled) promoteOverflow(t *Table) (task *Task) {
	sizes := map[int]int64{}
	for _, f := range t.Files {
		sizes[f.Level] += f.Size
	}
	least := math.Inf(1)
	for _, f := range t.Files {
		if f.Level == 0 || float64(sizes[f.Level]) <= float64(l.fileSize)*math.Pow(l.fanout, float64(f.Level)) {
			continue
		}
		candidate := l.promote(t, []*File{f})
		if cost := float64(sizeOf(candidate.Files)) / float64(f.Size); cost < least {
			least, task = cost, candidate
		}
	}
	return task
}

// promote merges files of one level with those that they overlap in the next.
func (l *leveled) promote(t *Table, files []*File) *Task {
	first, last, level := files[0].First, files[0].Last, files[0].Level+1
	for _, f := range files {
		if f.First.Before(first) {
			first = f.First
		}
		if last.Before(f.Last) {
			last = f.Last
		}
	}
	overlapping := t.Where(func(f *File) bool { return f.Level == level && !f.Last.Before(first) && !last.Before(f.First) })
	return &Task{Files: append(files, overlapping...), Level: level, FileSize: l.fileSize, Reason: "level is full"}
}
