package index_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// checkAgainstScans runs queries before indexes exist, and after.
func checkAgainstScans(s store, queries, indexes []string, pageSizes ...int) {
	s.Helper()
	want := make([][]string, len(queries))
	for i, query := range queries {
		if want[i] = s.run("%s ALLOW FILTERING", query); len(want[i]) == 0 {
			s.Errorf("%.80s finds nothing, so it tests little", query)
		}
	}
	for _, target := range indexes {
		s.run("CREATE INDEX ON t (%s) USING 'sai'", target)
	}
	for i, query := range queries {
		for _, size := range pageSizes {
			if got := s.paged(size, "%s", query); !slices.Equal(got, want[i]) {
				s.Errorf("%.80s in pages of %d gives %d rows that are not the scan's %d", query, size, len(got), len(want[i]))
			}
		}
	}
}

func TestLookupsAgreeWithScans(t *testing.T) {
	s := open(t, inMemory, `CREATE TABLE t (a int, b int, c int, s int static, big set<int> static, v int, w int, e set<int>,
		PRIMARY KEY ((a, b), c)) WITH CLUSTERING ORDER BY (c DESC)`)
	random := rand.New(rand.NewPCG(1, 0))
	var many []string // enough that a cursor seeks past them
	for i := range 40 {
		many = append(many, fmt.Sprint(i))
	}
	s.load(15_000, func(i int) string {
		a, b, set := random.IntN(40), random.IntN(40), "{"+strings.Join(many, ",")+"}"
		switch {
		case i%20 == 0:
			return fmt.Sprintf("UPDATE t SET s = %d, big = %s WHERE a = %d AND b = %d", random.IntN(100), set, a+5, b)
		case i%20 != 1:
			set = "null"
		}
		return fmt.Sprintf("INSERT INTO t (a, b, c, v, w, e) VALUES (%d, %d, %d, %d, %d, %s)",
			a, b, random.IntN(100), random.IntN(10_000), random.IntN(5), set)
	})
	var queries []string
	for _, where := range []string{
		"v > 9900", "v > 100", "v >= 3000 AND v <= 7000", "v < 5000 AND w = 2", "v > 500 AND w > 0 AND c < 90",
		"s > 50", "s = 7", "s < 90 AND v > 9000", "b > 3", "b = 7 AND c > 20", "c = 5", "e CONTAINS 39 AND w = 1",
		"a = 1 AND b = 1 AND v > 10", "token(a, b) > 0 AND token(a, b) < 4000000000000000000 AND v > 9000",
		"v > 100 PER PARTITION LIMIT 2", "w = 1 GROUP BY a, b",
	} {
		queries = append(queries, "SELECT a, b, c, s, v FROM t WHERE "+where)
	}
	queries = append(queries, "SELECT * FROM t WHERE v > 9000", "SELECT DISTINCT a, b, s FROM t WHERE s > 20")
	checkAgainstScans(s, queries, []string{"v", "w", "s", "b", "c", "e"}, 0, 97)
}

func TestRangeWithMoreKeysThanFitInMemory(t *testing.T) {
	s := open(t, inMemory, "CREATE TABLE t (k int, c text, v int, PRIMARY KEY (k, c))")
	s.load(3000, func(i int) string {
		return fmt.Sprintf("INSERT INTO t (k, c, v) VALUES (0, '%d%s', %d)", i, padding(4000), i*7919%3000)
	})
	checkAgainstScans(s, []string{"SELECT v FROM t WHERE v < 1500"}, []string{"v"}, 0, 1000)
}

func TestValuesThatDifferPastTheEndOfATerm(t *testing.T) {
	s := open(t, inMemory, "CREATE TABLE t (k int PRIMARY KEY, v text, n varint)")
	text, number := padding(70_000), strings.Repeat("7", 1000)
	s.load(3, func(i int) string {
		return fmt.Sprintf("INSERT INTO t (k, v, n) VALUES (%d, '%s%[1]d', %[3]s%[1]d)", i, text, number)
	})
	queries := []string{"SELECT k FROM t WHERE v = '" + text + "1'"}
	for _, op := range []string{"=", "<", "<=", ">", ">="} {
		queries = append(queries, "SELECT k FROM t WHERE n "+op+number+"1")
	}
	checkAgainstScans(s, queries, []string{"v", "n"}, 0)
}

func numbered(s store, rows int) {
	s.run("CREATE TABLE t (k int PRIMARY KEY, v int)")
	s.run("CREATE INDEX by_v ON t (v) USING 'sai'")
	s.load(rows, func(i int) string { return fmt.Sprintf("INSERT INTO t (k, v) VALUES (%d, %[1]d)", i) })
	s.run("CALL flush()")
}

func TestAPageReadsLittleMoreThanItReturns(t *testing.T) {
	s := open(t, inMemory)
	numbered(s, 30_000)
	cellsRead := func() int64 { return s.stats("t").LiveCellsPerRead.Sum + s.stats("t.by_v").LiveCellsPerRead.Sum }
	for where, most := range map[string]int64{
		"v = 77":                 3,
		"v > 500 AND v <= 600":   300,
		"v > 500 AND v <= 3500":  3000 * 5,
		"v > 5 LIMIT 10":         400,
		"v > 5":                  30_000 * 15,
		"k = 9 AND v > 5":        2,
		"v > 29990 AND v < 1000": 0,
	} {
		before := cellsRead()
		rows := s.paged(100, "SELECT k FROM t WHERE %s", where)
		if read := cellsRead() - before; read > most {
			t.Errorf("%s read %d cells for %d rows, want at most %d", where, read, len(rows), most)
		}
	}
}

var largeRows = flag.Int("rows", 200_000, "the rows in the benchmarks' larger table")

func BenchmarkLookup(b *testing.B) {
	for _, rows := range []int{*largeRows / 10, *largeRows} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			s := open(b, engine.Options{Dir: b.TempDir(), PeriodicSync: true})
			numbered(s, rows)
			if err := s.Store().Settle(b.Context()); err != nil {
				b.Fatal(err)
			}
			b.Run("equal", func(b *testing.B) { benchmarkPage(b, s, rows, 1) })
			b.Run("range of 100", func(b *testing.B) { benchmarkPage(b, s, rows, 100) })
			b.Run("100 of a hundredth", func(b *testing.B) { benchmarkPage(b, s, rows, rows/100) })
			b.Run("100 of half", func(b *testing.B) { benchmarkPage(b, s, rows, rows/2) })
		})
	}
}

// benchmarkPage reads the first page of a random range that has so many rows.
func benchmarkPage(b *testing.B, s store, rows, width int) {
	const pageSize = 100
	random := rand.New(rand.NewPCG(1, 0))
	var page session.Result
	for b.Loop() {
		low := random.IntN(rows - width)
		where := fmt.Sprintf("v >= %d AND v < %d", low, low+width)
		if width == 1 {
			where = fmt.Sprint("v = ", low)
		}
		err := s.Execute(b.Context(), &session.Request{CQL: "SELECT * FROM ks.t WHERE " + where, PageSize: pageSize}, &page)
		if err != nil || page.Len() != min(width, pageSize) {
			b.Fatalf("%s gives %d rows: %v", where, page.Len(), err)
		}
	}
}
