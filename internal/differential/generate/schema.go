package generate

import (
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cql/types"
)

const tablesPerHistory = 4

// Cassandra has no statement that flushes, so its tables do that on a timer,
// and compact every two files.
const tableOptions = "memtable_flush_period_in_ms = %d" +
	" AND compaction = {'class': 'SizeTieredCompactionStrategy', 'min_threshold': 2}"

type column struct {
	name string
	typ  *types.Type

	// keys holds the few values of a key column, so that statements meet.
	keys []value
}

func (c *column) String() string { return c.name }

type table struct {
	name                  string
	partition, clustering []*column
	static, regular       []*column
	descending            []bool
	dropped               []*column // regular ones
	indexes               []index

	counters bool

	// stamped says that every write gives its timestamp, so that they tie.
	stamped bool
}

type index struct {
	name   string
	column *column
}

func (t *table) key() []*column     { return slices.Concat(t.partition, t.clustering) }
func (t *table) cells() []*column   { return slices.Concat(t.static, t.regular) }
func (t *table) columns() []*column { return slices.Concat(t.key(), t.cells()) }

func names(columns []*column) string { return commas(each(columns, (*column).String)) }

// tableName writes the name of the current table.
func (g *generator) tableName() string {
	g.step.Tables = append(g.step.Tables, g.table.name)
	if g.slips("unknown table") {
		return "nowhere"
	}
	return g.table.name
}

func (g *generator) name(c *column) string {
	if g.slips("unknown column") {
		return "nothing"
	}
	return c.name
}

// lookInto notes that the step depends on which type a column has.
func (g *generator) lookInto(c *column) {
	if i := slices.Index(g.table.clustering, c); i >= 0 && g.table.descending[i] {
		g.doubt(IntoDescending)
	}
}

// scalar returns a type for a value. An ordered one can be a key.
func (g *generator) scalar(ordered bool) *types.Type {
	if g.chance(25) {
		return oneOf(g, types.Int, types.Text)
	}
	for {
		if t := oneOf(g, types.Scalars()...); t != types.Counter && (t != types.Duration || !ordered) {
			return t
		}
	}
}

// frozen returns a type whose values are one cell.
func (g *generator) frozen(depth int, ordered bool) *types.Type {
	if depth == 0 || g.chance(75) {
		return g.scalar(ordered)
	}
	return g.compound(depth, ordered).Freeze()
}

func (g *generator) compound(depth int, ordered bool) *types.Type {
	part := func() *types.Type { return g.frozen(depth-1, ordered) }
	switch n := g.random.IntN(12); {
	case n < 3:
		return types.ListOf(part())
	case n < 5:
		return types.SetOf(g.frozen(depth-1, true))
	case n < 8:
		return types.MapOf(g.frozen(depth-1, true), part())
	case n < 9:
		return types.VectorOf(oneOf(g, types.Float, types.Int, types.Text), g.between(1, 3))
	case n < 11 && len(g.userTypes) > 0:
		if t := oneOf(g, g.userTypes...); !ordered || !t.Contains(types.KindDuration) {
			return t
		}
	}
	return types.TupleOf(repeat(g.between(1, 3), part)...)
}

func (g *generator) keyColumn(prefix string) *column {
	c := &column{name: g.newName(prefix), typ: g.frozen(2, true)}
	c.keys = repeat(3, func() value { return g.value(c.typ) })
	return c
}

func (g *generator) cellColumn(prefix string) *column {
	c := &column{name: g.newName(prefix), typ: g.frozen(2, false)}
	if g.table.counters {
		c.typ = types.Counter
	} else if g.chance(35) {
		c.typ = g.compound(3, false)
	}
	return c
}

func definition(c *column) string { return c.name + " " + c.typ.String() }

func (g *generator) createType() string {
	fields := repeat(g.between(1, 3), func() *column { return &column{name: g.newName("f"), typ: g.frozen(1, false)} })
	t := types.UserType("", g.newName("u"), each(fields, (*column).String), each(fields, func(c *column) *types.Type { return c.typ }))
	g.userTypes = append(g.userTypes, t)
	return g.form("CREATE TYPE", "CREATE TYPE %s (%s)", t.Name, commas(each(fields, definition)))
}

func (g *generator) createTable() string {
	t := &table{name: g.newName("t"), counters: g.sometimes(10, "counter table")}
	g.table, g.tables = t, append(g.tables, t)
	t.stamped = !t.counters && g.chance(40)
	t.partition = repeat(oneOf(g, 1, 1, 2), func() *column { return g.keyColumn("k") })
	t.clustering = repeat(oneOf(g, 0, 1, 1, 2, 2, 3), func() *column { return g.keyColumn("c") })
	t.regular = repeat(g.between(2, 5), func() *column { return g.cellColumn("v") })
	if len(t.clustering) > 0 && g.sometimes(50, "static columns") {
		t.static = repeat(g.between(1, 2), func() *column { return g.cellColumn("s") })
	}
	definitions := each(slices.Concat(t.key(), t.regular), definition)
	for _, c := range t.static {
		definitions = append(definitions, definition(c)+" STATIC")
	}
	key := append([]string{"(" + names(t.partition) + ")"}, each(t.clustering, (*column).String)...)
	return g.form("CREATE TABLE", "CREATE TABLE %s (%s, PRIMARY KEY (%s))\n %s",
		g.tableName(), commas(definitions), commas(key), clause("WITH", g.tableOptions()))
}

func (g *generator) tableOptions() []string {
	t, options := g.table, []string{fmt.Sprintf(tableOptions, g.flushPeriod.Milliseconds())}
	t.descending = repeat(len(t.clustering), func() bool { return g.chance(35) })
	if slices.Contains(t.descending, true) {
		options = append(options, g.form("CLUSTERING ORDER", "CLUSTERING ORDER BY (%s)", t.order(len(t.clustering), false)))
	}
	if !t.counters && !t.stamped && g.sometimes(25, "default_time_to_live") {
		options = append(options, "default_time_to_live = "+g.ttl())
	}
	return options
}

// order writes the stored order of the first n clustering columns, or its reverse.
func (t *table) order(n int, reversed bool) string {
	var items []string
	for i, c := range t.clustering[:n] {
		direction := " ASC"
		if t.descending[i] != reversed {
			direction = " DESC"
		}
		items = append(items, c.name+direction)
	}
	return commas(items)
}

func (g *generator) changeSchema() string {
	t := g.table
	switch n := g.random.IntN(12); {
	case n < 5 && !t.counters:
		return g.createIndex()
	case n < 6 && len(t.indexes) > 0:
		name := t.indexes[0].name
		t.indexes, g.step.Tables = t.indexes[1:], []string{t.name}
		return g.form("DROP INDEX", "DROP INDEX %s", name)
	case n < 7:
		return g.form("TRUNCATE", "TRUNCATE %s", g.tableName())
	case n < 8:
		return g.addField()
	case n < 9 && len(t.indexes) == 0:
		c := oneOf(g, t.key()...)
		old := c.name
		c.name = g.newName("r")
		return g.form("ALTER TABLE RENAME", "ALTER TABLE %s RENAME %s TO %s", g.tableName(), old, c)
	case n < 11 && len(t.regular) > 1 && len(t.indexes) == 0 && !t.stamped:
		c := t.regular[0]
		t.regular, t.dropped = t.regular[1:], append(t.dropped, c)
		return g.form("ALTER TABLE DROP", "ALTER TABLE %s DROP %s", g.tableName(), c)
	}
	return g.addColumn()
}

func (g *generator) addColumn() string {
	t, c := g.table, g.cellColumn("v")
	if len(t.dropped) > 0 && !t.counters && !t.dropped[0].typ.Contains(types.KindUDT) {
		g.use("ALTER TABLE ADD of a dropped column")
		c, t.dropped = t.dropped[0], t.dropped[1:]
	}
	t.regular = append(t.regular, c)
	return g.form("ALTER TABLE ADD", "ALTER TABLE %s ADD %s", g.tableName(), definition(c))
}

// addField leaves the generator's own type as it is, so the field stays null.
func (g *generator) addField() string {
	return g.form("ALTER TYPE ADD", "ALTER TYPE %s ADD %s %s", oneOf(g, g.userTypes...).Name, g.newName("f"), g.scalar(true))
}

func (g *generator) createIndex() string {
	c := oneOf(g, slices.Concat(g.table.columns(), g.table.regular)...)
	target := c.name
	switch {
	case c.typ.IsCollection() && c.typ.Frozen:
		target = fmt.Sprintf("FULL(%s)", c)
	case c.typ.Kind == types.KindMap:
		target = fmt.Sprintf("%s(%s)", oneOf(g, "KEYS", "VALUES", "ENTRIES"), c)
	case c.typ.Kind == types.KindVector:
		return g.addColumn()
	}
	created := index{g.newName("i"), c}
	g.table.indexes = append(g.table.indexes, created)
	text := g.form("CREATE INDEX", "CREATE INDEX %s ON %s (%s)", created.name, g.tableName(), target)
	if g.sometimes(50, "CREATE INDEX USING 'sai'") {
		text += " USING 'sai'"
	}
	return text
}
