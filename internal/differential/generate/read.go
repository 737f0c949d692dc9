package generate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/types"
)

// timeMask hides a timestamp that the store chose, and up to 3,000 s that a TTL has run down.
const timeMask = `@mask \b\d{16}\b|\B[7-9]\d{3}\b`

func (g *generator) selection() string {
	g.use("SELECT")
	if g.sometimes(30, "paging") {
		g.options = append(g.options, fmt.Sprint("@page ", oneOf(g, 1, 2, 3, 5, 8, 20)))
	}
	var modifier string
	if g.sometimes(8, "SELECT JSON") {
		modifier = "JSON "
	}
	if g.sometimes(5, "DISTINCT") {
		return "SELECT " + modifier + g.distinctPartitions()
	}
	r := g.restriction()
	selectors, grouping := g.selectors()
	ordering := g.ordering(r)
	merged := r.merges && ordering != ""
	if merged && modifier != "" {
		modifier = g.form(MergedJSON, "%s", doubted(modifier, ""))
	}
	text := "SELECT " + modifier + selectors + " FROM " + g.tableName() + clause("WHERE", r.relations) + grouping + ordering
	aggregatesAll := grouping == "" && slices.Contains(g.step.Forms, Aggregate)
	if (!aggregatesAll || g.slips("PER PARTITION LIMIT of an aggregate")) && g.sometimes(10, "PER PARTITION LIMIT") {
		text += " PER PARTITION LIMIT " + g.limit()
	}
	if g.sometimes(25, "LIMIT") {
		limit := " LIMIT " + g.limit()
		if merged {
			limit = g.form(MergedLimit, "%s", doubted(limit, ""))
		}
		text += limit
	}
	if r.filters && !g.slips("no ALLOW FILTERING") {
		text += g.form("ALLOW FILTERING", " ALLOW FILTERING")
	}
	return text
}

func (g *generator) limit() string {
	switch {
	case g.slips("limit out of range"):
		return g.number(oneOf(g, 0, -1))
	case g.binds && g.sometimes(10, "unset limit"):
		return marker("unset")
	}
	return g.number(oneOf(g, 1, 1, 2, 3, 5, 10))
}

func (g *generator) distinctPartitions() string {
	t := g.table
	columns := slices.Concat(t.partition, t.static[:g.between(0, len(t.static))])
	if g.slips("DISTINCT of any columns") {
		columns = someOf(g, 3, t.columns())
	}
	var relations []string
	switch n := g.random.IntN(10); {
	case n < 3:
		relations = each(t.partition, func(c *column) string { return g.equality(c, g.chance(60)) })
	case n < 5:
		relations = g.tokenRelations()
	case g.slips("DISTINCT with any relations"):
		relations = g.restriction().relations
	}
	text := "DISTINCT " + names(columns) + " FROM " + g.tableName() + clause("WHERE", relations)
	if g.chance(30) {
		text += " LIMIT " + g.limit()
	}
	return text
}

func (g *generator) ordering(r restriction) string {
	t := g.table
	switch {
	case g.slips("ORDER BY any column"):
		return fmt.Sprintf(" ORDER BY %s DESC", oneOf(g, t.columns()...))
	case r.keyed && len(t.clustering) > 0 && g.sometimes(30, "ORDER BY"):
		return " ORDER BY " + t.order(g.between(1, len(t.clustering)), g.chance(75))
	}
	return ""
}

// selectors writes the select list, and the GROUP BY clause that goes with it.
func (g *generator) selectors() (list, grouping string) {
	t := g.table
	columns := someOf(g, 4, t.columns())
	switch n := g.random.IntN(100); {
	case n < 30:
		return g.form("SELECT *", "*"), ""
	case n < 80:
		return commas(each(columns, g.selector)), ""
	case n < 90:
		return commas(each(columns, g.aggregate)), ""
	}
	by := t.key()[:g.between(len(t.partition), len(t.key()))]
	if g.slips("GROUP BY any columns") {
		by = someOf(g, 2, t.columns())
	}
	return names(by) + ", " + commas(each(columns, g.aggregate)), g.form("GROUP BY", " GROUP BY %s", names(by))
}

func isNumber(t *types.Type) bool {
	return slices.Contains(numbers, t) || t == types.Counter
}

var numbers = []*types.Type{
	types.TinyInt, types.SmallInt, types.Int, types.BigInt, types.VarInt, types.Float, types.Double, types.Decimal,
}

// call writes a call of one of the functions.
func (g *generator) call(arguments string, functions ...string) string {
	name := oneOf(g, functions...)
	return g.form("function: "+name, "%s(%s)", name, arguments)
}

func (g *generator) aggregate(c *column) string {
	return g.orElse("count("+c.name+")", func() string { return g.anyAggregate(c) })
}

func (g *generator) anyAggregate(c *column) string {
	g.use(Aggregate)
	switch {
	case g.chance(20):
		return g.form("COUNT(*)", "count(%s)", oneOf(g, "*", "1"))
	case g.sometimes(10, "column beside an aggregate"):
		return c.name
	case c.typ == types.Decimal && g.chance(30):
		g.doubt(DecimalAverage)
		return g.call(c.name, "avg")
	case c.typ == types.Decimal && g.chance(40):
		return g.call(c.name, "sum")
	case isNumber(c.typ) && c.typ != types.Decimal && g.chance(60):
		return g.call(c.name, "sum", "avg")
	}
	if g.chance(30) {
		return g.call(g.name(c), "count")
	}
	if c.typ == types.TimeUUID {
		g.doubt(ExtremeTimeUUID)
	}
	return g.call(c.name, "min", "max")
}

func (g *generator) selector(c *column) string {
	return g.orElse(c.name, func() string { return g.anySelector(c) })
}

func (g *generator) anySelector(c *column) string {
	var text string
	switch n := g.random.IntN(100); {
	case g.slips("function of another type"):
		g.lookInto(c)
		text = fmt.Sprintf(oneOf(g, "abs(%s)", "to_date(%s)", "map_keys(%s)", "collection_sum(%s)", "%s.f1", "%s[0]", "%s + 1", "CAST(%s AS int)"), c)
	case n < 35:
		text = g.name(c)
	case n < 55 && c.typ != types.Counter && (c.keys == nil || g.slips("write time of a key column")):
		if !slices.Contains(g.options, timeMask) {
			g.options = append(g.options, timeMask)
		}
		text = g.call(c.name, "ttl", "writetime", "maxwritetime")
	case n < 58:
		text = g.call(names(g.table.partition), "token")
	case n < 60:
		text = g.form("selector: constant", "(%s) %s", types.Int, g.value(types.Int).cql)
	case n < 61 && c.keys == nil:
		g.doubt(ListOfNullable)
		text = "[" + c.name + "]"
	case n < 63:
		text = g.form("selector: literal", "([%s], %s)", g.table.partition[0], c)
	case n < 68:
		text = g.call(c.name, "to_json", "tojson")
	default:
		g.lookInto(c)
		text = g.derived(c.name, c.typ)
	}
	// Cassandra's heading has a literal's fields in no fixed order, and whichever
	// name of to_json the node met first.
	if strings.Contains(text, "{f") || strings.Contains(text, "json(") || g.sometimes(10, "alias") {
		text += " AS " + oneOf(g, "a", `"B c"`)
	}
	return text
}

// derived writes a selector that computes something from another.
func (g *generator) derived(of string, t *types.Type) string {
	switch {
	case t.Kind == types.KindUDT:
		i := g.random.IntN(len(t.Elems))
		return g.deeper(g.form("selector: field", "%s.%s", of, t.FieldNames[i]), t.Elems[i])
	case t.IsCollection():
		return g.ofCollection(of, t)
	case !t.IsScalar() || t == types.Duration:
		return of
	case t == types.Blob:
		return g.call(of, "blob_as_text", "blob_as_varint", "blobasint")
	case g.chance(15):
		return g.form("function: *_as_blob", oneOf(g, "%s_as_blob(%s)", "%sasblob(%s)"), t, of)
	case t != types.Text && g.chance(20):
		return g.form("CAST", "CAST(%s AS %s)", of, oneOf(g, types.Text, types.Text, types.ASCII, t))
	case isNumber(t):
		return g.ofNumber(of, t)
	case t == types.Timestamp || t == types.Date || t == types.TimeUUID:
		return g.ofInstant(of, t)
	}
	return of
}

func (g *generator) deeper(of string, t *types.Type) string {
	if g.chance(30) {
		return g.derived(of, t)
	}
	return of
}

func (g *generator) ofCollection(of string, t *types.Type) string {
	key := func() string { return g.value(t.Elems[0]).cql }
	switch {
	case t.Kind != types.KindList && g.chance(30):
		return g.deeper(g.form("selector: element", "%s[%s]", of, key()), t.Elems[len(t.Elems)-1])
	case t.Kind != types.KindList && g.chance(40):
		ends := []string{key(), key()}
		if g.chance(50) {
			ends[g.random.IntN(2)] = ""
		}
		return g.form("selector: slice", "%s[%s]", of, strings.Join(ends, " .. "))
	case t.Kind == types.KindMap:
		return g.call(of, "map_keys", "map_values", "collection_count")
	case isNumber(t.Elems[0]) && g.chance(25):
		return g.call(of, "collection_sum")
	case isNumber(t.Elems[0]) && g.chance(33):
		if t.Elems[0] == types.Decimal {
			g.doubt(DecimalAverage)
		}
		return g.call(of, "collection_avg")
	}
	return g.call(of, "collection_count", "collection_min", "collection_max")
}

func (g *generator) ofNumber(of string, left *types.Type) string {
	switch n := g.random.IntN(10); {
	case n < 3:
		return g.form("CAST", "CAST(%s AS %s)", of, oneOf(g, numbers...))
	case n < 4:
		return g.form("negation", "-%s", of)
	case n < 5:
		return g.call(of, "abs", "round")
	}
	t := oneOf(g, numbers...)
	operand := fmt.Sprintf("(%s) %s", t, g.value(t).cql)
	if other := oneOf(g, g.table.columns()...); isNumber(other.typ) {
		g.lookInto(other)
		operand, t = other.name, other.typ
	} else if g.chance(40) {
		operand, t = oneOf(g, "2", "-3", "1.5"), nil
	}
	if left == types.BigInt && t == types.Decimal || left == types.Decimal && t == types.BigInt {
		g.doubt(DecimalOfBigInt)
	}
	operator := oneOf(g, "+", "-", "*", "/", "%")
	if operator == "%" && (left.Width() == 0 || t != nil && t.Width() == 0) {
		g.doubt(DecimalRemainder)
	}
	return g.form("operator "+operator, "%s %s %s", of, operator, operand)
}

func (g *generator) ofInstant(of string, t *types.Type) string {
	switch n := g.random.IntN(10); {
	case n < 2:
		return g.call(of+", "+oneOf(g, "1d", "2d", "1mo", "1h"), "floor")
	case n < 4 && t != types.TimeUUID:
		return g.form(TimeArithmetic, "%s %s %s", of, oneOf(g, "+", "-"), g.value(types.Duration).cql)
	case n < 5:
		return g.form("CAST", "CAST(%s AS %s)", of, oneOf(g, types.Date, types.Timestamp))
	case n < 7 && t == types.Timestamp:
		return g.call(of, "min_timeuuid", "max_timeuuid", "mintimeuuid")
	}
	return g.call(of, "to_date", "to_timestamp", "to_unix_timestamp", "todate", "tounixtimestamp")
}
