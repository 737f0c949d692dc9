package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"
)

// The model of expiry rules is eager, as a sweeper that never slept would be:
// whenever anything happens, it erases the rows that are due. It keeps no past.

const never = math.MaxInt64

type rule struct {
	column string
	after  int64
	where  filter
	paused bool

	// instants has what the period of each row runs from.
	instants map[place]int64
}

var ruleFilters = []filter{
	{"", func(row) bool { return true }},
	{"", func(row) bool { return true }},
	{" WHERE a IS NOT NULL", func(r row) bool { return r.cells[slot{"a", noElement}].value != "" }},
	{" WHERE b IN ('0', '1')", func(r row) bool { return slices.Contains([]string{"0", "1"}, r.cells[slot{"b", noElement}].value) }},
	{" WHERE m CONTAINS KEY 1 AND c2 > 1", func(r row) bool { return r.cells[slot{"m", 1}].value != "" && r.second > 1 }},
}

func cloneRules(rules map[string]rule) map[string]rule {
	rules = maps.Clone(rules)
	for name, r := range rules {
		r.instants = maps.Clone(r.instants)
		rules[name] = r
	}
	return rules
}

func earliest(cells map[slot]fact, column string) (first int64) {
	first = never
	for at, f := range cells {
		var instant int64
		if _, err := fmt.Sscan(f.value, &instant); at.column == column && err == nil {
			first = min(first, instant)
		}
	}
	return first
}

// erase removes the values of the rows that fall due in a stretch of time.
func (t *table) erase(from, through int64) {
	for _, r := range t.rules {
		for at, instant := range r.instants {
			if r.paused || instant > through-r.after {
				continue
			}
			cells := t.history.liveAt(at, max(from, instant+r.after))
			if len(cells) > 0 && r.where.holds(row{second: (at.point%pointsPerFirst - 2) / 2, cells: cells}) {
				for _, all := range []facts{t.history, t.stored} {
					all[at] = slices.DeleteFunc(winners(all[at]), func(f fact) bool { return f.kind <= expiring })
				}
			}
		}
	}
}

// notice updates the instants of the rows that have facts which were not in before.
func (t *table) notice(before facts, now int64) {
	for at, all := range t.history {
		added := all[len(before[at]):]
		if len(added) == 0 || at.point == staticPoint {
			continue
		}
		was := before.liveAt(at, now)
		for _, r := range t.rules {
			if len(was) == 0 || slices.ContainsFunc(added, func(f fact) bool { return f.column == r.column || deletesAny(f, was) }) {
				r.instants[at] = earliest(t.history.liveAt(at, now), r.column)
			}
		}
	}
}

func deletesAny(f fact, cells map[slot]fact) bool {
	return f.kind >= rowDeletion && slices.ContainsFunc(slices.Collect(maps.Values(cells)), func(c fact) bool { return hides(f, c) })
}

// expiredThrough returns the newest timestamp of a cell in a ruled row whose TTL
// has passed. The model does not say whether a rule has since taken that too.
func (t *table) expiredThrough(at place, now int64) int64 {
	newest := int64(math.MinInt64)
	for _, f := range t.history[at] {
		if t.rules != nil && f.kind == expiring && !f.live(now) {
			newest = max(newest, f.timestamp)
		}
	}
	return newest
}

func (w *write) instant() string {
	return fmt.Sprint(w.now + pick(w.Rand, int64(-60_000), -1, 0, 0, 1, 1000, 3000, 10_000, 3_000_000))
}

// changeInstants writes to the columns that rules run from.
func (w *write) changeInstants(first, second int) {
	point, value, key := rowPoint(first, second), w.instant(), w.IntN(3)
	target, at := "at", slot{"at", noElement}
	if w.IntN(2) == 0 {
		target, at = fmt.Sprintf("ats[%d]", key), slot{"ats", key}
	}
	if w.chooseTTL(); w.IntN(6) == 0 {
		value = "null"
		w.record(point, fact{slot: at, kind: cellDeletion})
	} else {
		w.recordValue(point, at, value)
	}
	w.head, w.tail = "UPDATE "+w.table.name, " SET "+target+" = "+value+w.whereRow(first, second)
}

// planWrite batches a write to a ruled table with others to the same row, and
// with a note of itself. Unlike other writes it cannot be repeated to be sure of
// it, since it may have ended its row.
func (w *world) planWrite(t func() *table, partition, row int, generate func(s *write, first, second int)) action {
	members := []action{w.planStatement(t, partition, row, generate)}
	if t().rules == nil {
		if w.tables[0].rules != nil { // marking rows for a new rule uses up stamps
			members[0].cql = members[0].again
		}
		return members[0]
	}
	for range pick(w.random, 0, 0, 1, 2) {
		members = append(members, w.planStatement(t, partition, row, pick(w.random, nil, (*write).changeInstants, (*write).changeInstants)))
	}
	cql, note := "BEGIN BATCH ", len(w.trace)
	for _, member := range members {
		cql += member.again + "; "
	}
	return action{
		cql:  fmt.Sprintf("%sINSERT INTO notes (n) VALUES (%d); APPLY BATCH", cql, note),
		done: func() bool { return len(w.execute(fmt.Sprint("SELECT n FROM notes WHERE n = ", note))) > 0 },
		effect: func() {
			before := t().history.clone()
			for _, member := range members {
				member.effect()
			}
			t().notice(before, w.now)
			t().erase(w.now, w.now)
		},
	}
}

func (w *world) planRuleChange(t func() *table) action {
	name, after := fmt.Sprint(t().name, "_rule", w.random.IntN(3)), pick(w.random, int64(0), 1, 1000, 5000, 5000, 15_000, 15_000, 1_500_000)
	r, exists := t().rules[name]
	var cql string
	switch choice := w.random.IntN(6); {
	case !exists:
		r = rule{column: pick(w.random, "at", "ats"), after: after, where: pick(w.random, ruleFilters...), instants: map[place]int64{}}
		for at := range t().history {
			r.instants[at] = earliest(t().history.liveAt(at, w.now), r.column)
		}
		cql = fmt.Sprintf("CREATE EXPIRY IF NOT EXISTS %s ON %s (%s) AFTER %dms%s", name, t().name, r.column, after, r.where.cql)
	case choice < 2:
		return action{cql: "DROP EXPIRY IF EXISTS " + name, effect: func() { delete(t().rules, name) }}
	case choice < 4:
		r.after, cql = after, fmt.Sprintf("ALTER EXPIRY %s AFTER %dms", name, after)
	case r.paused:
		r.paused, cql = false, "RESUME EXPIRY "+name
	default:
		r.paused, cql = true, "PAUSE EXPIRY "+name
	}
	return action{cql: cql, effect: func() {
		t().rules[name] = r
		t().erase(w.now, w.now)
	}}
}

// stepRules changes a rule, and goes on working before the store has caught up.
// It keeps to a few rows, so that each meets many events.
func (w *world) stepRules(t func() *table, run func(action)) {
	const busyRows = 3
	for step := range 1 + w.random.IntN(16) {
		switch choice := w.random.IntN(12); {
		case step == 0, choice == 0:
			run(w.planRuleChange(t))
		case choice < 4:
			w.skip(pick(w.random, time.Millisecond, time.Second, 2*time.Second, 10*time.Second))
		case choice < 5:
			run(action{cql: "CALL flush()", effect: func() {}})
		case choice < 7:
			run(w.planWrite(t, 0, w.random.IntN(busyRows), (*write).deleteOlderPart))
		default:
			for row := range busyRows {
				run(w.planWrite(t, 0, row, pick(w.random, nil, (*write).insert, (*write).changeInstants)))
			}
		}
		w.check(pick(w.random, t().readAll(), t().readAll(), t().randomRead(w.random), t().randomLookup(w.random)))
	}
}

// deleteOlderPart deletes a range at a timestamp that may split a row in it.
func (w *write) deleteOlderPart(first, second int) {
	if stored := winners(w.table.history[place{w.partition, rowPoint(first, second)}]); len(stored) > 0 {
		w.timestamp = pick(w.Rand, stored...).timestamp
	}
	w.deleteSlice(slice{fmt.Sprint(" AND c1 = ", first), first*pointsPerFirst + 1, (first+1)*pointsPerFirst - 1}, rangeDeletion)
}

// skip moves the clock, and leaves undone the work that falls due.
func (w *world) skip(d time.Duration) {
	w.trace = append(w.trace, fmt.Sprint("-- skip ", d))
	ctx, cancel := context.WithCancel(w.Context())
	cancel()
	w.disk.withoutCuts(func() {
		if err := w.store.Store().AdvanceClock(ctx, d); !errors.Is(err, context.Canceled) {
			w.must(err)
		}
	})
	w.planAdvance(d).effect()
}

// withRules readies the tables that have columns for expiry rules.
func (w *world) withRules() *world {
	w.execute("CREATE TABLE notes (n int PRIMARY KEY)")
	for _, t := range w.tables {
		if !t.keyOnly {
			w.execute("ALTER TABLE " + t.name + " ADD (at timestamp, ats map<int, timestamp>)")
			t.rules = map[string]rule{}
		}
	}
	return w
}

func TestRulesUnderEveryStrategy(t *testing.T) {
	eachStrategy(t, func(t *testing.T, options string) {
		eachSeed(t, 1, func(t *testing.T, seed uint64) { newWorld(t, seed, options).withRules().runHistory() })
	})
}

func TestRulesThroughPowerCuts(t *testing.T) {
	eachStrategy(t, func(t *testing.T, options string) {
		eachSeed(t, 1, func(t *testing.T, seed uint64) { newWorld(t, seed, options).withRules().runWithCuts() })
	})
}
