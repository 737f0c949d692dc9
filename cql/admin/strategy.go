package admin

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/cql/inspect"
)

// Layout is how a table's strategy has arranged its SSTables. A figure that the
// strategy does not go by is empty.
type Layout struct {
	Strategy string `cql:"compaction_strategy" label:"Compaction strategy"`
	Runs     int64  `cql:"sorted_runs" label:"Sorted runs"`

	Levels     []int64 `cql:"sstables_in_each_level" label:"SSTables in each level"`
	LevelBytes []int64 `cql:"sstable_bytes_in_each_level" label:"SSTable bytes in each level" unit:"bytes"`
	TimeWindow string  `cql:"twcs" label:"SSTables Time Window"`

	// NextExpiry is when the next file will have nothing live left in it.
	NextExpiry time.Time `cql:"next_sstable_expiry" label:"Next SSTable to expire whole"`

	Rules string `cql:"expiry_rules" label:"Expiry rules"`
}

// shownLevels is the least number of levels listed, as in Cassandra.
const shownLevels = 9

func (t target) layout(ctx context.Context) (Layout, error) {
	return glancing(ctx, t, func(_ context.Context, table *inspect.Table) (Layout, error) {
		l := Layout{Strategy: compaction.Class(t.schema.Options.Compaction), Runs: int64(len(compaction.Runs(table.Files)))}
		switch l.Strategy {
		case "LeveledCompactionStrategy":
			l.Levels, l.LevelBytes = levels(table.Files)
		case "TimeWindowCompactionStrategy":
			l.TimeWindow = timeWindow(t.schema.Options.Compaction, table.Files)
		}
		next := cell.Never
		for _, f := range table.Files {
			if f.LiveUntil > table.Now {
				next = min(next, f.LiveUntil)
			}
		}
		l.NextExpiry, l.Rules = inspect.TimeOf(next), describeRules(t.schema)
		return l, nil
	})
}

func levels(files []*compaction.File) (counts, bytes []int64) {
	depth := shownLevels
	for _, f := range files {
		depth = max(depth, f.Level+1)
	}
	counts, bytes = make([]int64, depth), make([]int64, depth)
	for _, f := range files {
		counts[f.Level]++
		bytes[f.Level] += f.Size
	}
	return counts, bytes
}

// timeWindow sets the strategy's window beside the widest stretch of write times
// in one file.
func timeWindow(options map[string]string, files []*compaction.File) string {
	var widest time.Duration
	for _, f := range files {
		widest = max(widest, time.UnixMicro(f.Newest).Sub(time.UnixMicro(f.Oldest)))
	}
	return fmt.Sprintf("%s %s, max duration: %s",
		cmp.Or(options["compaction_window_size"], "1"), cmp.Or(options["compaction_window_unit"], "DAYS"), widest.Round(time.Second))
}
