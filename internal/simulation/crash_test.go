package simulation

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/compaction"
)

var faultCount = flag.Int("faults", 0, "how many power cuts or failures of the disk in all, or damaged files for each seed")

// inRecovery counts, among the faults, the crashes that came while a store opened.
const inRecovery fault = "crash in recovery"

// crashWorld drives every model in one store, and so every kind of statement.
type crashWorld struct{ *timedWorld }

func newCrashWorld(t *testing.T, seed uint64) crashWorld {
	classes := compaction.Classes()
	options := fmt.Sprintf("{'class': '%s'}", classes[seed%uint64(len(classes))])
	w := crashWorld{&timedWorld{world: newWorld(t, seed, options).withRules().withLedger()}}
	w.createTimed(options, w.random.IntN(2) == 0)
	full := w.tables[0]
	for _, i := range w.random.Perm(len(full.indexTargets()))[2:] { // each makes every crash dearer
		w.execute("DROP INDEX " + full.indexName(i))
	}
	w.ownStamps, w.alsoCheck = true, w.checkTimed
	return w
}

func (w crashWorld) step() {
	switch w.random.IntN(4) {
	case 0:
		w.stepLedger()
	case 1:
		w.stepTimed(w.timedWorld.step)
	default:
		w.world.step(w.world.run)
	}
}

// stepTimed runs a step that knows only the timeline, and has the other models follow.
func (w crashWorld) stepTimed(step func()) {
	w.followClock()
	faults := maps.Clone(w.faults)
	step()
	w.planAdvance(time.Duration(w.clock()-w.now) * time.Millisecond).effect()
	if !maps.Equal(w.faults, faults) {
		w.checkAll()
	}
}

func (w crashWorld) checkTimed() {
	w.followClock()
	w.checkContents()
}

func (w crashWorld) runSteps(steps int) {
	for step := range steps {
		if step == steps/8 {
			w.stepTimed(w.startLog)
		}
		w.step()
	}
	w.stepTimed(w.checkLog)
	w.checkAll()
	w.checkTimed()
}

func (w crashWorld) runHistory(steps int) {
	w.runSteps(steps)
	w.checkNothingIsLeftOver()
}

// checkNothingIsLeftOver fails if a file is damaged, or a flush leaves any of the log.
func (w crashWorld) checkNothingIsLeftOver() {
	w.execute("CALL flush()")
	w.disk.withoutCuts(w.reopen)
	for _, verdict := range w.verify() {
		w.Error(verdict)
	}
	for _, spec := range w.store.Store().Catalog().Tables {
		_, err := w.store.Store().Table(spec.ID).Flush(w.Context())
		w.must(err)
	}
	for path := range imageOf(w.disk.live) {
		if filepath.Ext(path) == ".log" {
			w.Errorf("%s is left after a flush", path)
		}
	}
}

// strike runs histories with faults, until enough of those counted have struck.
func strike(t *testing.T, usual int, counted []fault, faults ...fault) {
	t.Parallel()
	total, seed := map[fault]int{}, *firstSeed
	for struck := 0; struck < cmp.Or(*faultCount, usual) && !t.Failed() && (*seedCount == 0 || seed < *firstSeed+*seedCount); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newCrashWorld(t, seed)
			w.disk.faults = faults
			w.disk.cutWithin(pick(w.random, 12, 25, 60))
			w.runHistory(*stepCount / 2)
			for f, count := range w.faults {
				if total[f] += count; slices.Contains(counted, f) {
					struck += count
				}
			}
			t.Log("so far: ", total)
		})
	}
}

func TestCrashes(t *testing.T) {
	strike(t, 200, []fault{powerCut}, append(slices.Repeat([]fault{powerCut}, 9), kill)...)
}

func TestFailingDisks(t *testing.T) {
	failures := []fault{glitch, brokenDisk, fullDisk}
	strike(t, 100, failures, append(failures, glitch, powerCut)...)
}
