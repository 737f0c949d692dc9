package simulation

import (
	"flag"
	"fmt"
	"testing"

	"github.com/mayfly-db/mayfly/compaction"
)

var (
	firstSeed   = flag.Uint64("seed", 1, "the first seed")
	seedCount   = flag.Uint64("seeds", 0, "how many seeds to run in each configuration")
	stepCount   = flag.Int("steps", 250, "the steps in each history")
	traceLength = flag.Int("trace", 40, "the steps to print after a failure")
)

func eachSeed(t *testing.T, usual uint64, test func(t *testing.T, seed uint64)) {
	count := *seedCount
	if count == 0 && testing.Short() {
		count = 1
	} else if count == 0 {
		count = usual
	}
	for seed := *firstSeed; seed < *firstSeed+count && !t.Failed(); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, seed) })
	}
}

// eachStrategy runs a test with the compaction options of each strategy.
func eachStrategy(t *testing.T, test func(t *testing.T, options string)) {
	for _, class := range compaction.Classes() {
		t.Run(class, func(t *testing.T) {
			t.Parallel()
			test(t, fmt.Sprintf("{'class': '%s'}", class))
		})
	}
}

func (w *world) runHistory() {
	for range *stepCount {
		w.step(w.run)
	}
	for _, table := range w.tables {
		w.check(table.readAll())
		w.checkCounts(table, false)
	}
}

func TestAnswersAndCountsWithManualCompaction(t *testing.T) {
	t.Parallel()
	eachSeed(t, 12, func(t *testing.T, seed uint64) {
		newWorld(t, seed, "{'class': 'SizeTieredCompactionStrategy', 'enabled': 'false'}").runHistory()
	})
}

func TestAnswersUnderEveryStrategy(t *testing.T) {
	eachStrategy(t, func(t *testing.T, options string) {
		eachSeed(t, 3, func(t *testing.T, seed uint64) { newWorld(t, seed, options).runHistory() })
	})
}

// runWithCuts is a history of the tables alone, with power cuts.
func (w *world) runWithCuts() {
	w.disk.cutWithin(200)
	if w.runHistory(); w.faults[powerCut] == 0 {
		w.Error("the power was never cut")
	}
}

func TestStampsThroughPowerCuts(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, seed uint64) {
		newWorld(t, seed, "{'class': 'ExpiryCompactionStrategy'}").runWithCuts()
	})
}
