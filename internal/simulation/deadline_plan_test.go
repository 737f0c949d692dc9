package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

const timedRows = 4 // in each partition

// timedStep is a statement, and its effect: which says whether it was applied.
type timedStep struct {
	cql    string
	effect func(*timeline) bool
}

// planner makes random statements about one row, or the rows around it.
type planner struct {
	*rand.Rand
	now int64
	key timedKey
}

func (p planner) where() string { return fmt.Sprintf(" WHERE p = %d AND c = %d", p.key.p, p.key.c) }

// deadline returns a USING clause and its instant. All are multiples of 500 ms
// from the epoch, so that there are many ties.
func (p planner) deadline() (string, int64) {
	millis := pick(p.Rand, int64(500), 1000, 1500, 3000, 10_000, 60_000)
	if p.IntN(4) > 0 {
		return fmt.Sprintf(" USING TTL %dms", millis), p.now + millis
	}
	return fmt.Sprint(" USING EXPIRY ", p.now+millis-1500), p.now + millis - 1500
}

func (p planner) plan() timedStep {
	switch choice := p.IntN(20); {
	case choice < 11:
		return p.write(choice < 6)
	case choice < 17:
		return p.retime()
	}
	return p.delete()
}

func (p planner) write(insert bool) timedStep {
	using, expiry := p.deadline()
	if p.IntN(3) == 0 {
		using, expiry = pick(p.Rand, "", " USING TTL KEEP"), forever
	}
	values := map[string]int64{"a": p.Int64N(3), "b": p.Int64N(100), "s": p.Int64N(100), "m": p.Int64N(3), "at": p.now + 500*(p.Int64N(12)-6)}
	var columns, literals, assignments []string
	for _, column := range slices.Sorted(maps.Keys(values)) {
		if p.IntN(3) == 0 || column == "s" && !insert && columns == nil {
			literal := fmt.Sprint(values[column])
			if column == "m" {
				literal = fmt.Sprintf("{%s: %[1]s}", literal)
			}
			columns, literals = append(columns, column), append(literals, literal)
			assignments = append(assignments, column+" = "+strings.Replace(literal, "{", "m + {", 1))
		}
	}
	text := "UPDATE timed" + using + " SET " + strings.Join(assignments, ", ") + p.where()
	if insert {
		text = fmt.Sprintf("INSERT INTO timed (%s) VALUES (%d, %s)%s", strings.Join(append([]string{"p", "c"}, columns...), ", "),
			p.key.p, strings.Join(append([]string{fmt.Sprint(p.key.c)}, literals...), ", "), using)
		columns = append(columns, marker)
	} else if slices.Equal(columns, []string{"s"}) {
		text, _, _ = strings.Cut(text, " AND c")
	}
	return timedStep{text, func(m *timeline) bool {
		for _, column := range columns {
			p.assign(m, column, timedCell{values[column], expiry}, strings.HasSuffix(using, "KEEP"), insert)
		}
		return true
	}}
}

func (p planner) assign(m *timeline, name string, c timedCell, keep, replace bool) {
	key := p.key
	if name == "s" {
		key.c = staticPoint
	}
	cells, replacesMap := m.rows[key].cells, name == "m" && replace
	if name == "m" {
		name = fmt.Sprintf("m[%d]", c.value)
	}
	var last int64
	for other, element := range cells {
		if replacesMap && strings.HasPrefix(other, "m[") {
			last = max(last, element.expiry)
		}
	}
	if keep {
		c.expiry = cmp.Or(cells[name].expiry, last, forever)
	}
	if replacesMap {
		m.remove(key, "m[")
	}
	m.set(key, name, c)
}

// scope returns a WHERE clause and its rows: one, a slice, or a whole partition.
func (p planner) scope() (where string, keys []timedKey) {
	from, to := p.key.c, p.key.c
	switch where = p.where(); p.IntN(4) {
	case 0:
		where, to = strings.Replace(where, "c =", "c >=", 1), timedRows-1
	case 1:
		where, from, to = fmt.Sprint(" WHERE p = ", p.key.p), staticPoint, timedRows-1
	}
	for c := from; c <= to; c++ {
		keys = append(keys, timedKey{p.key.p, c})
	}
	return where, keys
}

func (p planner) retime() timedStep {
	where, keys := p.scope()
	targets := pick(p.Rand, nil, nil, []string{"a"}, []string{"b", "m"}, []string{"m[1]", "at"})
	if slices.Contains(targets, "m[1]") {
		where, keys = p.where(), []timedKey{p.key}
	}
	using, expiry := p.deadline()
	condition := pick(p.Rand, "", "", " IF NO TTL", " IF HAS TTL", " IF LATER", " IF SOONER")
	text := "EXPIRE " + strings.Join(targets, ", ") + " FROM timed" + using + where + condition
	if p.IntN(5) == 0 {
		text, expiry, condition = "PERSIST "+strings.Join(targets, ", ")+" FROM timed"+where, forever, " IF HAS TTL"
	}
	return timedStep{text, func(m *timeline) (applied bool) {
		for _, key := range keys {
			for name, c := range m.rows[key].cells {
				column, _, _ := strings.Cut(name, "[")
				if (targets == nil || slices.Contains(targets, name) || slices.Contains(targets, column)) && allows(condition, c.expiry, expiry) {
					m.set(key, name, timedCell{c.value, expiry})
					applied = true
				}
			}
		}
		return applied
	}}
}

func (p planner) delete() timedStep {
	where, keys := p.scope()
	target := pick(p.Rand, "", "", "b", "m", "m[1]")
	prefix := target
	if target != "" {
		where, keys = p.where(), []timedKey{p.key}
	}
	if target == "m" {
		prefix = "m["
	}
	return timedStep{"DELETE " + target + " FROM timed" + where, func(m *timeline) bool {
		for _, key := range keys {
			m.remove(key, prefix)
		}
		return true
	}}
}
