package compaction

import (
	"maps"
	"strconv"
)

// The default sizes of Cassandra's strategies.
const (
	defaultSmallSize         = 50 << 20
	defaultLeveledMegabytes  = 160
	defaultUnifiedTargetSize = 1 << 30
	defaultUnifiedMinSize    = 100 << 20
)

// Shrink returns valid compaction options with each size that a built-in
// strategy goes by, given or default, divided by scale. In a store whose flushes
// are smaller by as much, the strategy then acts as it would at full size.
func Shrink(values map[string]string, scale int) map[string]string {
	o, shrunk := newOptions(values), maps.Clone(values)
	set := func(name string, size int64) {
		shrunk[name] = strconv.FormatInt((size+int64(scale)-1)/int64(scale), 10)
	}
	switch Class(values) {
	case SizeTiered, TimeWindow:
		set("min_sstable_size", readTiers(o).smallSize)
	case Leveled:
		megabytes := o.Float("sstable_size_in_mb", defaultLeveledMegabytes)
		shrunk["sstable_size_in_mb"] = strconv.FormatFloat(megabytes/float64(scale), 'f', -1, 64)
	case Unified:
		set("flush_size_override", readSize(o, "flush_size_override", 0))
		set("target_sstable_size", readSize(o, "target_sstable_size", defaultUnifiedTargetSize))
		set("min_sstable_size", readSize(o, "min_sstable_size", defaultUnifiedMinSize))
	}
	return shrunk
}
