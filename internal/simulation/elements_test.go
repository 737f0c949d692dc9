package simulation

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// element is a value and when it expires, in milliseconds or never.
type element struct {
	value  int
	expiry int64
}

// basket is a row: the live elements of its list l, its set s, the fields u.x and
// u.y, and its marker. Writes arrive in order, so the newest simply wins.
type basket map[string][]element

const basketCount, elementValues = 4, 5

func (b basket) index(column string, value int) int {
	return slices.IndexFunc(b[column], func(e element) bool { return e.value == value })
}

func (b basket) remove(column string, unwanted func(element) bool) {
	if b[column] = slices.DeleteFunc(b[column], unwanted); len(b[column]) == 0 {
		delete(b, column)
	}
}

func (b basket) removeValue(column string, value int) {
	b.remove(column, func(e element) bool { return e.value == value })
}

func (b basket) addToSet(e element) {
	b.removeValue("s", e.value)
	b["s"] = append(b["s"], e)
	slices.SortFunc(b["s"], func(x, y element) int { return x.value - y.value })
}

// shown returns a column's values and their TTLs, as JSON.
func (b basket) shown(column string, now int64) (values, ttls string) {
	var all, left []any
	for _, e := range b[column] {
		if all, left = append(all, e.value), append(left, nil); e.expiry != never {
			left[len(left)-1] = (e.expiry - now + 999) / 1000
		}
	}
	show := func(items []any) string {
		text, _ := json.Marshal(items)
		if strings.HasPrefix(column, "u.") {
			return strings.Trim(string(text), "[]")
		}
		return strings.ReplaceAll(string(text), ",", ", ")
	}
	return show(all), show(left)
}

// randomCondition returns a clause for an UPDATE or a DELETE, and whether it holds.
func (b basket) randomCondition(random *rand.Rand) (string, bool) {
	n := random.IntN(elementValues)
	switch random.IntN(10) {
	case 0:
		return " IF EXISTS", len(b) > 0
	case 1:
		return fmt.Sprint(" IF s CONTAINS ", n), b.index("s", n) >= 0
	case 2:
		return fmt.Sprint(" IF l[0] != ", n), b.index("l", n) != 0
	case 3:
		return fmt.Sprint(" IF u.x >= ", n), b["u.x"] != nil && b["u.x"][0].value >= n
	case 4:
		return " IF s = null", b["s"] == nil
	}
	return "", true
}

// randomWrite returns a statement on row c, its effect, and whether its condition holds.
func (b basket) randomWrite(random *rand.Rand, c int, now int64) (cql string, effect func(), holds bool) {
	ttl, n, i := pick(random, 0, 1, 2, 10, 60), random.IntN(elementValues), random.IntN(max(len(b["l"]), 1))
	e := element{n, never}
	if ttl > 0 {
		e.expiry = now + int64(ttl)*1000
	}
	condition, holds := b.randomCondition(random)
	where := fmt.Sprintf(" WHERE p = 0 AND c = %d%s", c, condition)
	set := func(format string, args ...any) string {
		return fmt.Sprintf("UPDATE baskets USING TTL %d SET %s%s", ttl, fmt.Sprintf(format, args...), where)
	}
	choices := map[string]func(){
		set("l = l + [%d]", n):            func() { b["l"] = append(b["l"], e) },
		set("l += [%d, %[1]d]", n):        func() { b["l"] = append(b["l"], e, e) },
		set("l = [%d, 9] + l", n):         func() { b["l"] = slices.Insert(b["l"], 0, e, element{9, e.expiry}) },
		set("l = l - [%d]", n):            func() { b.removeValue("l", n) },
		set("l = [%d], s = {%[1]d}", n):   func() { b["l"], b["s"] = []element{e}, []element{e} },
		set("s = s + {%d}", n):            func() { b.addToSet(e) },
		set("s += {%d, 9}", n):            func() { b.addToSet(e); b.addToSet(element{9, e.expiry}) },
		set("s = s - {%d}", n):            func() { b.removeValue("s", n) },
		set("u.x = %d", n):                func() { b["u.x"] = []element{e} },
		set("u = {y: %d}", n):             func() { delete(b, "u.x"); b["u.y"] = []element{e} },
		"DELETE u.y FROM baskets" + where: func() { delete(b, "u.y") },
		"DELETE FROM baskets" + where:     func() { clear(b) },
	}
	if b["l"] != nil {
		choices[set("l[%d] = %d", i, n)] = func() { b["l"][i] = e }
		choices[fmt.Sprintf("DELETE l[%d] FROM baskets%s", i, where)] = func() { b["l"][i].value = -1; b.removeValue("l", -1) }
	}
	if random.IntN(12) == 0 {
		cql = fmt.Sprintf("INSERT INTO baskets (p, c, s) VALUES (0, %d, {%d}) IF NOT EXISTS USING TTL %d", c, n, ttl)
		return cql, func() { b["marker"], b["s"] = []element{e}, []element{e} }, len(b) == 0
	}
	cql = pick(random, slices.Sorted(maps.Keys(choices))...)
	return cql, choices[cql], holds
}

// basketWorld has one partition of baskets.
type basketWorld struct {
	*world
	baskets [basketCount]basket
}

// write changes one row, or several in a batch, which is applied whole or not at all.
func (w *basketWorld) write() {
	var statements []string
	var effects []func()
	applies := true
	for _, c := range w.random.Perm(basketCount)[:pick(w.random, 1, 1, 1, 2, 3)] {
		cql, effect, holds := w.baskets[c].randomWrite(w.random, c, w.now)
		statements, effects, applies = append(statements, cql), append(effects, effect), applies && holds
	}
	cql := strings.Join(statements, "; ")
	if len(statements) > 1 {
		cql = "BEGIN BATCH " + cql + " APPLY BATCH"
	}
	verdict := w.execute(cql)
	if (verdict != nil) != strings.Contains(cql, " IF ") || verdict != nil && strings.Contains(verdict[0], "true") != applies {
		w.Fatalf("the verdict is %q, though it is %t that the conditions hold", verdict, applies)
	}
	for i := 0; applies && i < len(effects); i++ {
		effects[i]()
	}
}

func (w *basketWorld) advance(milliseconds int64) {
	w.execute(fmt.Sprintf("ADVANCE CLOCK %dms", milliseconds))
	w.now += milliseconds
	for _, b := range w.baskets {
		for column := range b {
			b.remove(column, func(e element) bool { return e.expiry <= w.now })
		}
	}
}

// checkBaskets reads all rows, or those that an index or a filter finds by an element.
func (w *basketWorld) checkBaskets() {
	filter, n := pick(w.random, "", "", "l", "s"), w.random.IntN(elementValues)
	var want []string
	for c, b := range w.baskets {
		if len(b) == 0 || filter != "" && b.index(filter, n) < 0 {
			continue
		}
		row := []any{c}
		for _, column := range []string{"l", "s", "u.x", "u.y"} {
			values, ttls := b.shown(column, w.now)
			row = append(row, values, ttls)
		}
		want = append(want, formatRow(row))
	}
	cql := "SELECT c"
	for _, column := range []string{"l", "s", "u.x", "u.y"} {
		cql += fmt.Sprintf(", to_json(%s), to_json(ttl(%[1]s))", column)
	}
	if cql += " FROM baskets WHERE p = 0"; filter != "" {
		cql += fmt.Sprintf(" AND %s CONTAINS %d ALLOW FILTERING", filter, n)
	}
	if got := w.execute(cql); !slices.Equal(got, want) {
		w.Fatalf("%s gives\n%q, want\n%q", cql, got, want)
	}
}

func TestListsSetsFieldsAndConditionsAsTimePasses(t *testing.T) {
	eachStrategy(t, func(t *testing.T, options string) {
		eachSeed(t, 2, func(t *testing.T, seed uint64) {
			w := &basketWorld{world: newEmptyWorld(t, seed, false)}
			for c := range w.baskets {
				w.baskets[c] = basket{}
			}
			w.execute("CREATE TYPE pair (x int, y int)")
			w.execute(fmt.Sprintf("CREATE TABLE baskets (p int, c int, l list<int>, s set<int>, u pair, PRIMARY KEY (p, c)) "+
				"WITH gc_grace_seconds = %d AND compaction = %s", pick(w.random, 0, 5), options))
			w.execute(fmt.Sprintf("CREATE INDEX ON baskets (%s)", pick(w.random, "l", "s")))
			for range *stepCount {
				switch choice := w.random.IntN(100); {
				case choice < 75:
					w.write()
				case choice < 90:
					w.advance(pick(w.random, int64(1), 999, 1000, 1000, 8000))
				case choice < 99:
					w.execute(pick(w.random, "CALL flush()", "CALL flush()", "CALL compact()"))
				default:
					w.reopen()
				}
				w.checkBaskets()
			}
		})
	})
}
