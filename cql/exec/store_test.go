package exec_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// store is an executor, and the keyspace that its last USE chose.
type store struct {
	*exec.Executor
	t        testing.TB
	options  engine.Options
	keyspace string
}

// newStore returns a store on a test clock, in an empty keyspace.
func newStore(t testing.TB) *store {
	return openStore(t, engine.Options{
		Dir: "data", FS: vfs.NewMem(), TestClock: true, TestClockStart: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
	})
}

func openStore(t testing.TB, options engine.Options) *store {
	s := &store{t: t, options: options}
	s.open()
	t.Cleanup(func() { s.check(s.Close()) })
	s.mustRun("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}", "USE ks")
	return s
}

func (s *store) check(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *store) open() {
	var err error
	s.Executor, err = exec.Open(s.options)
	s.check(err)
}

func (s *store) restart() {
	s.check(s.Close())
	s.open()
}

// run returns all the pages of an answer: a line of names, then one for each row.
func (s *store) run(req session.Request) (string, error) {
	var out strings.Builder
	req.Keyspace = s.keyspace
	err := session.EachPage(s.t.Context(), s, req, func(page *session.Result) error {
		if page.Keyspace != "" {
			s.keyspace = page.Keyspace
		}
		if out.Len() == 0 && page.Columns != nil {
			writeLine(&out, page.Columns, func(_ int, column session.Column) string { return column.Name })
		}
		for row := range page.Len() {
			writeLine(&out, page.Columns, func(i int, column session.Column) string { return column.Type.CQL(page.Row(row)[i]) })
		}
		return nil
	})
	return out.String(), err
}

func writeLine(out *strings.Builder, columns []session.Column, text func(int, session.Column) string) {
	fields := make([]string, len(columns))
	for i, column := range columns {
		fields[i] = text(i, column)
	}
	out.WriteString(strings.Join(fields, " | ") + "\n")
}

// mustRun returns the answer to the last statement.
func (s *store) mustRun(statements ...string) (answer string) {
	s.t.Helper()
	for _, statement := range statements {
		var err error
		answer, err = s.run(session.Request{CQL: statement})
		s.check(err)
	}
	return answer
}

// expect checks the rows of a query, without the line of names.
func (s *store) expect(query string, rows ...string) {
	s.t.Helper()
	_, got, _ := strings.Cut(s.mustRun(query), "\n")
	if want := strings.Join(append(rows, ""), "\n"); got != want {
		s.t.Errorf("%s gave\n%swant\n%s", query, got, want)
	}
}

func (s *store) prepare(statement string) *session.Prepared {
	s.t.Helper()
	prepared, err := s.Prepare(s.t.Context(), &session.Request{CQL: statement, Keyspace: s.keyspace})
	s.check(err)
	return prepared
}

func ints(numbers ...int32) (values []session.Value) {
	for _, n := range numbers {
		values = append(values, session.Value{Bytes: types.AppendInt32(nil, n)})
	}
	return values
}
