// Command strategy adds a compaction strategy of its own, and compares it with the
// built-in ones in the lab.
//
//	go run ./examples/strategy
package main

import (
	"cmp"
	"context"
	"io"
	"log"
	"os"
	"slices"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/lab"
)

// capped keeps a table to a number of runs, and so bounds what any read looks into.
type capped struct{ maxRuns int }

// Pick merges the smallest runs when there are too many.
func (c capped) Pick(table *compaction.Table) *compaction.Task {
	if task := table.Expired(); task != nil {
		return task
	}
	runs := compaction.Runs(table.Files)
	if len(runs) <= c.maxRuns {
		return nil
	}
	slices.SortStableFunc(runs, func(a, b *compaction.Run) int { return cmp.Compare(a.Size, b.Size) })
	return compaction.MergeRuns(runs[:len(runs)/2+1], "too many runs")
}

// A table names it as compaction = {'class': 'CappedCompactionStrategy', 'max_runs': 8}.
func init() {
	compaction.Register("CappedCompactionStrategy", func(options *compaction.Options) compaction.Strategy {
		maxRuns := options.Int("max_runs", 8)
		if maxRuns < 1 {
			options.Refuse("max_runs must be at least 1, not %d", maxRuns)
		}
		return capped{maxRuns}
	})
}

// compare runs every registered strategy. It fails if they give different answers.
func compare(out io.Writer, days float64) (*lab.Results, error) {
	workload, err := lab.Load("overwrite")
	if err != nil {
		return nil, err
	}
	results, err := lab.Experiment{Workload: workload, Days: days}.Run(context.Background())
	if err != nil {
		return nil, err
	}
	return results, results.WriteTable(out)
}

func main() {
	if _, err := compare(os.Stdout, 7); err != nil {
		log.Fatal(err)
	}
}
