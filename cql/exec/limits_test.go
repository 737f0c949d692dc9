package exec_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

func (s *store) expectRefusal(statement, phrase string) {
	s.t.Helper()
	if _, err := s.run(session.Request{CQL: statement}); !errors.Is(err, cqlerr.Invalid) || !strings.Contains(err.Error(), phrase) {
		s.t.Errorf("%.80s gave %v, want %q", statement, err, phrase)
	}
}

func TestARowPastTheMemoryLimitIsReadOnlyInParts(t *testing.T) {
	s := openStore(t, engine.Options{Dir: "data", FS: vfs.NewMem(), MemoryLimit: engine.MinMemoryLimit})
	s.mustRun("CREATE TABLE t (k int, c int, v text, m map<int, text>, l list<text> STATIC, PRIMARY KEY (k, c))")
	value := strings.Repeat("x", 100_000)
	for n := range 50 {
		s.mustRun(fmt.Sprintf("UPDATE t SET v = '%s', m[%d] = '%[1]s', l = l + ['%[1]s'] WHERE k = 1 AND c = 1", value, n))
	}
	for _, statement := range []string{
		"SELECT m FROM t",
		"SELECT l FROM t",
		"SELECT collection_count(m) FROM t WHERE k = 1 AND c = 1",
		"SELECT c FROM t WHERE k = 1 AND l CONTAINS 'y' ALLOW FILTERING",
		"SELECT v" + strings.Repeat(", v", 60) + " FROM t",
		"UPDATE t SET l = l - ['y'] WHERE k = 1",
		"UPDATE t SET v = 'y' WHERE k = 1 AND c = 1 IF m = null",
	} {
		s.expectRefusal(statement, "memory limit")
	}
	s.expect("SELECT collection_count(m[10..19]) FROM t", "10")
	s.expect("UPDATE t SET v = 'y' WHERE k = 1 AND c = 1 IF m[7] != null", "true")
	s.expect("DELETE FROM t WHERE k = 1 AND c = 1 IF EXISTS", "true")
}

func TestATTLPastAnIntNamesItsOwnLimit(t *testing.T) {
	s := newStore(t)
	s.mustRun("CREATE TABLE t (k int PRIMARY KEY)")
	for range 2 { // the second time, the statement's shape is known
		s.expectRefusal("INSERT INTO t (k) VALUES (1) USING TTL 1893456000000", "630720000")
		s.mustRun("INSERT INTO t (k) VALUES (1) USING TTL 1")
	}
}

func TestAStatementTooLongToParseInTheMemoryLimitIsRefused(t *testing.T) {
	s := openStore(t, engine.Options{Dir: "data", FS: vfs.NewMem(), MemoryLimit: engine.MinMemoryLimit})
	s.mustRun("CREATE TABLE t (k int PRIMARY KEY, s set<int>)")
	s.expectRefusal("UPDATE t SET s = "+literalOf("%d", 9000, 1)+" WHERE k = 1", "memory limit")

	// Each of these takes most of the budget for parsing, and the turn for large rows.
	var group sync.WaitGroup
	for k := range 4 {
		group.Go(func() {
			s.mustRun(fmt.Sprintf("UPDATE t SET s = %s WHERE k = %d", literalOf("%d", 8000-k, 1), k))
			s.expect(fmt.Sprint("SELECT collection_count(s) FROM t WHERE k = ", k), fmt.Sprint(8000-k))
		})
	}
	group.Wait()
}

func TestSeparateWritesCannotGrowARowPastTheLimit(t *testing.T) {
	s := openStore(t, engine.Options{Dir: "data", FS: vfs.NewMem(), MemoryLimit: engine.MinMemoryLimit})
	s.mustRun("CREATE TABLE t (k int PRIMARY KEY, a text, b text, c text)")
	set := func(column string) string {
		return "UPDATE t SET " + column + " = '" + strings.Repeat("x", 900_000) + "' WHERE k = 1"
	}
	s.mustRun(set("a"), "CALL flush()", set("b"), set("a"))
	s.expectRefusal(set("c"), "row's values would take more than 2097152 bytes")
	s.mustRun("DELETE b FROM t WHERE k = 1", set("c"))
}

func listOf(pattern string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(pattern, "#", strconv.Itoa(i))
	}
	return strings.Join(items, ",")
}

func TestShortStatementsCannotAskForVastWork(t *testing.T) {
	s := openStore(t, engine.Options{Dir: "data", FS: vfs.NewMem(), MemoryLimit: engine.MinMemoryLimit})
	s.mustRun("CREATE TYPE y ("+listOf("f# int", 2000)+")", "CREATE TABLE t (k int PRIMARY KEY, v text, s set<int>, y y, ys frozen<list<y>>)",
		"INSERT INTO t (k, v) VALUES (1, '"+strings.Repeat("x", 100_000)+"')")
	nested := func(open, core, closing string) string {
		return "SELECT " + strings.Repeat(open, 60) + core + strings.Repeat(closing, 60) + " FROM t"
	}
	const computed = "computes values of more than 2097152 bytes"
	for _, c := range []struct{ statement, phrase string }{
		{nested("to_json(", "v", ")"), computed},
		{nested("to_json(", "'a'", ")"), computed},
		{nested("v + (", "v", ")"), computed},
		{"SELECT [ " + listOf("v", 30) + "] FROM t", computed},
		{"SELECT JSON " + listOf("v AS a#", 30) + " FROM t", computed},
		{nested("collection_count([(", "k", ", 1), (k, k)])"), "1000000 steps"},
		{"UPDATE t SET ys = [" + listOf("{f0: 1}", 600) + "] WHERE k = 1", "1000000 steps"},
		{"UPDATE t SET ys = from_json('[" + listOf("{}", 600) + "]') WHERE k = 1", "1000000 elements and fields"},
		{"SELECT " + listOf("y", 600) + " FROM t", "33554432 bytes"},
		{"SELECT k FROM t WHERE " + strings.Repeat("s CONTAINS 1 AND ", 1000) + "k = 1", "1000 relations"},
		{"CREATE TABLE u (k int PRIMARY KEY, " + listOf("c# y", 600) + ")", "33554432 bytes"},
		{"CREATE TABLE u (" + listOf("c# int", 257) + ", PRIMARY KEY (" + listOf("c#", 257) + "))", "256 columns"},
	} {
		s.expectRefusal(c.statement, c.phrase)
	}
}

func TestANameCannotRepeatAValuePastTheLimit(t *testing.T) {
	s := openStore(t, engine.Options{Dir: "data", FS: vfs.NewMem(), MemoryLimit: engine.MinMemoryLimit})
	s.mustRun("CREATE TABLE t (k int PRIMARY KEY, v blob)")
	_, err := s.run(session.Request{
		CQL:   "SELECT k FROM t WHERE v IN (" + listOf(":v", 30) + ") ALLOW FILTERING",
		Names: []string{"v"}, Values: []session.Value{{Bytes: make([]byte, 100_000)}},
	})
	if !errors.Is(err, cqlerr.Invalid) || !strings.Contains(err.Error(), "memory limit") {
		t.Errorf("got %v", err)
	}
}

func TestADecimalWithNoDigitsIsZero(t *testing.T) {
	s := newStore(t)
	s.mustRun("CREATE TABLE t (k decimal PRIMARY KEY)", "INSERT INTO t (k) VALUES (blob_as_decimal(0x00000000))")
	s.expect("SELECT abs(k) FROM t", "0")
}
