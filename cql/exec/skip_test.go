package exec_test

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/mayfly-db/mayfly/cql/session"
)

var rowsRead = regexp.MustCompile(`Read (\d+) live rows`)

func TestAScanOfAllPartitionsSeeksToTheRowsThatItWants(t *testing.T) {
	const partitions, rows = 3, 1000
	s := newStore(t)
	s.mustRun("CREATE TABLE t (k int, a int, b int, s int STATIC, m set<int>, PRIMARY KEY (k, a, b)) WITH CLUSTERING ORDER BY (a DESC, b ASC)")
	for n := range partitions * rows {
		s.mustRun(fmt.Sprintf("INSERT INTO t (k, a, b, s, m) VALUES (%d, %d, %d, %[1]d, {1})", n/rows, n%rows/10, n%10))
	}
	for _, where := range []string{"a = 50", "a IN (3, 70, 200) AND b >= 8", "a < 2", "(a, b) > (97, 4)", "a = 20 AND b = 3", "a > 500"} {
		// Tokens order these partitions so.
		want := ""
		for _, k := range []int{1, 0, 2} {
			want += s.mustRun(fmt.Sprintf("SELECT k, a, b, s FROM t WHERE k = %d AND %s", k, where))[len("k | a | b | s\n"):]
		}
		req := session.Request{CQL: "SELECT k, a, b, s FROM t WHERE " + where + " ALLOW FILTERING", Keyspace: s.keyspace}
		for _, req.PageSize = range []int{1, 0} {
			if got, err := s.run(req); err != nil || got != "k | a | b | s\n"+want {
				t.Errorf("%s gave %v and\n%swant\n%s", where, err, got, want)
			}
		}
		var res session.Result
		req.Trace = true
		s.check(s.Execute(t.Context(), &req, &res))
		if read, _ := strconv.Atoi(rowsRead.FindStringSubmatch(fmt.Sprint(res.Trace.Events))[1]); read > partitions*rows/10 {
			t.Errorf("%s read %d rows", where, read)
		}
	}
}
