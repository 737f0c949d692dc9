package generate

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mayfly-db/mayfly/cql/types"
)

// value is one value in both notations. A script binds values as JSON.
type value struct{ cql, json string }

var null = value{"null", "null"}

// identity is the same for all spellings of one value, such as {0, 1} and {1, 0}.
func (v value) identity(t *types.Type) string {
	serialized, err := t.FromJSON([]byte(v.json))
	if err != nil {
		return v.cql
	}
	return string(serialized)
}

// constants holds a few constants of each type: the usual ones, then the edges.
var constants = map[*types.Type][]string{
	types.ASCII:    {"'a'", "'b'", "'ab'", "'A z'", "''", "'1'"},
	types.Text:     {"'a'", "'b'", "'ab'", "'é'", "''", "'it''s'", "'日本'", "'😀'", `'"\'`},
	types.Blob:     {"0x00", "0x01", "0xff", "0x0000", "0x", "0x00ff", "0x80", "0x00000001"},
	types.Boolean:  {"true", "false"},
	types.TinyInt:  {"0", "1", "2", "-1", "127", "-128"},
	types.SmallInt: {"0", "1", "2", "-1", "256", "32767", "-32768"},
	types.Int:      {"0", "1", "2", "3", "-1", "256", "2147483647", "-2147483648"},
	types.BigInt:   {"0", "1", "2", "-1", "4294967296", "9223372036854775807", "-9223372036854775808"},
	types.Counter:  {"0", "1", "2", "-1", "7", "4294967296"},
	types.VarInt:   {"0", "1", "-1", "128", "-129", "255", "18446744073709551616", "-99999999999999999999"},
	types.Decimal:  {"0", "1", "-1.5", "2.25", "0.001", "1e3", "123456789012345678901.5"},
	types.Float:    {"0.0", "1.0", "-1.5", "0.1", "3", "1e10", "-0.0", "NaN", "Infinity"},
	types.Double:   {"0.0", "1.0", "-1.5", "0.1", "3", "1e100", "1e-5", "-0.0", "NaN", "-Infinity"},
	types.Date:     {"'1970-01-01'", "'2024-02-29'", "'1969-12-31'", "'2031-07-15'", "'1900-03-01'"},
	types.Time:     {"'00:00:00'", "'12:30:45'", "'08:00:00.5'", "'23:59:59.999999999'"},
	types.Duration: {"1h", "2d", "90m", "1mo", "1y2mo3d4h5ms", "-3s", "0s", "1ns"},
	types.Inet:     {"'127.0.0.1'", "'127.0.0.2'", "'::1'", "'192.0.2.200'", "'2001:db8::ff'"},
	types.Timestamp: {
		"0", "1", "'2024-02-29 12:30:45.678+0000'", "'2024-03-31T00:00:00Z'", "-86400000", "'1999-12-31 23:00:00-0500'", "'2031-07-15'",
	},
	types.UUID: {
		"00000000-0000-4000-8000-000000000000", "ffffffff-0000-4000-8000-000000000001", "7fffffff-0000-4000-bf00-000000000001",
		"ffffffff-0000-11ee-8000-000000000000", "00000000-0001-11ee-8000-000000000080",
	},
	types.TimeUUID: {
		"ffffffff-0000-11ee-8000-000000000000", "00000000-0001-11ee-8000-000000000080",
		"00000000-0001-11ee-8000-00000000007f", "12345678-9abc-11d0-bf00-000000000001",
	},
}

func (g *generator) constant(t *types.Type) value {
	choices := constants[t]
	if g.chance(50) {
		choices = choices[:min(3, len(choices))]
	}
	text := oneOf(g, choices...)
	if inner, quoted := strings.CutPrefix(text, "'"); quoted {
		return value{text, strconv.Quote(strings.ReplaceAll(inner[:len(inner)-1], "''", "'"))}
	}
	if t == types.Timestamp {
		// Cassandra refuses a small number of milliseconds in JSON, unless it is a string.
		return value{text, strconv.Quote(text)}
	}
	// It would round a decimal to a double, unless it is a string.
	if t == types.Decimal || t == types.Blob || t == types.UUID || t == types.TimeUUID || t == types.Duration || strings.ContainsAny(text, "NI") {
		return value{text, strconv.Quote(text)}
	}
	return value{text, text}
}

func (g *generator) value(t *types.Type) value {
	element := func() value { return g.value(t.Elems[0]) }
	size := oneOf(g, 0, 1, 1, 1, 2, 2, 3)
	switch t.Kind {
	case types.KindList:
		return enclose("[]", "[]", repeat(size, element))
	case types.KindSet:
		return enclose("{}", "[]", g.distinct(size, t.Elems[0]))
	case types.KindVector:
		return enclose("[]", "[]", repeat(t.Dimension, element))
	case types.KindTuple:
		return enclose("()", "[]", each(t.Elems, g.field))
	case types.KindMap:
		return enclose("{}", "{}", g.entries(size, t))
	case types.KindUDT:
		var fields []value
		for i, name := range t.FieldNames {
			if i == 0 || g.chance(80) {
				fields = append(fields, entry(value{name, name}, g.field(t.Elems[i])))
			}
		}
		return enclose("{}", "{}", fields)
	}
	return g.constant(t)
}

// distinct returns up to n values that are written differently.
func (g *generator) distinct(n int, t *types.Type) (values []value) {
	seen := map[value]bool{}
	for range n {
		if v := g.value(t); !seen[v] {
			values, seen[v] = append(values, v), true
		}
	}
	return values
}

// entries returns up to n entries of a map. No key comes twice, as Cassandra
// would keep either of its values, by chance.
func (g *generator) entries(n int, t *types.Type) (entries []value) {
	seen := map[string]bool{}
	for _, key := range g.distinct(n, t.Elems[0]) {
		if e, id := entry(key, g.value(t.Elems[1])), key.identity(t.Elems[0]); !seen[id] {
			entries, seen[id] = append(entries, e), true
		}
	}
	return entries
}

func (g *generator) field(t *types.Type) value {
	if g.chance(10) {
		return null
	}
	return g.value(t)
}

func entry(key, v value) value {
	if !strings.HasPrefix(key.json, `"`) {
		key.json = strconv.Quote(key.json)
	}
	return value{key.cql + ": " + v.cql, key.json + ": " + v.json}
}

func enclose(cql, json string, parts []value) value {
	return value{
		cql[:1] + commas(each(parts, func(v value) string { return v.cql })) + cql[1:],
		json[:1] + commas(each(parts, func(v value) string { return v.json })) + json[1:],
	}
}

// valueOf returns a value for a column.
func (g *generator) valueOf(c *column) value {
	family, _, _ := strings.Cut(strings.TrimPrefix(c.typ.String(), "frozen<"), "<")
	if c.typ.Contains(types.KindUDT) && c.typ.Name != "" {
		family = "user type"
	}
	if c.typ.Frozen {
		family = "frozen " + family
	}
	g.use("value: " + family)
	if c.keys != nil && g.chance(98) {
		return oneOf(g, c.keys...)
	}
	return g.value(c.typ)
}

func (g *generator) termFor(c *column) string { return g.spell(c.typ, g.valueOf(c)) }

func (g *generator) term(t *types.Type) string { return g.spell(t, g.value(t)) }

// spell writes a value as a term, in one of the ways that CQL has.
func (g *generator) spell(t *types.Type, v value) string {
	switch {
	case t.Kind != types.KindTuple && t != types.TinyInt && t != types.SmallInt && g.chance(50) && g.slips("constant of any type"):
		// Cassandra would read a constant as the first field of a tuple, and a blob as a tinyint.
		return g.constant(g.scalar(false)).cql
	case !t.Contains(types.KindUDT) && !t.Contains(types.KindTuple) && g.chance(20) && g.slips("collection of any type"):
		// It would take a tuple for a user type.
		return oneOf(g, "[1]", "{1}", "{1: 2}", "(1, 2)", "{}", "[]")
	case t != types.Counter && g.chance(30) && g.slips("null"):
		return "null"
	case g.binds && g.slips("unset"):
		return marker("unset")
	case g.binds && g.chance(70):
		return marker(v.json)
	case !t.IsScalar() || t == types.Counter || g.chance(95):
		return v.cql
	case g.chance(30):
		return g.form("term: type hint", "(%s) %s", t, v.cql)
	case g.sometimes(30, "term: from_json"):
		return "from_json(" + types.QuoteString(v.json) + ")"
	case t == types.Int:
		return g.form("term: arithmetic", "%s %s %d", v.cql, oneOf(g, "+", "-", "*"), g.between(0, 1))
	case t != types.Blob:
		return g.form("term: blob conversion", "blob_as_%s(%[1]s_as_blob(%s))", t, v.cql)
	}
	return v.cql
}

// number writes the operand of LIMIT, TTL and the like.
func (g *generator) number(n any) string {
	if g.binds && g.chance(50) {
		return marker(fmt.Sprint(n))
	}
	return fmt.Sprint(n)
}
