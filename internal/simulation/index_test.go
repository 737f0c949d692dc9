package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// indexTargets are what the tables have indexes on. A table of keys has the first.
var indexTargets = []string{"c2", "a", "s", "VALUES(m)", "KEYS(m)", "ENTRIES(m)"}

func (t *table) indexTargets() []string {
	if t.keyOnly {
		return indexTargets[:1]
	}
	return indexTargets
}

func (t *table) indexName(i int) string { return fmt.Sprintf("%s_%d", t.name, i) }

func (t *table) createIndex(i int) string {
	return fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s ON %s (%s) USING 'sai'", t.indexName(i), t.name, indexTargets[i])
}

// rebuildIndex drops an index and builds it again, which changes no answer.
func (w *world) rebuildIndex(t *table, run func(action)) {
	i := w.random.IntN(len(t.indexTargets()))
	run(action{cql: "DROP INDEX IF EXISTS " + t.indexName(i), effect: func() {}})
	run(action{cql: t.createIndex(i), effect: func() {}})
	run(w.planAdvance(time.Millisecond)) // past the stamps that the build took
}

// row is a row as a filter sees it. Second is noElement if it has only static cells.
type row struct {
	second        int
	static, cells map[slot]fact
}

// filter is a relation that an index answers.
type filter struct {
	cql   string
	holds func(row) bool
}

func (t *table) randomFilter(random *rand.Rand) filter {
	value, key, second := (&write{Rand: random}).text(), random.IntN(mapKeys), random.IntN(seconds)
	filters := []filter{
		{fmt.Sprint("c2 = ", second), func(r row) bool { return r.second == second }},
		{fmt.Sprint("c2 > ", second), func(r row) bool { return r.second > second }},
		{fmt.Sprint("c2 <= ", second), func(r row) bool { return r.second != noElement && r.second <= second }},
		{"a = '" + value + "'", func(r row) bool { return r.cells[slot{"a", noElement}].value == value }},
		{"s = '" + value + "'", func(r row) bool { return r.static[slot{"s", noElement}].value == value }},
		{fmt.Sprintf("m[%d] = '%s'", key, value), func(r row) bool { return r.cells[slot{"m", key}].value == value }},
		{fmt.Sprint("m CONTAINS KEY ", key), func(r row) bool { return r.cells[slot{"m", key}].value != "" }},
		{"m CONTAINS '" + value + "'", func(r row) bool {
			return slices.ContainsFunc(ordered(mapKeys, false), func(key int) bool { return r.cells[slot{"m", key}].value == value })
		}},
	}
	if t.keyOnly {
		filters = filters[:3]
	}
	return pick(random, filters...)
}

// randomLookup allows filtering only so that it is valid while an index is
// being rebuilt. An index that exists is used regardless.
func (t *table) randomLookup(random *rand.Rand) read {
	r := t.readAll()
	var relations []string
	for range pick(random, 1, 1, 2, 3) {
		f := t.randomFilter(random)
		if !slices.ContainsFunc(relations, func(other string) bool { return other[0] == f.cql[0] && other[0] != 'm' }) {
			relations, r.filters = append(relations, f.cql), append(r.filters, f)
		}
	}
	if partition := random.IntN(3 * partitions); partition < partitions {
		relations, r.partitions = append(relations, fmt.Sprint("p = ", partition)), []int{partition}
	}
	r.where = " WHERE " + strings.Join(relations, " AND ") + " ALLOW FILTERING"
	return r
}

func (r read) passes(candidate row) bool {
	return !slices.ContainsFunc(r.filters, func(f filter) bool { return !f.holds(candidate) })
}

// entries returns how many live entries each index should have: one for each
// live cell of its column, or on a key column, each row's entry and element.
func (t *table) entries(now int64) map[string]int64 {
	counts := map[string]int64{}
	for at := range t.history {
		ownEntry := int64(0)
		for live := range t.history.liveAt(at, now) {
			if live.column == "ats" {
				counts["c2"]++
				continue
			}
			if live.element != noElement {
				for _, target := range []string{"c2", "VALUES(m)", "KEYS(m)", "ENTRIES(m)"} {
					counts[target]++
				}
				continue
			}
			if counts[live.column]++; at.point != staticPoint {
				ownEntry = 1
			}
		}
		counts["c2"] += ownEntry
	}
	return counts
}

// entryDifference says which index has a stale entry, or lacks one.
func (w *world) entryDifference(t *table, now int64) string {
	store, want := w.store.Store(), t.entries(now)
	for _, spec := range store.Catalog().Tables {
		if spec.Name == "ks."+t.name { // entries go once their rows are marked for a new rule
			w.must(store.Table(spec.ID).Mend(w.Context()))
		}
		for i, target := range t.indexTargets() {
			if spec.Name != "ks."+t.name+"."+t.indexName(i) {
				continue
			}
			stats, err := store.Table(spec.ID).Stats(w.Context(), true)
			if w.must(err); stats.LiveCells != want[target] {
				return fmt.Sprintf("the index on %s (%s) has %d entries, want %d", t.name, target, stats.LiveCells, want[target])
			}
		}
	}
	return ""
}
