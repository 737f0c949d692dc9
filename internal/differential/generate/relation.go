package generate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/types"
)

func (g *generator) equality(c *column, in bool) string {
	if !in {
		return g.form("WHERE =", "%s = %s", g.name(c), g.termFor(c))
	}
	n := oneOf(g, 0, 1, 2, 2, 2, 3, 3, 3)
	next := g.alternatives(c, c.typ, func() value { return g.valueOf(c) })
	if g.binds && g.chance(30) {
		return g.form("WHERE IN ?", "%s IN %s", c, marker(enclose("()", "[]", repeat(n, next)).json))
	}
	return g.form("WHERE IN", "%s IN (%s)", c, commas(repeat(n, func() string { return g.spell(c.typ, next()) })))
}

// alternatives wraps the source of the values of an IN that starts at c, to note a repeat.
func (g *generator) alternatives(c *column, t *types.Type, next func() value) func() value {
	seen := map[string]bool{}
	return func() value {
		v := next()
		id := v.identity(t)
		if seen[id] && slices.Contains(g.table.clustering, c) {
			g.use(RepeatedIn)
		}
		seen[id] = true
		return v
	}
}

// slice writes one bound or two, each by way of its operator.
func (g *generator) slice(bound func(operator string) string) []string {
	operators := someOf(g, 2, []string{oneOf(g, ">", ">="), oneOf(g, "<", "<=")})
	if g.slips("bound given twice") {
		operators = append(operators, operators[0])
	}
	return each(operators, bound)
}

func (g *generator) tupleOf(columns []*column) value {
	return enclose("()", "[]", each(columns, g.valueOf))
}

func (g *generator) spellTuple(v value) string {
	if g.binds {
		return marker(v.json)
	}
	return v.cql
}

func (g *generator) tuple(columns []*column) string { return g.spellTuple(g.tupleOf(columns)) }

// clusteringRelations restricts a prefix of the clustering columns.
func (g *generator) clusteringRelations() (relations []string) {
	for rest := g.table.clustering; len(rest) > 0; {
		run := rest[:g.between(1, len(rest))]
		if len(rest) > 1 && g.slips("clustering column skipped") {
			rest = rest[1:]
			continue
		}
		switch n := g.random.IntN(100); {
		case n < 40:
			relations, rest = append(relations, g.equality(rest[0], g.chance(25))), rest[1:]
		case n < 47:
			relations, rest = append(relations, g.form("WHERE (…) =", "(%s) = %s", names(run), g.tuple(run))), rest[len(run):]
		case n < 54:
			t := types.TupleOf(each(run, func(c *column) *types.Type { return c.typ })...)
			tuples := each(repeat(g.between(1, 3), g.alternatives(run[0], t, func() value { return g.tupleOf(run) })), g.spellTuple)
			relations, rest = append(relations, g.form("WHERE (…) IN", "(%s) IN (%s)", names(run), commas(tuples))), rest[len(run):]
		case n < 72:
			return append(relations, g.slice(func(operator string) string {
				return g.form("WHERE slice", "%s %s %s", rest[0], operator, g.termFor(rest[0]))
			})...)
		case n < 88:
			return append(relations, g.slice(func(operator string) string {
				run := rest[:g.between(1, len(rest))]
				relation := g.form(TupleSlice, "(%s) %s %s", names(run), operator, g.tuple(run))
				if slices.Contains(g.step.Forms, RepeatedIn) {
					return doubted(relation, omitted)
				}
				return relation
			})...)
		default:
			return relations
		}
	}
	return relations
}

func (g *generator) tokenRelations() []string {
	key := g.table.partition
	bound := func(operator string) string {
		limit := g.number(oneOf(g, "0", "-4000000000000000000", "4000000000000000000", "9223372036854775807", "-9223372036854775808"))
		if g.chance(50) {
			limit = "token(" + commas(each(key, func(c *column) string { return g.valueOf(c).cql })) + ")"
		}
		least := strings.Contains(limit, "5808") || limit == "token('')" || limit == "token(0x)"
		if least && operator == "=" || strings.Contains(limit, "5807") && operator[0] == '>' {
			limit = g.form(EndOfRing, "%s", doubted(limit, "9223372036854775806"))
		}
		return g.form("WHERE token", "token(%s) %s %s", names(key), operator, limit)
	}
	if g.chance(15) {
		return []string{bound("=")}
	}
	return g.slice(bound)
}

func (g *generator) contains(c *column) string {
	g.lookInto(c)
	if c.typ.Kind == types.KindMap && g.chance(50) {
		return g.form("CONTAINS KEY", "%s CONTAINS KEY %s", c, g.term(c.typ.Elems[0]))
	}
	return g.form("CONTAINS", "%s CONTAINS %s", c, g.term(c.typ.Elems[len(c.typ.Elems)-1]))
}

// filter writes a relation on any column.
func (g *generator) filter(c *column) string {
	return g.orElse(omitted, func() string { return g.anyFilter(c) })
}

func (g *generator) anyFilter(c *column) string {
	switch t := c.typ; {
	case g.slips("operator of another type"):
		g.lookInto(c)
		return fmt.Sprintf(oneOf(g, "%s CONTAINS %s", "%s CONTAINS KEY %s", "%s[0] = %s", "%s != %s", "%s = %s", "%s > %s"), c, g.value(t).cql)
	case t.Kind == types.KindMap && t.IsMultiCell() && g.chance(30):
		return g.form("WHERE entry", "%s[%s] = %s", c, g.term(t.Elems[0]), g.term(t.Elems[1]))
	case t.IsCollection() && (t.IsMultiCell() || g.chance(40)):
		if t.IsMultiCell() && slices.Contains(g.table.static, c) {
			g.doubt(StaticContains)
		}
		return g.contains(c)
	case g.chance(50) || t.Contains(types.KindDuration):
		return g.equality(c, g.chance(20))
	}
	return g.form("WHERE slice", "%s %s %s", c, oneOf(g, "<", "<=", ">", ">="), g.termFor(c))
}

// restriction is the WHERE clause of a read.
type restriction struct {
	relations []string
	keyed     bool // it names its partitions
	merges    bool // with IN
	filters   bool // it is likely to need ALLOW FILTERING
}

func (g *generator) restriction() (r restriction) {
	t := g.table
	free := t.cells()
	if !g.slips("relation on a non-frozen user type") {
		free = slices.DeleteFunc(free, func(c *column) bool { return c.typ.Kind == types.KindUDT && c.typ.IsMultiCell() })
	}
	switch n := g.random.IntN(100); {
	case n < 65:
		r.keyed = true
		r.relations = each(t.partition, func(c *column) string {
			in := g.chance(20)
			r.merges = r.merges || in
			return g.equality(c, in)
		})
	case n < 75:
		r.relations = g.tokenRelations()
	default:
		free = append(free, t.partition...)
	}
	if g.chance(60) && (r.keyed || g.chance(30)) {
		r.relations, r.filters = append(r.relations, g.clusteringRelations()...), !r.keyed
	} else {
		free = append(free, t.clustering...)
	}
	if len(t.indexes) > 0 && g.chance(30) {
		if c := oneOf(g, t.indexes...).column; slices.Contains(free, c) {
			r.relations, r.filters = append(r.relations, g.form("WHERE on an indexed column", "%s", g.filter(c))), r.filters || g.chance(40)
			free = slices.DeleteFunc(free, func(other *column) bool { return other == c })
		}
	}
	if g.chance(12) || !r.keyed && g.chance(40) {
		r.relations, r.filters = append(r.relations, each(someOf(g, 2, free), g.filter)...), true
	}
	if !slices.Contains(g.step.Forms, "WHERE token") && g.slips("column restricted twice") {
		r.relations, r.filters = append(r.relations, g.filter(oneOf(g, t.key()...))), true
	}
	return r
}
