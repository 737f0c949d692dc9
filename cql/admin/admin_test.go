package admin_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// openStore returns a store whose table ks.a has one live cell, and ks.b one
// tombstone.
func openStore(t *testing.T) session.Session {
	s, err := exec.Open(engine.Options{InMemory: true, TestClock: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	for _, statement := range []string{
		"CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
		"CREATE TABLE ks.a (k int PRIMARY KEY, v int)",
		"CREATE TABLE ks.b (k int PRIMARY KEY, v int)",
		"INSERT INTO ks.a (k, v) VALUES (1, 1)",
		"DELETE v FROM ks.b WHERE k = 1",
	} {
		if _, err := execute(t, s, statement); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func execute(t *testing.T, s session.Session, statement string) (*session.Result, error) {
	var res session.Result
	return &res, s.Execute(t.Context(), &session.Request{CQL: statement}, &res)
}

func TestStatisticsTable(t *testing.T) {
	s := openStore(t)
	rows, err := admin.Statistics.Read(t.Context(), s)
	if err != nil || len(rows) != 2 {
		t.Fatalf("got %+v, %v; want two rows", rows, err)
	}
	if a, b := rows[0], rows[1]; a.String() != "ks.a" || a.Counts != (admin.Counts{LiveCells: 1}) ||
		b.String() != "ks.b" || b.Counts != (admin.Counts{Tombstones: 1, DeletedCells: 1}) {
		t.Errorf("got %+v and %+v", a.Counts, b.Counts)
	}
}

func TestCallWithLiterals(t *testing.T) {
	s := openStore(t)
	res, err := execute(t, s, "CALL compact(ignore_grace = true, tables = ['ks.b'])")
	if err != nil || res.Len() != 1 {
		t.Fatalf("got %d rows, %v; want one", res.Len(), err)
	}
	rows, err := admin.Compact.Run(t.Context(), s, admin.CompactArgs{})
	if err != nil || len(rows) != 2 || rows[0].LiveCells != 1 || rows[1].Kept != 0 || !rows[1].KeptUntil.IsZero() {
		t.Errorf("got %+v, %v; want ks.a's cell and nothing else kept", rows, err)
	}
}

func TestRefusals(t *testing.T) {
	s := openStore(t)
	for statement, want := range map[string]string{
		"CALL flsh()":                      "did you mean flush?",
		"CALL compact(ignoregrace = true)": "did you mean ignore_grace?",
		"CALL tablestats(exact = 'yes')":   "boolean",
		"CALL flush(tables = ['ks.aa'])":   "did you mean a?",
		"CALL flush(tables = [''])":        "Unknown keyspace",
		`CALL flush(tables = ['"KS".a'])`:  "did you mean ks?",
	} {
		if _, err := execute(t, s, statement); !errors.Is(err, cqlerr.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an invalid request with %q", statement, err, want)
		}
	}
}
