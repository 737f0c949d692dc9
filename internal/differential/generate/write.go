package generate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/types"
)

// write says what a write may carry, alone or in a batch.
type write struct {
	conditional bool
	stamped     bool

	// partition, if it is not nil, is the key that a conditional batch shares.
	partition []string
}

func (g *generator) modification() string {
	t := g.table
	w := write{stamped: t.stamped, conditional: !t.stamped && !t.counters && g.chance(20)}
	if !t.stamped && g.slips("timestamp or condition out of place") {
		w.stamped, w.conditional = g.chance(70) || !t.counters, g.chance(50) || !t.counters
	}
	if g.chance(10) {
		return g.batch(w)
	}
	return g.single(w)
}

func (g *generator) single(w write) string {
	g.readsRow = false
	switch n := g.random.IntN(100); {
	case g.table.counters && g.slips("INSERT of counters"):
		return g.insert(w)
	case g.table.counters && g.done > g.length*9/10:
		// Cassandra leaves it undefined what a counter holds if it grows after a deletion.
		return g.delete(w)
	case g.table.counters || n < 45:
		return g.update(w)
	case n < 83:
		return g.insert(w)
	}
	return g.delete(w)
}

func (g *generator) batch(w write) string {
	kind, using, first := oneOf(g, "", "UNLOGGED "), "", g.table
	if first.counters != g.slips("kind of batch") {
		kind = "COUNTER "
	}
	g.use(kind + "BATCH")
	if w.stamped && g.sometimes(50, "BATCH USING TIMESTAMP") {
		using, w.stamped = " USING "+g.timestamp(), g.slips("two timestamps")
	}
	if w.conditional && !g.slips("conditions across partitions") {
		g.use("conditional BATCH")
		w.partition = each(first.partition, g.termFor)
	}
	members := repeat(g.between(1, 3), func() string {
		other := oneOf(g, g.tables...)
		if w.partition == nil && other.stamped == first.stamped && other.counters == first.counters {
			g.table = other
		}
		member := g.single(w)
		w.conditional = w.conditional && g.chance(50)
		return member
	})
	return fmt.Sprintf("BEGIN %sBATCH%s\n  %s;\n  APPLY BATCH", kind, using, strings.Join(members, ";\n  "))
}

// timestamp grows slowly, so that writes tie and some arrive late. It is never
// negative: Cassandra cannot read such a deletion back from its files.
func (g *generator) timestamp() string {
	return "TIMESTAMP " + g.number(g.done/100+g.between(1, 5))
}

// ttl returns a TTL that no other write has, by a margin longer than a history
// takes: else the second in which each arrived would settle a tie.
func (g *generator) ttl() string {
	const slots, stride = 60_000, 7919
	g.ttls++
	return fmt.Sprintf("%d9999", 1+g.ttls*stride%slots)
}

func (g *generator) using(w write, expires bool) string {
	var parts []string
	if w.stamped {
		parts = append(parts, g.form("USING TIMESTAMP", "%s", g.timestamp()))
	}
	switch {
	case !expires:
	case g.slips("TTL out of range"):
		parts = append(parts, "TTL "+g.number(oneOf(g, -1, 630720001)))
	case g.table.counters:
	case g.sometimes(25, "USING TTL"):
		parts = append(parts, "TTL "+g.number(g.ttl()))
	case g.sometimes(3, "USING TTL 0"):
		parts = append(parts, "TTL "+g.number(0))
	case g.binds && g.sometimes(10, "USING TTL null or unset"):
		parts = append(parts, "TTL "+marker(oneOf(g, "null", "unset")))
	}
	return clause("USING", parts)
}

// targets picks the cells to write, and says how many key columns they need.
func (g *generator) targets() (cells, key []*column) {
	t := g.table
	if len(t.static) > 0 && g.sometimes(15, "write of static columns alone") {
		return someOf(g, 2, t.static), t.partition
	}
	cells = someOf(g, 3, t.regular)
	if len(t.static) > 0 && g.chance(20) {
		cells = append(cells, oneOf(g, t.static...))
	}
	return cells, t.key()
}

// content writes what a cell is set to.
func (g *generator) content(t *types.Type, term func() string) string {
	switch {
	case g.sometimes(7, "write of null"):
		return "null"
	case g.binds && g.sometimes(10, "write of a bound null or unset"):
		return marker(oneOf(g, "null", "unset"))
	case (t == types.Int || t == types.UUID || t == types.Timestamp) && g.sometimes(2, "write of an empty value"):
		return fmt.Sprintf("blob_as_%s(0x)", t)
	}
	return term()
}

func (g *generator) contentFor(c *column) string {
	return g.content(c.typ, func() string { return g.termFor(c) })
}

func (g *generator) insert(w write) string {
	cells, key := g.targets()
	if len(key) == len(g.table.key()) && g.sometimes(5, "INSERT of a key alone") {
		cells = nil
	}
	if g.slips("missing key column") {
		key = key[:len(key)-1]
	}
	var body string
	if w.partition == nil && g.chance(15) {
		body = g.jsonRow(slices.Concat(key, cells))
	} else {
		terms := slices.Concat(each(key, g.termFor), each(cells, g.contentFor))
		copy(terms, w.partition)
		body = g.form("INSERT", "(%s) VALUES (%s)", commas(each(slices.Concat(key, cells), g.name)), commas(terms))
	}
	if w.conditional {
		body += g.form("INSERT IF NOT EXISTS", " IF NOT EXISTS")
	}
	return "INSERT INTO " + g.tableName() + " " + body + g.using(w, true)
}

func (g *generator) jsonRow(columns []*column) string {
	row := enclose("{}", "{}", each(columns, func(c *column) value { return entry(value{json: g.name(c)}, g.valueOf(c)) }))
	omitted := oneOf(g, "", " DEFAULT NULL", " DEFAULT UNSET")
	return g.form("INSERT JSON"+omitted, "JSON %s%s", types.QuoteString(row.json), omitted)
}

func (g *generator) update(w write) string {
	cells, key := g.targets()
	if g.slips("SET of a key column") {
		cells = append(cells, oneOf(g, key...))
	}
	return g.form("UPDATE", "UPDATE %s%s SET %s%s%s", g.tableName(), g.using(w, true),
		commas(each(cells, func(c *column) string { return g.assignment(w, c) })), clause("WHERE", g.writtenKey(w, key)), g.conditions(w, key))
}

func (g *generator) assignment(w write, c *column) string {
	t := c.typ
	switch {
	case g.slips("operation of another type"):
		g.reads(c)
		return fmt.Sprintf(oneOf(g, "%s = %[1]s + %s", "%s = %[1]s - %s", "%s = %s + %[1]s", "%s[0] = %s", "%s.f1 = %s"), c, g.value(t).cql)
	case t == types.Counter:
		return g.form("SET counter", oneOf(g, "%s = %[1]s + %s", "%s = %[1]s - %s", "%s += %s", "%s -= %s"), c, g.termFor(c))
	case w.conditional && (isNumber(t) || t == types.Text) && g.chance(20):
		g.reads(c)
		return g.form("SET addition to a value", "%s += %s", c, g.value(t).cql)
	case !t.IsMultiCell() || g.chance(25):
		return g.form("SET column", "%s = %s", g.name(c), g.contentFor(c))
	case t.Kind == types.KindUDT:
		i := g.random.IntN(len(t.Elems))
		return g.form("SET field", "%s.%s = %s", c, t.FieldNames[i], g.part(t.Elems[i]))
	case t.Kind != types.KindSet && g.chance(30):
		g.readsIfList(c)
		return g.form("SET element", "%s[%s] = %s", c, g.elementKey(t), g.part(t.Elems[len(t.Elems)-1]))
	case t.Kind == types.KindList && g.chance(25):
		return g.form("SET prepend", "%s = %s + %[1]s", c, g.contentFor(c))
	case g.chance(60):
		return g.form("SET add", oneOf(g, "%s = %[1]s + %s", "%s += %s"), c, g.contentFor(c))
	case t.Kind == types.KindMap:
		t = types.SetOf(t.Elems[0])
	}
	g.readsIfList(c)
	return g.form("SET remove", oneOf(g, "%s = %[1]s - %s", "%s -= %s"), c, g.part(t))
}

// reads notes that a write depends on what a column holds.
func (g *generator) reads(c *column) {
	g.readsRow = g.readsRow || slices.Contains(g.table.regular, c)
}

func (g *generator) readsIfList(c *column) {
	if c.typ.Kind == types.KindList {
		g.reads(c)
	}
}

func (g *generator) part(t *types.Type) string {
	return g.content(nil, func() string { return g.term(t) })
}

func (g *generator) elementKey(t *types.Type) string {
	if t.Kind == types.KindList {
		return g.number(oneOf(g, 0, 0, 0, 0, 1, 1, 2, -1))
	}
	return g.term(t.Elems[0])
}

func (g *generator) delete(w write) string {
	t := g.table
	var what string
	var relations []string
	key := t.key()
	switch n := g.random.IntN(100); {
	case n < 45:
		var cells []*column
		cells, key = g.targets()
		what, relations = " "+commas(each(cells, g.deleted)), g.writtenKey(w, key)
	case n < 70 || len(t.clustering) == 0 || w.conditional && !g.slips("condition on a range"):
		g.use("DELETE row")
		relations = g.writtenKey(w, key)
	case n < 75:
		g.use("DELETE partition")
		relations = g.writtenKey(w, t.partition)
	default:
		g.use("DELETE range")
		relations = append(g.writtenKey(w, t.partition), g.clusteringRelations()...)
	}
	return fmt.Sprintf("DELETE%s FROM %s%s%s%s", what, g.tableName(), g.using(w, false), clause("WHERE", relations), g.conditions(w, key))
}

func (g *generator) deleted(c *column) string {
	switch t := c.typ; {
	case !t.IsMultiCell() || g.chance(40):
		return g.form("DELETE column", "%s", g.name(c))
	case t.Kind == types.KindUDT:
		return g.form("DELETE field", "%s.%s", c, oneOf(g, t.FieldNames...))
	}
	g.readsIfList(c)
	return g.form("DELETE element", "%s[%s]", c, g.elementKey(c.typ))
}

func (g *generator) writtenKey(w write, key []*column) []string {
	relations := each(key, func(c *column) string {
		if g.chance(30) && g.slips("any relation in a write") {
			return g.filter(oneOf(g, c, c, oneOf(g, g.table.columns()...)))
		}
		return g.equality(c, !w.conditional && g.chance(8))
	})
	for i, term := range w.partition {
		relations[i] = key[i].name + " = " + term
	}
	if len(relations) > 1 && g.slips("missing key column") {
		i := g.random.IntN(len(relations))
		return slices.Delete(relations, i, i+1)
	}
	return relations
}

func (g *generator) conditions(w write, key []*column) string {
	cells := g.table.cells()
	switch {
	case !w.conditional:
		if g.readsRow && w.partition != nil {
			g.use(UntestedRead)
		}
		return ""
	case g.sometimes(25, "IF EXISTS"):
		return " IF EXISTS"
	case g.slips("condition on a key column"):
		cells = key
	case len(key) < len(g.table.key()):
		cells = g.table.static
	}
	tested := someOf(g, 2, cells)
	if g.readsRow && !slices.ContainsFunc(tested, func(c *column) bool { return slices.Contains(g.table.regular, c) }) {
		g.use(UntestedRead)
	}
	return clause("IF", each(tested, g.condition))
}

func (g *generator) condition(c *column) string {
	subject, t := c.name, c.typ
	switch {
	case g.chance(50):
	case t.Kind == types.KindUDT:
		i := g.random.IntN(len(t.Elems))
		subject, t = g.form("IF field", "%s.%s", c, t.FieldNames[i]), t.Elems[i]
	case t.Kind == types.KindList || t.Kind == types.KindMap:
		subject, t = g.form(ElementCondition, "%s[%s]", c, g.elementKey(t)), t.Elems[len(t.Elems)-1]
	}
	if g.chance(25) {
		return g.form("IF null", "%s %s null", subject, oneOf(g, "=", "!="))
	}
	switch {
	case g.chance(15):
		g.compares(c, t, "=")
		return g.form("IF IN", "%s IN (%s)", subject, commas(repeat(g.between(0, 3), func() string { return g.field(t).cql })))
	case t == c.typ && t.IsCollection() && g.chance(30):
		return g.form("IF CONTAINS", "%s", g.contains(c))
	}
	operator := oneOf(g, "=", "!=", "!=", "<", "<=", ">", ">=")
	g.compares(c, t, operator)
	return g.form("IF comparison", "%s %s %s", subject, operator, g.term(t))
}

// bytewise has the types under which any two values are equal only if their bytes are.
var bytewise = []*types.Type{types.Text, types.ASCII, types.Blob, types.Inet, types.Int, types.BigInt}

// compares notes that a condition compares c, or a part of it, that has type t.
func (g *generator) compares(c *column, t *types.Type, operator string) {
	if c.typ.Kind != types.KindMap || t == c.typ {
		return
	}
	if key := c.typ.Elems[0]; key != t && (strings.ContainsAny(operator, "<>") || !slices.Contains(bytewise, key)) {
		g.use(EntryCondition)
	}
}
