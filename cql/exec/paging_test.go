package exec_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/query"
	"github.com/mayfly-db/mayfly/cql/session"
)

// Rows of a third of a page each make pages end by size, which is the only way
// that a merge of partitions is ever paged.
func TestPagesEndBySize(t *testing.T) {
	s := newStore(t)
	s.mustRun("CREATE TABLE t (k int, c int, v blob, PRIMARY KEY (k, c))")
	large := session.Value{Bytes: make([]byte, query.MaxPageBytes/3)}
	_, err := s.run(session.Request{CQL: "UPDATE t SET v = ? WHERE k IN (1, 2) AND c IN (1, 2, 3, 4)", Values: []session.Value{large}})
	s.check(err)
	for where, want := range map[string]string{
		"":                                     "11 12 13 / 14 21 22 / 23 24 /",
		"WHERE k IN (1, 2) ORDER BY c DESC":    "14 24 13 / 23 12 22 / 11 21 /",
		"WHERE k IN (1, 2) ORDER BY c LIMIT 6": "11 21 12 / 22 13 23 /",
		"WHERE k IN (1, 2) GROUP BY k, c ORDER BY c PER PARTITION LIMIT 2": "11 21 12 / 22 /",
	} {
		var got []string
		req := session.Request{CQL: "SELECT k, c, v FROM ks.t " + where}
		s.check(session.EachPage(t.Context(), s, req, func(page *session.Result) error {
			for i := range page.Len() {
				got = append(got, fmt.Sprintf("%d%d", page.Row(i)[0][3], page.Row(i)[1][3]))
			}
			got = append(got, "/")
			return nil
		}))
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s gave %s, want %s", req.CQL, got, want)
		}
	}
}

func TestDamagedPagingStateIsRefused(t *testing.T) {
	s := newStore(t)
	s.mustRun("CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c))", "CREATE TABLE u (k int PRIMARY KEY)",
		"UPDATE t SET v = 1 WHERE k IN (1, 2) AND c IN (1, 2)")
	const first = "SELECT * FROM ks.t WHERE k = 1"
	var page session.Result
	s.check(s.Execute(t.Context(), &session.Request{CQL: first, PageSize: 1}, &page))
	state := page.PagingState

	requests := []session.Request{
		{CQL: "SELECT * FROM t WHERE k = 2", PagingState: state},
		{CQL: "SELECT * FROM u", PagingState: state},
		{CQL: "DESCRIBE TABLES", PagingState: state},
	}
	for i := range state {
		flipped := slices.Clone(state)
		flipped[i] ^= 1
		requests = append(requests, session.Request{CQL: first, PagingState: flipped}, session.Request{CQL: first, PagingState: state[i:max(i+1, len(state)-1)]})
	}
	for _, req := range requests {
		if _, err := s.run(req); !errors.Is(err, cqlerr.Protocol) {
			t.Errorf("%s from %x: %v", req.CQL, req.PagingState, err)
		}
	}
}

// A restriction that becomes key ranges must select what it would as a filter,
// which is how it runs when no partition is named.
func TestRangesAgreeWithFilters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for table := range 8 {
		s := newStore(t)
		order := func(bit int) string { return []string{"ASC", "DESC"}[table>>bit&1] }
		s.mustRun(fmt.Sprintf(`CREATE TABLE t (k int, a int, b int, c int, s int STATIC, l list<int>, PRIMARY KEY (k, a, b, c))
			WITH CLUSTERING ORDER BY (a %s, b %s, c %s)`, order(0), order(1), order(2)),
			"UPDATE t SET s = 1, l = [1, 2] WHERE k = 1 AND a IN (0, 1, 2) AND b IN (0, 1, 2) AND c IN (0, 1, 2)")
		for range 40 {
			where := randomRestriction(random, pick)
			want := strings.SplitAfter(s.mustRun("SELECT * FROM t WHERE "+where+" ALLOW FILTERING"), "\n")
			for _, orderBy := range []string{"", " ORDER BY a " + []string{"DESC", "ASC"}[table&1]} {
				req := session.Request{CQL: "SELECT * FROM t WHERE k = 1 AND " + where + orderBy, PageSize: random.IntN(4)}
				if got, err := s.run(req); err != nil || got != strings.Join(want, "") {
					t.Fatalf("order %03b, page size %d: %s gave %v\n%swant\n%s", table, req.PageSize, req.CQL, err, got, want)
				}
				slices.Reverse(want[1:])
			}
		}
	}
}

func randomRestriction(random *rand.Rand, pick func(...string) string) string {
	values := func(n int) string {
		list := make([]string, n)
		for i := range list {
			list[i] = pick("0", "1", "2", "3")
		}
		return "(" + strings.Join(list, ", ") + ")"
	}
	var relations []string
	columns := []string{"a", "b", "c"}
	for ; len(columns) > 1 && random.IntN(3) == 0; columns = columns[1:] {
		relations = append(relations, columns[0]+" IN "+values(1+random.IntN(3)))
	}
	bounds := []string{pick(">", ">="), pick("<", "<=")}
	random.Shuffle(len(bounds), func(i, j int) { bounds[i], bounds[j] = bounds[j], bounds[i] })
	for _, op := range bounds[random.IntN(2):] {
		width := 1 + random.IntN(len(columns))
		relations = append(relations, fmt.Sprintf("(%s) %s %s", strings.Join(columns[:width], ", "), op, values(width)))
	}
	return strings.Join(relations, " AND ")
}

// A query that does not read a long collection seeks past it, in either direction.
func TestLongCollectionsAreSkipped(t *testing.T) {
	s := newStore(t)
	long := "[" + strings.Repeat("7, ", 99) + "7]"
	s.mustRun("CREATE TABLE t (k int, c int, a list<int>, b list<int>, d list<int>, s list<int> STATIC, PRIMARY KEY (k, c))",
		fmt.Sprintf("UPDATE t SET a = %s, b = [1, 2], d = %[1]s, s = %[1]s WHERE k = 1 AND c IN (1, 2)", long))
	s.expect("SELECT c, b FROM t", "1 | [1, 2]", "2 | [1, 2]")
	s.expect("SELECT c, b FROM t WHERE k = 1 ORDER BY c DESC", "2 | [1, 2]", "1 | [1, 2]")
}
