package compaction

import (
	"maps"
	"math"
	"slices"
)

// timeWindow groups runs by the window that their newest write timestamp is in.
// The latest window is tiered by size, and each earlier one merged into one run,
// which then expires whole if its cells share a TTL.
type timeWindow struct {
	tiers
	width      float64 // in the unit of timestamps
	tombstones tombstoneRule
}

var (
	windowSeconds  = map[string]float64{"DAYS": 86400, "HOURS": 3600, "MINUTES": 60}
	stampsInSecond = map[string]float64{"MICROSECONDS": 1e6, "SECONDS": 1, "MILLISECONDS": 1e3, "NANOSECONDS": 1e9}
)

func newTimeWindow(o *Options) Strategy {
	unit := o.Choice("compaction_window_unit", "DAYS", "HOURS", "MINUTES")
	resolution := o.Choice("timestamp_resolution", "MICROSECONDS", "SECONDS", "MILLISECONDS", "NANOSECONDS")
	size := o.Int("compaction_window_size", 1)
	if size < 1 {
		o.Refuse("%d must be greater than 1 for compaction_window_size", size)
	}
	readExpirationOptions(o)
	return &timeWindow{readTiers(o), float64(size) * windowSeconds[unit] * stampsInSecond[resolution], readTombstoneRule(o)}
}

func readExpirationOptions(o *Options) {
	// Expired files are looked for every second, which meets any frequency.
	if seconds := o.Int("expired_sstable_check_frequency_seconds", 600); seconds < 0 {
		o.Refuse("expired_sstable_check_frequency_seconds must not be negative, but got %d", seconds)
	}
	if o.Bool("unsafe_aggressive_sstable_expiration", false) {
		o.Refuse("unsafe_aggressive_sstable_expiration is requested but not allowed: it can bring deleted data back, " +
			"and is not needed, since an expired file goes as soon as its keys are found to hide nothing")
	}
}

func (w *timeWindow) Pick(table *Table) *Task {
	if task := firstTask(table, (*Table).Expired, w.mergeWindow); task != nil || !w.tombstones.configured {
		return task
	}
	return w.tombstones.pick(table)
}

func (w *timeWindow) mergeWindow(t *Table) *Task {
	windows := map[float64][]*Run{}
	for _, run := range Runs(t.Files) {
		window := math.Floor(float64(greatest(run, func(f *File) int64 { return f.Newest })) / w.width)
		windows[window] = append(windows[window], run)
	}
	order := slices.Sorted(maps.Keys(windows))
	for i, window := range slices.Backward(order) {
		runs := windows[window]
		if i == len(order)-1 {
			if task := w.merge(runs); task != nil {
				return task
			}
		} else if len(runs) > 1 {
			return MergeRuns(bySize(runs)[:min(len(runs), w.maxRuns)], "time window has ended")
		}
	}
	return nil
}
