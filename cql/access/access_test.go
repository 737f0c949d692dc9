package access_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// What Mayfly shares with Cassandra is in testdata/conformance/access.

const owner = ""

type store struct {
	*exec.Executor
	t testing.TB
}

func open(t testing.TB, dir string) store {
	x, err := exec.Open(engine.Options{Dir: dir, InMemory: dir == "", TestClock: dir == ""})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { x.Close() })
	return store{x, t}
}

func populated(t testing.TB, dir string) store {
	s := open(t, dir)
	s.must(owner,
		"CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
		"CREATE TABLE t (k int PRIMARY KEY)", "CREATE TABLE u (k int PRIMARY KEY)",
		"CREATE USER 'ann'", "CREATE USER bob", "CREATE ROLE staff", "GRANT staff TO ann", "GRANT ALL ON t TO staff")
	return s
}

func (s store) send(role string, req session.Request) (*session.Result, error) {
	req.Role, req.Keyspace = role, "ks"
	res := new(session.Result)
	return res, s.Execute(s.t.Context(), &req, res)
}

func (s store) must(role string, statements ...string) (last *session.Result) {
	s.t.Helper()
	for _, text := range statements {
		var err error
		if last, err = s.send(role, session.Request{CQL: text}); err != nil {
			s.t.Fatalf("%s: %v", text, err)
		}
	}
	return last
}

func (s store) prepare(text string) *session.Prepared {
	s.t.Helper()
	prepared, err := s.Prepare(s.t.Context(), &session.Request{CQL: text, Keyspace: "ks"})
	if err != nil {
		s.t.Fatal(err)
	}
	return prepared
}

func (s store) expect(want error, role string, req session.Request) {
	s.t.Helper()
	if _, err := s.send(role, req); !errors.Is(err, want) {
		s.t.Errorf("%s running %+v: got %v, want %v", role, req, err, want)
	}
}

func TestEveryExecutionIsChecked(t *testing.T) {
	const insert = "INSERT INTO t (k) VALUES (1)"
	for _, withdraw := range [][]string{
		{"REVOKE MODIFY ON t FROM staff"},
		{"REVOKE staff FROM ann"},
		{"DROP ROLE staff", "CREATE ROLE staff", "GRANT ALL ON t TO staff"},
		{"DROP ROLE ann"},
		{"ALTER ROLE ann WITH LOGIN = false"},
		{"DROP TABLE t", "CREATE TABLE t (k int PRIMARY KEY)"},
	} {
		t.Run(withdraw[0], func(t *testing.T) {
			s := populated(t, "")
			prepared := s.prepare(insert)
			requests := []session.Request{
				{CQL: insert},
				{Prepared: prepared},
				{Batch: &session.Batch{Statements: []session.BatchStatement{{CQL: insert}}}},
				{Batch: &session.Batch{Statements: []session.BatchStatement{{Prepared: prepared}}}},
			}
			for _, req := range requests {
				s.expect(nil, "ann", req)
				s.expect(cqlerr.Unauthorized, "bob", req)
			}
			s.must(owner, withdraw...)
			for _, req := range requests {
				s.expect(nil, owner, req)
				s.expect(cqlerr.Unauthorized, "ann", req)
			}
		})
	}
}

func TestARefusedBatchWritesNothing(t *testing.T) {
	s := populated(t, "")
	members := []session.BatchStatement{{CQL: "INSERT INTO t (k) VALUES (1)"}, {CQL: "INSERT INTO u (k) VALUES (1)"}}
	s.expect(cqlerr.Unauthorized, "ann", session.Request{Batch: &session.Batch{Statements: members}})
	if n := s.must("ann", "SELECT * FROM t").Len(); n != 0 {
		t.Errorf("%d rows", n)
	}
}

func TestAdministrationNeedsASuperuser(t *testing.T) {
	s := populated(t, "")
	s.must(owner, "GRANT ALL ON ALL KEYSPACES TO ann", "CREATE ROLE admins WITH SUPERUSER = true", "GRANT admins TO bob")
	statements := []string{"ADVANCE CLOCK 1h", "CALL flush()"}
	tables := s.must("ann", "SELECT table_name FROM system_virtual_schema.tables WHERE keyspace_name = 'system_mayfly'")
	for i := range tables.Len() {
		if name := string(tables.Row(i)[0]); name != "clock" && !strings.HasPrefix(name, "expiry_log") {
			statements = append(statements, "SELECT * FROM system_mayfly."+name)
		}
	}
	if len(statements) == 2 {
		t.Error("found no tables")
	}
	for _, text := range statements {
		s.must("bob", text)
		s.expect(cqlerr.Unauthorized, "ann", session.Request{CQL: text})
	}
	s.must(owner, "REVOKE admins FROM bob")
	s.must("bob", "SELECT * FROM system_mayfly.clock")
	s.expect(cqlerr.Invalid, owner, session.Request{CQL: "GRANT SELECT ON KEYSPACE system_mayfly TO ann"})
}

func TestRolesSurviveRestartAndPasswordsDoNot(t *testing.T) {
	const password = "correct horse"
	dir := t.TempDir()
	s := populated(t, dir)
	version := fmt.Sprint(s.must(owner, "SELECT schema_version FROM system.local").Row(0))
	if s.HasLogin() {
		t.Error("a role without a password counts as a login")
	}
	s.must("ann", "ALTER ROLE ann WITH PASSWORD = '"+password+"'")
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(password)) {
			t.Errorf("%s holds the password", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	s = open(t, dir)
	if err := s.Authenticate(t.Context(), "ann", password); err != nil || !s.HasLogin() {
		t.Errorf("login: %v", err)
	}
	s.must("ann", "SELECT * FROM t")
	s.expect(cqlerr.Unauthorized, "ann", session.Request{CQL: "SELECT * FROM u"})
	if fmt.Sprint(s.must("ann", "SELECT schema_version FROM system.local").Row(0)) != version {
		t.Error("schema_version depends on the password")
	}
}

func TestRefusalsKeepPasswordsSecret(t *testing.T) {
	s := populated(t, "")
	for _, text := range []string{
		"CREATE ROLE ann WITH PASSWORD = 'secret'",
		"CREATE ROLE x WITH PASSWORD = '" + strings.Repeat("secret", 13) + "'",
		"CREATE ROLE x WITH PASSWORD = ''",
		"CREATE ROLE x WITH PASSWORD = 'secret' AND PASSWORD = 'secret'",
		"CREATE ROLE x WITH PASSWORD 'secret'",
		"CREATE ROLE x WITH PASSWORD = secret",
		"CREATE ROLE x WITH PASSWORD = 'secret",
		"CREATE ROLE x WITH PASSWORD = 'secret' AND ACCESS FROM CIDRS {'office'}",
		"CREATE ROLE x WITH HASHED PASSWORD = 'secret'",
		"CREATE ROLE x WITH HASHED PASSWORD = '$2a$31$" + strings.Repeat(".", 47) + "secret'",
		"CREATE ROLE " + strings.Repeat("x", 257),
	} {
		if _, err := s.send(owner, session.Request{CQL: text}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", text, err)
		}
	}
	_, err := s.Prepare(t.Context(), &session.Request{CQL: "ALTER ROLE ann WITH PASSWORD = 'secret'"})
	if !errors.Is(err, cqlerr.Invalid) {
		t.Errorf("prepare: got %v", err)
	}
}

func BenchmarkCheckedRead(b *testing.B) {
	s := populated(b, "")
	s.must(owner, "INSERT INTO t (k) VALUES (1)")
	for _, role := range []string{owner, "ann"} {
		b.Run("role="+role, func(b *testing.B) {
			req, res := session.Request{Prepared: s.prepare("SELECT * FROM t WHERE k = 1"), Role: role}, new(session.Result)
			b.ReportAllocs()
			for b.Loop() {
				if err := s.Execute(b.Context(), &req, res); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
