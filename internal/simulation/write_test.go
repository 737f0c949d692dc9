package simulation

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const mapKeys = 4

// write is a statement, and the facts that it writes.
type write struct {
	*rand.Rand
	table     *table
	partition int
	now       int64
	timestamp int64
	ttl       int
	fixedTTL  *int

	// The statement is head, USING …, tail.
	head, tail string
	usingTTL   string
	apply      []func(*table)
}

func (w *write) cql(explicitTimestamp bool) string {
	var using []string
	if w.usingTTL != "" {
		using = append(using, w.usingTTL)
	}
	if explicitTimestamp {
		using = append(using, fmt.Sprint("TIMESTAMP ", w.timestamp))
	}
	if len(using) == 0 {
		return w.head + w.tail
	}
	return w.head + " USING " + strings.Join(using, " AND ") + w.tail
}

func (w *write) record(point int, f fact) {
	if f.timestamp += w.timestamp; f.kind != permanent {
		f.date = w.now
	}
	w.apply = append(w.apply, func(t *table) { t.add(place{w.partition, point}, f) })
}

func (w *write) recordValue(point int, at slot, value string) {
	f := fact{slot: at, value: value}
	if w.ttl > 0 {
		f.kind, f.expiry = expiring, w.now+int64(w.ttl)*1000
	}
	w.record(point, f)
}

func (w *write) chooseTTL() {
	switch {
	case w.fixedTTL != nil:
		w.ttl = *w.fixedTTL
	case w.IntN(3) > 0:
		w.ttl = pick(w.Rand, 0, 1, 2, 10, 10, 100, 1000)
	default:
		w.ttl = w.table.defaultTTL
		return
	}
	w.usingTTL = fmt.Sprint("TTL ", w.ttl)
}

// text returns a value. Long ones fill blocks, so that reads skip some.
func (w *write) text() string {
	return fmt.Sprint(w.IntN(3)) + strings.Repeat("-", pick(w.Rand, 0, 0, 900, 3000))
}

// assign records a new value for a column, and returns its literal.
func (w *write) assign(point int, column string) string {
	if column == "s" {
		point = staticPoint
	}
	switch {
	case column == "m":
		w.record(point, fact{slot: slot{"m", noElement}, kind: collectionDeletion, timestamp: -1})
		return w.addElements(point)
	case w.IntN(6) == 0:
		w.record(point, fact{slot: slot{column, noElement}, kind: cellDeletion})
		return "null"
	}
	value := w.text()
	w.recordValue(point, slot{column, noElement}, value)
	return "'" + value + "'"
}

func (w *write) addElements(point int) string {
	var entries []string
	for _, key := range w.Perm(mapKeys)[:1+w.IntN(mapKeys)] {
		value := w.text()
		w.recordValue(point, slot{"m", key}, value)
		entries = append(entries, fmt.Sprintf("%d: '%s'", key, value))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func (w *write) someColumns(from ...string) (columns []string) {
	for _, i := range w.Perm(len(from))[:1+w.IntN(len(from))] {
		columns = append(columns, from[i])
	}
	return columns
}

func (w *write) whereRow(first, second int) string {
	return fmt.Sprintf(" WHERE p = %d AND c1 = %d AND c2 = %d", w.partition, first, second)
}

func (w *write) insert(first, second int) {
	w.chooseTTL()
	point := rowPoint(first, second)
	w.recordValue(point, slot{marker, noElement}, "")
	names, values := "p, c1, c2", fmt.Sprintf("%d, %d, %d", w.partition, first, second)
	if !w.table.keyOnly {
		for _, column := range w.someColumns("a", "b", pick(w.Rand, "m", "m", "s")) {
			names, values = names+", "+column, values+", "+w.assign(point, column)
		}
	}
	w.head = fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", w.table.name, names, values)
}

func (w *write) update(first, second int) {
	w.chooseTTL()
	point := rowPoint(first, second)
	var assignments []string
	for _, column := range w.someColumns("a", "b", "m") {
		if column == "m" && w.IntN(3) > 0 {
			assignments = append(assignments, "m = m + "+w.addElements(point))
		} else {
			assignments = append(assignments, column+" = "+w.assign(point, column))
		}
	}
	w.head, w.tail = "UPDATE "+w.table.name, " SET "+strings.Join(assignments, ", ")+w.whereRow(first, second)
}

func (w *write) updateStatic() {
	w.chooseTTL()
	w.head, w.tail = "UPDATE "+w.table.name, fmt.Sprintf(" SET s = %s WHERE p = %d", w.assign(staticPoint, "s"), w.partition)
}

func (w *write) deleteCells(first, second int) {
	point := rowPoint(first, second)
	columns := w.someColumns("a", "b", "m")
	for i, column := range columns {
		f := fact{slot: slot{column, noElement}, kind: cellDeletion}
		if column == "m" && w.IntN(2) == 0 {
			f.kind = collectionDeletion
		} else if column == "m" {
			f.element = w.IntN(mapKeys)
			columns[i] = fmt.Sprintf("m[%d]", f.element)
		}
		w.record(point, f)
	}
	w.head, w.tail = fmt.Sprintf("DELETE %s FROM %s", strings.Join(columns, ", "), w.table.name), w.whereRow(first, second)
}

func (w *write) deleteRow(first, second int) {
	w.record(rowPoint(first, second), fact{kind: rowDeletion})
	w.head, w.tail = "DELETE FROM "+w.table.name, w.whereRow(first, second)
}

func (w *write) deleteSlice(s slice, k kind) {
	for point := s.from; point <= s.to; point++ {
		w.record(point, fact{kind: k})
	}
	w.head, w.tail = "DELETE FROM "+w.table.name, fmt.Sprintf(" WHERE p = %d%s", w.partition, s.cql)
}

// generate makes w a random statement about the given row.
func (w *write) generate(first, second int) {
	choice := w.IntN(100)
	switch s := randomSlice(w.Rand); {
	case choice < 2:
		w.deleteSlice(slice{"", staticPoint, points - 1}, partitionDeletion)
	case choice < 10 && s.from < s.to:
		w.deleteSlice(s, rangeDeletion)
	case choice < 22:
		w.deleteRow(first, second)
	case choice < 60 || w.table.keyOnly:
		w.insert(first, second)
	case choice < 85:
		w.update(first, second)
	case choice < 90:
		w.updateStatic()
	default:
		w.deleteCells(first, second)
	}
}
