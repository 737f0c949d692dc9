package simulation

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

const forever = math.MaxInt64

// timedRow is a row as deadlines see it. Its cells are named as in CQL: a, m[1].
type timedRow struct {
	cells  map[string]timedCell
	anchor int64 // of the rule
}

type timedCell struct{ value, expiry int64 }

// timedKey has staticPoint for c in a static row.
type timedKey struct{ p, c int }

func (k timedKey) json() string {
	if k.c == staticPoint {
		return fmt.Sprintf(`{"p": %d}`, k.p)
	}
	return fmt.Sprintf(`{"p": %d, "c": %d}`, k.p, k.c)
}

// timeline is one table with one rule, and its expiry log. A cell leaves it at
// the instant that it expires, so there is nothing to merge.
type timeline struct {
	now  int64
	rows map[timedKey]timedRow

	period          int64
	paused, logging bool
	log             []string
}

func (m timeline) clone() timeline {
	m.rows, m.log = maps.Clone(m.rows), slices.Clone(m.log)
	for key, row := range m.rows {
		m.rows[key] = timedRow{maps.Clone(row.cells), row.anchor}
	}
	return m
}

// set writes a cell.
func (m *timeline) set(key timedKey, name string, c timedCell) {
	row, found := m.rows[key]
	if !found {
		row = timedRow{map[string]timedCell{}, forever}
	}
	c.expiry = max(c.expiry, m.now)
	if row.cells[name] = c; name == "at" && c.expiry > m.now {
		row.anchor = c.value
	} else if name == "at" {
		row.anchor = forever
	}
	m.rows[key] = row
}

// remove deletes the cells whose names start with prefix.
func (m *timeline) remove(key timedKey, prefix string) {
	maps.DeleteFunc(m.rows[key].cells, func(name string, _ timedCell) bool { return strings.HasPrefix(name, prefix) })
}

// passTo expires and logs all that is due by an instant.
func (m *timeline) passTo(instant int64) {
	for key, row := range m.rows {
		ruled := int64(forever)
		if row.anchor != forever && !m.paused {
			ruled = max(row.anchor+m.period, m.now)
		}
		for len(row.cells) > 0 {
			next := int64(forever)
			for _, c := range row.cells {
				next = min(next, c.expiry)
			}
			if min(next, ruled) > instant {
				break
			}
			if next <= ruled && ruled > m.now {
				m.expire(key, next, "ttl", func(c timedCell) bool { return c.expiry == next })
			} else {
				m.expire(key, ruled, "rule old", func(timedCell) bool { return true })
			}
		}
		if len(row.cells) == 0 {
			delete(m.rows, key)
		}
	}
	m.now = instant
}

func (m *timeline) expire(key timedKey, at int64, cause string, due func(timedCell) bool) {
	cells, columns := m.rows[key].cells, map[string]bool{}
	for name, c := range cells {
		if column, _, _ := strings.Cut(name, "["); due(c) {
			columns[column] = true
			delete(cells, name)
		}
	}
	if delete(columns, marker); m.logging && (len(columns) > 0 || len(cells) == 0) {
		m.log = append(m.log, fmt.Sprint(at, " ", cause, " ", key.json(), " ", slices.Sorted(maps.Keys(columns))))
	}
}

// contents lists the rows, and each value with its deadline.
func (m *timeline) contents() (lines []string) {
	for key, row := range m.rows {
		if key.c != staticPoint {
			lines = append(lines, key.json())
		}
		for name, c := range row.cells {
			if name != marker {
				lines = append(lines, fmt.Sprint(key.json(), " ", name, " ", c))
			}
		}
	}
	return slices.Sorted(slices.Values(lines))
}

// allows is Redis's NX, XX, GT and LT.
func allows(condition string, from, to int64) bool {
	return map[string]bool{
		"":           true,
		" IF NO TTL": from == forever, " IF HAS TTL": from != forever,
		" IF LATER": from != forever && to > from, " IF SOONER": from == forever || to < from,
	}[condition]
}
