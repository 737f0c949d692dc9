package simulation

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/compaction"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seedCount = flag.Uint64("seeds", 0, "how many seeds to run in each configuration")
	stepCount = flag.Int("steps", 250, "the steps in each history")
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
		w.step(func(a action) {
			w.execute(a.cql)
			a.effect()
		})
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

func TestPowerCuts(t *testing.T) {
	eachStrategy(t, func(t *testing.T, options string) {
		eachSeed(t, 2, func(t *testing.T, seed uint64) { newWorld(t, seed, options).runWithCuts() })
	})
}

func (w *world) runWithCuts() {
	cuts := 0
	w.disk.cutWithin(200)
	for range *stepCount {
		w.step(func(a action) {
			if w.execute(a.cql); w.recoverFromCut(&a) {
				cuts++
			} else {
				a.effect()
			}
		})
		if w.recoverFromCut(nil) { // during a restart
			cuts++
		}
	}
	if cuts == 0 {
		w.Error("the power was never cut")
	}
}

// recoverFromCut reopens the store if the power was cut, and checks that it has
// every acknowledged write, and the action in flight whole or not at all.
func (w *world) recoverFromCut(inFlight *action) bool {
	if !w.disk.reboot() {
		return false
	}
	for cut := true; cut; cut = w.disk.reboot() {
		w.trace = append(w.trace, "-- power cut")
		w.must(w.store.Close())
		w.disk.cutWithin(pick(w.random, 10, 300)) // sometimes during the recovery
		w.open()
	}
	before := w.state.clone()
	differsFromBefore := w.differences(before)
	if inFlight != nil {
		inFlight.effect()
	}
	if differsFromAfter := w.differences(w.state); differsFromBefore != "" && differsFromAfter != "" {
		w.Fatalf("without the last action, %s\nwith it, %s", differsFromBefore, differsFromAfter)
	}
	w.checkForOrphans()
	if inFlight != nil {
		w.disk.withoutCuts(func() { w.complete(inFlight) })
	}
	return true
}

// complete brings the store to the model's state, whether or not it kept a.
func (w *world) complete(a *action) {
	switch {
	case a.done != nil && a.done():
	case a.again != "":
		w.execute(a.again)
	case strings.HasPrefix(a.cql, "ADVANCE") && w.clock() == w.now:
	default:
		w.execute(a.cql)
	}
	// The store's next stamp is unknown until the clock has passed its last.
	advance := w.planAdvance(10 * time.Millisecond)
	w.execute(advance.cql)
	advance.effect()
}

func (w *world) clock() int64 { return int64(w.store.Store().Now()) }

func (w *world) differences(from state) string {
	if w.clock() != from.now {
		return fmt.Sprintf("the clock is off by %d ms", w.clock()-from.now)
	}
	for _, t := range from.tables {
		if difference := w.disagreement(t.readAll(), from.now); difference != "" {
			return difference
		}
		if difference := w.entryDifference(t, from.now); difference != "" {
			return difference
		}
	}
	return ""
}

func (w *world) checkForOrphans() {
	names, err := w.disk.live.List("data")
	w.must(err)
	var orphans int64
	for _, name := range names {
		if strings.HasSuffix(name, ".sst") || strings.HasSuffix(name, ".tmp") {
			orphans++
		}
	}
	for _, spec := range w.store.Store().Catalog().Tables {
		stats, err := w.store.Store().Table(spec.ID).Stats(w.Context(), false)
		w.must(err)
		orphans -= int64(stats.Files)
	}
	if orphans != 0 {
		w.Fatalf("%d of %v belong to no table", orphans, names)
	}
}
