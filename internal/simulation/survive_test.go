package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// run does an action. If a fault strikes, the store must have all that it had, and
// the action whole; or, unless it was acknowledged, not at all.
func (w *world) run(a action) {
	struck, err := w.expose(func() error { return w.try(a.cql, nil) })
	if struck == noFault {
		a.effect()
		return
	}
	before := w.state.clone()
	a.effect()
	judge := func(differences func(state) string) {
		without := "it was acknowledged"
		if err != nil {
			without = differences(before)
		}
		if without == "" {
			return
		}
		if with := differences(w.state); with != "" {
			w.Fatalf("without the last action, %s\nwith it, %s", without, with)
		}
	}
	if !struck.isCrash() {
		judge(w.answerDifference) // reads go on
	}
	w.overcome(struck)
	judge(w.difference)
	if err != nil {
		w.complete(a)
	}
	if w.alsoCheck != nil {
		w.alsoCheck()
	}
}

// attempt runs work, and has the store carry on if a fault strikes. It reports
// whether the work was acknowledged.
func (w *world) attempt(work func() error) bool {
	struck, err := w.expose(work)
	if struck != noFault {
		w.overcome(struck)
	}
	return err == nil
}

// expose runs work, which may fail only for a fault, and then must name it.
func (w *world) expose(work func() error) (fault, error) {
	w.Helper()
	struck, err := w.disk.expose(work)
	if struck == noFault {
		w.must(err)
		return struck, nil
	}
	w.faults[struck]++
	w.trace = append(w.trace, fmt.Sprintf("-- %s: %v", struck, err))
	if err != nil && !strings.Contains(err.Error(), struck.cause().Error()) {
		w.Fatalf("a %s gave an error without its cause: %v", struck, err)
	}
	return struck, err
}

// overcome leaves the store running again after a fault. One that did not crash
// must take writes once the disk does, unless it asks to be reopened.
func (w *world) overcome(struck fault) {
	if struck.isCrash() || w.disk.random.IntN(4) == 0 {
		w.reopen()
		return
	}
	w.disk.mend()
	_ = w.try("CALL settle()", nil) // background work is retried, and some waits for a flush to restart the log
	err := w.try("CALL settle()", nil)
	if err == nil {
		err = w.try("DELETE FROM notes WHERE n = -1", nil)
	}
	if err != nil && strings.Contains(err.Error(), "until the store is reopened") {
		w.reopen()
		return
	}
	w.must(err)
}

// reopen closes the store, if it has not crashed, and opens it until no fault
// comes between.
func (w *world) reopen() {
	w.trace = append(w.trace, "-- restart")
	struck := w.disk.struck
	if struck == noFault {
		struck, _ = w.expose(w.store.Close)
	}
	for again := true; again; again = struck != noFault {
		if w.store.Close(); struck != noFault {
			w.disk.mend()
		}
		if struck, _ = w.expose(w.tryOpen); struck.isCrash() {
			w.faults[inRecovery]++
		}
	}
	w.checkForOrphans()
}

// complete brings the store to the model's state, whether or not it kept a.
func (w *world) complete(a action) {
	switch {
	case a.done != nil && a.done():
	case a.again != "":
		w.execute(a.again)
	case strings.HasPrefix(a.cql, "ADVANCE") && w.clock() == w.now:
	default:
		w.execute(a.cql)
	}
	if !w.ownStamps { // the store's next stamp is unknown until the clock has passed its last
		advance := w.planAdvance(10 * time.Millisecond)
		w.execute(advance.cql)
		advance.effect()
	}
}

func (w *world) clock() int64 { return int64(w.store.Store().Now()) }

// answerDifference says how the store's answers differ from a model's.
func (w *world) answerDifference(from state) string {
	if w.clock() != from.now {
		return fmt.Sprintf("the clock is off by %d ms", w.clock()-from.now)
	}
	for _, t := range from.tables {
		if difference := w.disagreement(t.readAll(), from.now); difference != "" {
			return difference
		}
	}
	return w.ledgerDifference(from)
}

// difference is answerDifference, and also looks into the indexes.
func (w *world) difference(from state) string {
	w.disk.inARow = 0
	difference := w.answerDifference(from)
	for _, t := range from.tables {
		if difference == "" {
			difference = w.entryDifference(t, from.now)
		}
	}
	return difference
}

func (w *world) checkAll() {
	w.Helper()
	if difference := w.difference(w.state); difference != "" {
		w.Fatal(difference)
	}
}

// checkForOrphans fails if a store that has just opened has a file that it does not need.
func (w *world) checkForOrphans() {
	store := w.store.Store()
	names, err := w.disk.live.List("data")
	w.must(err)
	orphans := 0
	for _, name := range names {
		if strings.HasSuffix(name, ".sst") || strings.HasSuffix(name, ".tmp") {
			orphans++
		}
	}
	var tables []string
	for _, spec := range store.Catalog().Tables {
		orphans -= store.Table(spec.ID).Usage().Files
		if slices.Contains(tables, spec.Name) {
			w.Fatalf("there are two tables named %s", spec.Name)
		}
		tables = append(tables, spec.Name)
	}
	if orphans != 0 {
		w.Fatalf("%d of %v belong to no table", orphans, names)
	}
	directories, _ := w.disk.live.List("data/snapshots") // which need not exist
	snapshots, err := store.Snapshots()
	if w.must(err); len(directories) != len(snapshots) {
		w.Fatalf("only %d of %v are snapshots", len(snapshots), directories)
	}
}
