package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const createTrialTable = `CREATE TABLE t (k int, c int, d int, v text, b blob, n varint, x decimal,
	l list<int>, s set<int>, m map<int, int>, f frozen<set<int>>, PRIMARY KEY (k, c, d))`

// series returns so many copies of pattern, each with its number for "#".
func series(pattern string, count int) []string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(pattern, "#", strconv.Itoa(i))
	}
	return items
}

func commas(pattern string, count int) string { return strings.Join(series(pattern, count), ",") }

func nested(open, core, closing string, depth int) string {
	return strings.Repeat(open, depth) + core + strings.Repeat(closing, depth)
}

// intList returns the numbers below count as a bound list or set.
func intList(count int) []byte {
	list := binary.BigEndian.AppendUint32(nil, uint32(count))
	for i := range count {
		list = binary.BigEndian.AppendUint64(list, 4<<32|uint64(scatter(i, count)))
	}
	return list
}

// onRow runs statements on a table of one row.
func onRow(statements ...string) job {
	return job{setup: []string{createTrialTable, insert("v", "''")}, run: statements}
}

func insert(column, term string) string {
	return "INSERT INTO t (k, c, d, " + column + ") VALUES (0, 0, 0, " + term + ")"
}

func update(assignments string) string { return "UPDATE t SET " + assignments + theRow }

func selecting(terms string) string { return "SELECT " + terms + " FROM t" + theRow }

const theRow = " WHERE k = 0 AND c = 0 AND d = 0"

func (j job) with(values ...[]byte) job {
	j.values = values
	return j
}

func (j job) after(setup ...string) job {
	j.setup = append(j.setup, setup...)
	return j
}

func filler(size int) []byte { return bytes.Repeat([]byte("7"), size) }

func batchOf(pattern string, count int) string {
	return "BEGIN BATCH " + strings.Join(series(pattern, count), ";") + " APPLY BATCH"
}

func wideTable(columns int) string {
	return "CREATE TABLE w (k int PRIMARY KEY," + commas("c# int", columns) + ")"
}

var trials = slices.Concat(statementTrials, keyTrials, valueTrials, numberTrials, schemaTrials)

var statementTrials = []trial{
	{"statement, bytes", 16_000_000, 17 << 20, "exceeds maximum allowed length 16777216", func(n int) job {
		return onRow(insert("v", "'"+string(filler(n))+"'"))
	}},
	{"list literal, elements", 120_000, 2_000_000, "250000 tokens", func(n int) job { return onRow(insert("l", "["+commas("1", n)+"]")) }},
	{"map literal, entries", 60_000, 0, "", func(n int) job { return onRow(insert("m", "{"+commas("#:1", n)+"}")) }},
	{"syntax error after so many elements", 0, 120_000, "line 1", func(n int) job { return onRow(insert("l", "["+commas("1", n)+" 1]")) }},
	{"selected terms", 60_000, 0, "", func(n int) job { return onRow(selecting(commas("v", n))) }},
	{"selected calls", 20_000, 0, "", func(n int) job { return onRow(selecting(commas("abs(k+#)", n))) }},
	{"selected terms as JSON", 40_000, 0, "", func(n int) job { return onRow(selecting("JSON " + commas("v AS a#", n))) }},
	{"markers", 60_000, 0, "", func(n int) job { return onRow("SELECT * FROM t WHERE k IN (" + commas("?", n) + ")").with(filler(4)) }},
	{"assignments", 30_000, 0, "", func(n int) job { return onRow(update(commas("m[#]=1", n))) }},
	{"appends", 25_000, 0, "", func(n int) job { return onRow(update(commas("l=l+[#]", n))) }},
	{"conditions", 30_000, 0, "", func(n int) job { return onRow(update("v=''") + " IF " + strings.Join(series("m[#]=null", n), " AND ")) }},
	{"selected elements of as large a map", 40_000, 0, "", func(n int) job {
		return onRow(selecting(commas("m[#]", n))).after(insert("m", "{"+commas("#:1", n)+"}"))
	}},
	{"relations", 1000, 60_000, "1000 relations", func(n int) job {
		return onRow("SELECT k FROM t WHERE " + strings.Join(series("s CONTAINS #", n), " AND ") + " ALLOW FILTERING")
	}},
	{"batch over partitions", 12_000, 0, "", func(n int) job { return onRow(batchOf("INSERT INTO t (k,c,d) VALUES (#,0,0)", n)) }},
	{"batch on one row", 10_000, 0, "", func(n int) job { return onRow(batchOf(update("m[#]=1"), n)) }},
	{"batch of conditions", 10_000, 0, "", func(n int) job { return onRow(batchOf("INSERT INTO t (k,c,d) VALUES (1,#,0) IF NOT EXISTS", n)) }},
	{"batch of range deletions", 15_000, 0, "", func(n int) job {
		return onRow(batchOf("DELETE FROM t WHERE k=0 AND c>#", n), "SELECT * FROM t")
	}},
	{"nested brackets", 190, 1_000_000, "200 deep", func(n int) job { return onRow(selecting(nested("(", "k", ")", n))) }},
	{"nested calls", 190, 1_000_000, "200 deep", func(n int) job { return onRow(insert("n", nested("abs(", "1", ")", n))) }},
	{"nested casts", 190, 0, "", func(n int) job { return onRow(selecting(nested("CAST(", "k", " AS varint)", n))) }},
	{"nested lists", 190, 0, "", func(n int) job { return onRow(selecting(nested("[", "k", "]", n))) }},
	{"chained operators", 190, 1_000_000, "200 deep", func(n int) job { return onRow(insert("n", "1"+strings.Repeat(" + 1", n))) }},
	{"nested calls around 50,000 elements", 190, 0, "", func(n int) job {
		return onRow(selecting(nested("abs(", "collection_count(["+commas("k", 50_000)+"])", ")", n)))
	}},
	{"nested hints around 15 MB", 190, 0, "", func(n int) job {
		return onRow(insert("v", strings.Repeat("(text)", n)+"'"+string(filler(15_000_000))+"'"))
	}},
	{"nested literals of no type", 0, 60, "1000000 steps", func(n int) job {
		return onRow(selecting(nested("collection_count([(", "k", ", 1), (k, k)])", n)))
	}},
	{"nested to_json", 0, 190, "limit", func(n int) job { return onRow(selecting(nested("to_json(", "v", ")", n))) }},
	{"nested map keys as JSON", 0, 60, "limit", func(n int) job {
		return onRow("SELECT JSON m FROM u").after("CREATE TABLE u (k int PRIMARY KEY, m frozen<"+nested("map<", "text", ", int>", n)+">)",
			"INSERT INTO u (k, m) VALUES (0, "+nested("{", "'a'", ":1}", n)+")")
	}},
	{"nested JSON", 0, 8_000_000, "JSON", func(n int) job { return onRow("INSERT INTO t JSON ?").with([]byte(nested("[", "", "]", n))) }},
	{"name, bytes", 0, 16_000_000, "65535", func(n int) job { return onRow(selecting("a" + string(filler(n)))) }},
}

var keyTrials = []trial{
	{"IN, literals", 100_000, 120_000, "100000", func(n int) job { return onRow("SELECT * FROM t WHERE k IN (" + commas("#", n) + ")") }},
	{"IN, bound", 100_000, 1_000_000, "100000", func(n int) job { return onRow("SELECT * FROM t WHERE k IN ?").with(intList(n)) }},
	{"IN, written and read", 100_000, 0, "", func(n int) job {
		return onRow("UPDATE t SET v = '' WHERE k IN ? AND c = 0 AND d = 0", "SELECT count(*) FROM t WHERE k IN ?").with(intList(n))
	}},
	{"IN, with ORDER BY", 100_000, 0, "", func(n int) job {
		return onRow("SELECT * FROM t WHERE k IN ? ORDER BY c LIMIT 10").after("UPDATE t SET v = '' WHERE k IN ? AND c = 0 AND d = 0").with(intList(n))
	}},
	{"IN, product", 100_000, 100_000_000, "100000", func(n int) job {
		return onRow("DELETE FROM t WHERE k IN ? AND c IN ? AND d IN ?").with(intList(n/10_000), intList(100), intList(100))
	}},
	{"IN, as a filter on as many rows", 50_000, 0, "", func(n int) job {
		return onRow("SELECT count(*) FROM t WHERE d IN ? ALLOW FILTERING").after("UPDATE t SET v = '' WHERE k = 0 AND c = 0 AND d IN ?").with(intList(n))
	}},
	{"IN, times a value of 1 MiB", 20, 100_000, "limit", func(n int) job {
		return onRow("UPDATE t SET b = ? WHERE k IN ? AND c = 0 AND d = 0").with(filler(1<<20), intList(n))
	}},
	{"key, bytes", 65_000, 16_000_000, "65535", func(n int) job {
		return onRow("INSERT INTO u (k) VALUES (?)").after("CREATE TABLE u (k text PRIMARY KEY)").with(filler(n))
	}},
	{"key of 60,000 bytes, times elements", 400, 100_000, "limit", func(n int) job {
		return onRow("INSERT INTO u (k, s) VALUES (?, ?)").after("CREATE TABLE u (k text PRIMARY KEY, s set<int>)").with(filler(60_000), intList(n))
	}},
}

var valueTrials = []trial{
	{"value, bytes", 16_000_000, 0, "", func(n int) job { return onRow(insert("b", "?"), "CALL flush()", selecting("b")).with(filler(n)) }},
	{"value of 1 MiB, selected so often", 20, 60_000, "limit", func(n int) job {
		return onRow(selecting(commas("b", n))).after(insert("b", "?")).with(filler(1 << 20))
	}},
	{"value of 1 MiB, so often in a list", 10, 60_000, "limit", func(n int) job {
		return onRow(selecting("[" + commas("b", n) + "]")).after(insert("b", "?")).with(filler(1 << 20))
	}},
	{"value of 8 MiB, joined so often", 0, 190, "limit", func(n int) job {
		return onRow(selecting("v" + strings.Repeat("+v", n))).after(insert("v", "?")).with(filler(8 << 20))
	}},
	{"row, values of 1 MiB written one by one", 30, 300, "row's values", func(n int) job {
		return onRow(append(series("UPDATE w SET c# = ? WHERE k = 0", n), "CALL compact()", "SELECT c0 FROM w")...).
			after("CREATE TABLE w (k int PRIMARY KEY," + commas("c# blob", n) + ")").with(filler(1 << 20))
	}},
	{"set, elements", 250_000, 2_000_000, "limit", func(n int) job { return onRow(insert("s", "?"), selecting("s")).with(intList(n)) }},
	{"frozen set, elements", 1_000_000, 2_000_000, "1000000", func(n int) job { return onRow(insert("f", "?"), selecting("f")).with(intList(n)) }},
	{"values that leave out 4,000 fields", 200, 1_000_000, "1000000", func(n int) job {
		return onRow("INSERT INTO u JSON ?").after("CREATE TYPE y ("+commas("c# int", 4000)+")", "CREATE TABLE u (k int PRIMARY KEY, l frozen<list<y>>)").
			with([]byte(`{"k":0,"l":[` + commas("{}", n) + "]}"))
	}},
	{"list, elements removed by value", 100_000, 0, "", func(n int) job { return onRow(update("l = l - ?")).after(insert("l", "?")).with(intList(n)) }},
	{"JSON, elements", 990_000, 2_000_000, "1000000", func(n int) job {
		return onRow("INSERT INTO t JSON ?").with([]byte(`{"k":0,"c":0,"d":0,"f":[` + commas("#", n) + "]}"))
	}},
}

var numberTrials = []trial{
	{"varint, digits", 150_000, 16_000_000, "150000", func(n int) job {
		return onRow(insert("n", string(filler(n))), selecting("JSON n, CAST(n AS text), CAST(n AS double), n - n"))
	}},
	{"varint, bytes", 65_535, 16_000_000, "65535", func(n int) job { return onRow(insert("n", "?"), selecting("JSON n")).with(filler(n)) }},
	{"varint of 60,000 bytes, factors", 0, 190, "65535", func(n int) job {
		return onRow(selecting("n" + strings.Repeat("*n", n))).after(insert("n", "?")).with(filler(60_000))
	}},
	{"decimals of 60,000 bytes in a set", 100, 0, "", func(n int) job {
		set := binary.BigEndian.AppendUint32(nil, uint32(n))
		for i := range n {
			set = append(binary.BigEndian.AppendUint64(set, 60_004<<32|uint64(scatter(i, n))), filler(60_000)...)
		}
		return onRow("INSERT INTO u (k, s) VALUES (0, ?)").after("CREATE TABLE u (k int PRIMARY KEY, s frozen<set<decimal>>)").with(set)
	}},
	{"exponent, stored, compared and printed", 999_999_999, 0, "", func(n int) job {
		return onRow(insert("x", fmt.Sprint("1e", n)), selecting("JSON x, CAST(x AS text), CAST(x AS double), -x, abs(x)"),
			fmt.Sprintf(`INSERT INTO t JSON '{"k":0,"c":0,"d":0,"x":1e-%d}'`, n), fmt.Sprintf("SELECT k FROM t WHERE x < 1e%d ALLOW FILTERING", n))
	}},
	exponentTrial("x + 1", 90_000), exponentTrial("1 / x", 90_000), exponentTrial("x % 7", 9000), exponentTrial("sum(x)", 90_000),
	exponentTrial("round(x)", 90_000), exponentTrial("log(x)", 90_000), exponentTrial("exp(x)", 0), exponentTrial("CAST(x AS varint)", 90_000),
	{"exponent, for an int in JSON", 0, 999_999_999, "Unable to make int", func(n int) job {
		return onRow(fmt.Sprintf(`INSERT INTO t JSON '{"k":1e%d,"c":0,"d":0}'`, n))
	}},
	{"timestamp, digits", 0, 16_000_000, "Unable to", func(n int) job { return onRow(selecting("(timestamp)'" + string(filler(n)) + "'")) }},
	{"duration, parts", 0, 8_000_000, "duration", func(n int) job { return onRow(selecting("(duration)" + strings.Repeat("1s", n))) }},
}

func exponentTrial(term string, size int) trial {
	return trial{"exponent, in " + term, size, 999_999_999, "100000", func(n int) job {
		return onRow(selecting(term)).after(insert("x", fmt.Sprint("1e", n)))
	}}
}

var schemaTrials = []trial{
	{"columns, created", 60_000, 70_000, "65535", func(n int) job { return onRow(wideTable(n)) }},
	{"columns, written and read", 50_000, 0, "", func(n int) job {
		return onRow("INSERT INTO w (k,"+commas("c#", n)+") VALUES (0,"+commas("#", n)+")", "UPDATE w SET "+commas("c#=1", n)+" WHERE k=0",
			"INSERT INTO w JSON '{\"k\":0,"+commas(`"c#":1`, n)+"}'", "SELECT * FROM w", "SELECT "+commas("c#", n)+" FROM w").after(wideTable(n))
	}},
	{"columns, described", 50_000, 0, "", func(n int) job {
		return onRow("DESCRIBE TABLE w", "SELECT count(*) FROM system_schema.columns").after(wideTable(n))
	}},
	{"columns, added and dropped", 50_000, 0, "", func(n int) job {
		return onRow("ALTER TABLE t ADD ("+commas("c# int", n)+")", "ALTER TABLE t DROP ("+commas("c#", n)+")")
	}},
	{"key columns", 256, 30_000, "256", func(n int) job {
		return onRow("CREATE TABLE w (" + commas("c# int", n) + ", PRIMARY KEY (" + commas("c#", n) + "))")
	}},
	{"columns of a type of 4,000 fields", 100, 60_000, "33554432", func(n int) job {
		return onRow("CREATE TABLE w (k int PRIMARY KEY," + commas("c# y", n) + ")").after("CREATE TYPE y (" + commas("c# int", 4000) + ")")
	}},
	{"a type of 4,000 fields, selected so often", 100, 100_000, "33554432", func(n int) job {
		return onRow(selecting(commas("y", n))).after("CREATE TYPE y ("+commas("c# int", 4000)+")", "ALTER TABLE t ADD y y")
	}},
	{"fields of a type", 4000, 60_000, "4096", func(n int) job { return onRow("CREATE TYPE y (" + commas("c# int", n) + ")") }},
	{"vector, dimensions", 0, 2_000_000_000, "Not enough bytes", func(n int) job {
		return onRow("INSERT INTO u (k, v) VALUES (0, ?)").after(fmt.Sprintf("CREATE TABLE u (k int PRIMARY KEY, v vector<float, %d>)", n)).with(filler(4))
	}},
	{"tables, beside 20 schema changes", 500, 0, "", func(n int) job {
		return onRow(series("ALTER TABLE t ADD c# int", 20)...).after(series("CREATE TABLE u# (k int PRIMARY KEY, v text)", n)...)
	}},
	{"tables, written, flushed and described", 500, 0, "", func(n int) job {
		return onRow(append(series("INSERT INTO u# (k) VALUES (0)", n), "CALL flush()", "DESCRIBE SCHEMA")...).
			after(series("CREATE TABLE u# (k int PRIMARY KEY, v text)", n)...)
	}},
}
