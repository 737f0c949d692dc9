package simulation

import (
	"fmt"
	"time"
)

// action is one statement and its effect on the model.
type action struct {
	cql    string
	effect func()

	// again is a statement with the same effect whether or not cql took place.
	again string

	// done, if set, tells whether cql took place.
	done func() bool
}

// step plans a few random actions, and hands each to run.
func (w *world) step(run func(action)) {
	index := pick(w.random, 0, 0, 0, 1, 2)
	// A power cut may replace the model, so the table is looked up each time.
	t := func() *table { return w.tables[index] }
	call := func(procedure string) string { return fmt.Sprintf("CALL %s(tables = ['ks.%s'])", procedure, t().name) }

	if t().rules != nil && w.random.IntN(12) == 0 {
		w.stepRules(t, run)
	}
	switch choice := w.random.IntN(244); {
	case choice < 100:
		run(w.planWrite(t, w.random.IntN(partitions), w.random.IntN(firsts*seconds), nil))
	case choice < 112:
		w.writeNeighbors(t, run)
	case choice < 150:
		w.check(t().randomRead(w.random))
	case choice < 170:
		run(w.planAdvance(pick(w.random, time.Millisecond, 999*time.Millisecond, time.Second, 5*time.Second, 30*time.Second, 20*time.Minute)))
	case choice < 186:
		run(action{cql: call("flush"), effect: func() { t().source++ }})
		w.checkCounts(t(), true)
	case choice < 190:
		procedure := "compact"
		if !w.manual {
			procedure = pick(w.random, "compact", "garbagecollect")
		}
		run(action{cql: call(procedure), effect: func() {
			t().stored.compact(t().source, w.now, t().grace)
			t().source++
		}})
		w.checkCounts(t(), true)
	case choice < 191:
		run(action{cql: "TRUNCATE " + t().name, effect: func() { t().history, t().stored = facts{}, facts{} }})
	case choice < 194:
		w.reopen()
		w.checkAll()
		run(action{cql: "CALL settle()", effect: func() {}}) // which flushes if the log had a dropped index
		for _, t := range w.tables {
			if w.statistics(t).MemtableCells == 0 {
				t.source++ // it has been flushed
			}
		}
	case choice < 234:
		w.check(t().randomLookup(w.random))
	case choice < 238:
		w.rebuildIndex(t(), run)
	default:
		w.check(t().readAll())
		w.checkCounts(t(), false)
	}
}

// writeNeighbors writes adjacent rows alike, so that whole blocks die together.
func (w *world) writeNeighbors(t func() *table, run func(action)) {
	partition, start, ttl := w.random.IntN(partitions), w.random.IntN(firsts*seconds), pick(w.random, 0, 1, 10)
	deleting := w.random.IntN(4) == 0
	for row := start; row < min(start+30, firsts*seconds); row++ {
		run(w.planWrite(t, partition, row, func(s *write, first, second int) {
			if s.fixedTTL = &ttl; deleting {
				s.deleteRow(first, second)
			} else {
				s.insert(first, second)
			}
		}))
	}
}

func (w *world) planStatement(t func() *table, partition, row int, generate func(s *write, first, second int)) action {
	stamp := max(w.now*1000, w.lastStamp+1)
	s := &write{Rand: w.random, table: t(), partition: partition, now: w.now, timestamp: stamp}
	switch w.random.IntN(6) {
	case 0: // late
		s.timestamp -= w.random.Int64N(1 << w.random.IntN(28))
	case 1: // a tie, or nearly
		if rivals := t().history[place{partition, rowPoint(row/seconds, row%seconds)}]; len(rivals) > 0 {
			s.timestamp = pick(w.random, rivals...).timestamp + pick(w.random, int64(0), 0, 0, 1, -1)
		}
	}
	s.timestamp = max(s.timestamp, t().history.purgeableThrough(partition, w.now, t().grace)+2)
	s.timestamp = max(s.timestamp, t().expiredThrough(place{partition, rowPoint(row/seconds, row%seconds)}, w.now)+2)
	if generate == nil {
		generate = (*write).generate
	}
	generate(s, row/seconds, row%seconds)
	return action{cql: s.cql(w.ownStamps || s.timestamp != stamp), again: s.cql(true), effect: func() {
		w.lastStamp = stamp
		for _, apply := range s.apply {
			apply(t())
		}
	}}
}

func (w *world) planAdvance(d time.Duration) action {
	return action{cql: fmt.Sprintf("ADVANCE CLOCK %dms", d.Milliseconds()), effect: func() {
		for _, t := range w.tables {
			t.erase(w.now, w.now+d.Milliseconds())
		}
		w.now += d.Milliseconds()
	}}
}
