package exec_test

import (
	"errors"
	"fmt"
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
