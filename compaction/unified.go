package compaction

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// unified sorts runs into levels by size, each with a scaling parameter w. A
// level spans sizes up to 2+|w| times its least, and is merged when it has that
// many runs if w is positive (tiered), or two if it is negative (leveled).
type unified struct {
	scaling             []int // by level; the last stands for the rest
	flushSize           int64 // if set, replaces Table.FlushSize
	targetSize, minSize int64
	baseShards          int
	growth              float64
	maxRuns             int
	tombstones          tombstoneRule
}

var scalingParameter = regexp.MustCompile(`^(?:N|([LT])([0-9]{1,6})|([+-]?[0-9]{1,6}))$`)

func newUnified(o *Options) Strategy {
	u := &unified{
		scaling:    readScaling(o),
		flushSize:  readSize(o, "flush_size_override", 0),
		targetSize: readSize(o, "target_sstable_size", defaultUnifiedTargetSize),
		minSize:    readSize(o, "min_sstable_size", defaultUnifiedMinSize),
		baseShards: o.Int("base_shard_count", 4),
		growth:     o.Float("sstable_growth", 0.333),
		maxRuns:    o.Int("max_sstables_to_compact", 0),
		tombstones: readTombstoneRule(o),
	}
	switch {
	case u.baseShards <= 0:
		o.Refuse("Invalid configuration, base_shard_count should be positive: %d", u.baseShards)
	case u.growth < 0 || u.growth > 1:
		o.Refuse("sstable_growth %v must be between 0 and 1", u.growth)
	case u.targetSize == 0:
		o.Refuse("target_sstable_size must be positive")
	}
	if u.maxRuns <= 0 {
		u.maxRuns = math.MaxInt
	}
	// Whole runs are merged, so every way of extending an overlap gives the same set.
	o.Choice("overlap_inclusion_method", "TRANSITIVE", "SINGLE", "NONE")
	readExpirationOptions(o)
	return u
}

func readScaling(o *Options) (scaling []int) {
	text, given := o.Text("scaling_parameters")
	if !given {
		text = "T4"
	}
	for parameter := range strings.SplitSeq(text, ",") {
		match := scalingParameter.FindStringSubmatch(strings.TrimSpace(parameter))
		if match == nil {
			o.Refuse("Scaling parameter %s must match N, Ln, Tn or an integer", strings.TrimSpace(parameter))
			return []int{0}
		}
		w, _ := strconv.Atoi(match[2] + match[3]) // N gives 0
		if match[1] != "" {
			if w -= 2; w < 0 {
				o.Refuse("Fan factor cannot be lower than 2 in %s", match[0])
			} else if match[1] == "L" {
				w = -w
			}
		}
		scaling = append(scaling, w)
	}
	return scaling
}

func readSize(o *Options, name string, fallback int64) int64 {
	text, given := o.Text(name)
	size, err := humanize.ParseBytes(text)
	if err == nil && size <= math.MaxInt64 {
		return int64(size)
	}
	if given {
		o.Refuse("%s %s is not a valid size in bytes, such as 100MiB", name, text)
	}
	return fallback
}

func (u *unified) Pick(table *Table) *Task {
	return firstTask(table, (*Table).Expired, u.mergeLevel, u.tombstones.pick)
}

// mergeLevel returns the merge of the lowest level that is full.
func (u *unified) mergeLevel(t *Table) *Task {
	limit := float64(t.FlushSize) / 2 // flushed files are smaller than their memtables
	if u.flushSize > 0 {
		limit = float64(u.flushSize)
	}
	for level, runs := 0, bySize(Runs(t.Files)); len(runs) > 1; level++ {
		w := u.scaling[min(level, len(u.scaling)-1)]
		limit *= float64(2 + max(w, -w))
		count := 0
		for count < len(runs) && float64(runs[count].Size) < limit {
			count++
		}
		if count >= 2+max(w, 0) {
			task := MergeRuns(runs[:min(count, max(u.maxRuns, 2))], "level is full")
			task.Level, task.FileSize = level+1, u.shardSize(task.Files)
			return task
		}
		runs = runs[count:]
	}
	return nil
}

// shardSize returns the size of the files that an output is cut into. Their
// number doubles as the output grows, so that they stay near the target size,
// times the growth that the options allow.
func (u *unified) shardSize(inputs []*File) int64 {
	var size float64
	for _, f := range inputs {
		size += float64(f.Bytes)
	}
	base := float64(u.baseShards)
	shards := base * math.Exp2(max(math.Round((1-u.growth)*math.Log2(size/(float64(u.targetSize)*base))), 0))
	for shards > 1 && size/shards < float64(u.minSize) {
		shards = math.Floor(shards / 2)
	}
	return int64(size/shards) + 1
}
