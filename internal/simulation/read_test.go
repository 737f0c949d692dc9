package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// read is a SELECT.
type read struct {
	table      *table
	partitions []int
	slice      slice
	where      string
	reversed   bool
	limit      int
	filters    []filter
}

func (t *table) readAll() read {
	return read{table: t, partitions: t.partitionByToken, slice: wholePartition}
}

func (t *table) randomRead(random *rand.Rand) read {
	partition := random.IntN(partitions)
	r := read{table: t, partitions: []int{partition}, slice: wholePartition, limit: pick(random, 0, 0, 1, 7)}
	switch first, second := random.IntN(firsts), random.IntN(seconds); random.IntN(4) {
	case 0:
		r.slice = slice{fmt.Sprintf(" AND c1 = %d AND c2 = %d", first, second), rowPoint(first, second), rowPoint(first, second)}
	case 1, 2:
		r.slice = randomSlice(random)
	}
	r.where = fmt.Sprintf(" WHERE p = %d%s", partition, r.slice.cql)
	if r.reversed = random.IntN(2) == 0; r.reversed {
		r.where += " ORDER BY c1 " + direction(!t.descending[0])
	}
	if r.limit > 0 {
		r.where += fmt.Sprint(" LIMIT ", r.limit)
	}
	return r
}

func (r read) cql() string {
	columns := "p, c1, c2"
	if !r.table.keyOnly {
		columns += ", s, a, TTL(a), WRITETIME(a), b, m"
	}
	return fmt.Sprintf("SELECT %s FROM %s%s", columns, r.table.name, r.where)
}

// answer works out the rows that r should return.
func (r read) answer(now int64) (rows []string) {
	for _, partition := range r.partitions {
		static := r.table.history.liveAt(place{partition, staticPoint}, now)
		hasRows := false
		for _, first := range ordered(firsts, r.table.descending[0] != r.reversed) {
			for _, second := range ordered(seconds, r.table.descending[1] != r.reversed) {
				if point := rowPoint(first, second); point >= r.slice.from && point <= r.slice.to {
					if cells := r.table.history.liveAt(place{partition, point}, now); len(cells) > 0 {
						if hasRows = true; r.passes(row{second, static, cells}) {
							rows = append(rows, r.format([]any{partition, first, second}, static, cells, now))
						}
					}
				}
			}
		}
		if !hasRows && len(static) > 0 && r.slice.cql == "" && r.passes(row{noElement, static, nil}) {
			rows = append(rows, r.format([]any{partition, nil, nil}, static, nil, now))
		}
	}
	if r.limit > 0 {
		rows = rows[:min(r.limit, len(rows))]
	}
	return rows
}

func ordered(count int, descending bool) []int {
	values := make([]int, count)
	for i := range values {
		values[i] = i
	}
	if descending {
		slices.Reverse(values)
	}
	return values
}

func (r read) format(key []any, static, cells map[slot]fact, now int64) string {
	if r.table.keyOnly {
		return formatRow(key)
	}
	var s, a, ttl, writeTime, b, m any
	if f, live := static[slot{"s", noElement}]; live {
		s = f.value
	}
	if f, live := cells[slot{"a", noElement}]; live {
		if a, writeTime = f.value, f.timestamp; f.kind == expiring {
			ttl = (f.expiry - now + 999) / 1000
		}
	}
	if f, live := cells[slot{"b", noElement}]; live {
		b = f.value
	}
	elements := map[int]string{}
	for at, f := range cells {
		if at.column == "m" {
			elements[at.element], m = f.value, elements
		}
	}
	return formatRow(append(key, s, a, ttl, writeTime, b, m))
}

func formatRow(values []any) string {
	return shortener.Replace(fmt.Sprintln(values...))
}

var shortener = strings.NewReplacer(strings.Repeat("-", 3000), "-3000", strings.Repeat("-", 900), "-900")
