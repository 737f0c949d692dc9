package compaction

import (
	"math"
	"strings"
	"time"
)

// tombstoneRule is Cassandra's single-file tombstone compaction, which rewrites
// a file that has lain long enough with enough droppable tombstones.
type tombstoneRule struct {
	threshold float64
	interval  time.Duration
	unchecked bool // rewrite even a file whose last purge was blocked

	configured bool // some option was given
}

func readTombstoneRule(o *Options) tombstoneRule {
	unread := len(o.unread)
	seconds := o.Int("tombstone_compaction_interval", 86400)
	r := tombstoneRule{threshold: o.Float("tombstone_threshold", 0.2), interval: time.Duration(min(seconds, math.MaxInt32)) * time.Second}
	if r.threshold < 0 {
		o.Refuse("tombstone_threshold must be greater than 0, but was %f", r.threshold)
	}
	if seconds < 0 {
		o.Refuse("tombstone_compaction_interval must be greater than 0, but was %d", seconds)
	}
	if text, given := o.Text("unchecked_tombstone_compaction"); given {
		if r.unchecked = strings.EqualFold(text, "true"); !r.unchecked && !strings.EqualFold(text, "false") {
			o.Refuse("'unchecked_tombstone_compaction' should be either 'true' or 'false', not '%s'", text)
		}
	}
	r.configured = len(o.unread) < unread
	return r
}

// pick returns the rewrite of the file with the most droppable tombstones.
func (r tombstoneRule) pick(t *Table) (task *Task) {
	worst := r.threshold
	for _, f := range t.Files {
		// An unchecked rewrite may change nothing, so it never follows at once.
		if t.Now < f.Created.Add(max(r.interval, time.Second)) || !r.unchecked && len(t.Blockers(f)) > 0 {
			continue
		}
		census := f.Estimate(t.Policy, t.Now)
		if ratio := float64(census.Droppable) / float64(census.LiveCells+census.Tombstones()); ratio > worst {
			worst, task = ratio, &Task{Files: []*File{f}, Level: f.Level, Reason: "droppable tombstones"}
		}
	}
	return task
}
