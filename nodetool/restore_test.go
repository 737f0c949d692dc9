package nodetool

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// newFullStore has a table with nested types, an index, a rule and the expiry log.
// Its row 1 lasts, row 2 has a TTL of an hour, and the rule ends row 3 in two.
func newFullStore(t *testing.T) *diskStore {
	s := openOnDisk(t, engine.Options{TestClock: true})
	s.cql("CREATE TYPE app.point (x int, tags list<text>)", "CREATE TYPE app.shape (corners list<frozen<point>>)",
		"CREATE TABLE app.t (k int PRIMARY KEY, n int, at timestamp, s frozen<shape>, p frozen<point>) WITH expiry_log = '30d'",
		"CREATE INDEX by_n ON app.t (n)",
		"INSERT INTO app.t (k, n, s, p) VALUES (1, 7, {corners: [{x: 1}]}, {x: 5})",
		"INSERT INTO app.t (k, n) VALUES (2, 7) USING TTL 3600",
		"INSERT INTO app.t (k, n, at) VALUES (3, 7, toTimestamp(now()))",
		"CREATE EXPIRY old ON app.t (at) AFTER 2h")
	return s
}

func (s *diskStore) tags() (tags []string) {
	tables, err := admin.ListSnapshots.Run(s.t.Context(), s, struct{}{})
	s.must(err)
	for _, table := range tables {
		tags = append(tags, table.Tag)
	}
	return tags
}

func (s *diskStore) describe() string {
	var res session.Result
	s.must(s.Execute(s.t.Context(), &session.Request{CQL: "DESCRIBE KEYSPACE app"}, &res))
	var text strings.Builder
	for i := range res.Len() {
		fmt.Fprintf(&text, "%s\n", res.Row(i))
	}
	return text.String()
}

// wantFullLife checks that all of newFullStore's table works.
func (s *diskStore) wantFullLife() {
	s.t.Helper()
	s.cql("INSERT INTO app.t (k, n, at) VALUES (4, 7, toTimestamp(now()))")
	s.wantCount("app.t WHERE n = 7", 4)
	s.restart()
	s.cql("ADVANCE CLOCK 1h")
	s.wantCount("app.t WHERE n = 7", 3)
	s.cql("ADVANCE CLOCK 1h")
	s.wantCount("app.t", 1)
	s.wantCount("system_mayfly.expiry_log", 3)
	s.wantOutput("verify", "app.t.by_n: ok", "app.t (expiry log): ok")
}

func TestRestoreUndoesADropOrATruncation(t *testing.T) {
	for _, mistake := range [][]string{
		{"DROP KEYSPACE app"}, {"TRUNCATE app.t"}, {"DROP TABLE app.t", "DROP TYPE app.shape"},
	} {
		t.Run(mistake[0], func(t *testing.T) {
			s := newFullStore(t)
			before := s.describe()
			s.cql(mistake...)
			s.restart()
			s.wantOutput("restore "+s.tags()[0], "Restored app.t", "by_n", "can reappear")
			if after := s.describe(); after != before {
				t.Errorf("the schema is\n%s\nand was\n%s", after, before)
			}
			s.wantFullLife()
		})
	}
}

func TestUndoingADropBringsBackOnlyTheGrantsThatItEnded(t *testing.T) {
	s := newFullStore(t)
	for _, role := range []string{"stays", "revoked", "replaced", "narrowed"} {
		s.cql("CREATE ROLE "+role, "GRANT SELECT ON app.t TO "+role)
	}
	s.cql("GRANT MODIFY ON KEYSPACE app TO narrowed", "CALL snapshot(tag = 'mine')", "REVOKE SELECT ON app.t FROM revoked",
		"DROP TABLE app.t", "REVOKE MODIFY ON KEYSPACE app FROM narrowed", "DROP KEYSPACE app", "DROP ROLE replaced", "CREATE ROLE replaced")
	dropped := s.tags()[0]
	for _, test := range []struct{ tag, want string }{{"mine", ""}, {dropped, "narrowed SELECT, stays SELECT, "}} {
		s.cql("DROP KEYSPACE IF EXISTS app")
		s.wantOutput("restore "+test.tag, "Restored app.t")
		s.restart()
		var res session.Result
		s.must(s.Execute(t.Context(), &session.Request{CQL: "LIST ALL PERMISSIONS"}, &res))
		got := ""
		for i := range res.Len() {
			got += fmt.Sprintf("%s %s, ", res.Row(i)[0], res.Row(i)[3])
		}
		if got != test.want {
			t.Errorf("after restoring %s the grants are %q, want %q", test.tag, got, test.want)
		}
	}
}

func TestRestoreOverALiveTableCanBeUndone(t *testing.T) {
	s := newFullStore(t)
	s.wantOutput("snapshot -t before app", "app.t")
	s.cql("DELETE FROM app.t WHERE k IN (1, 2)", "DROP EXPIRY app.old", "ALTER TYPE app.point ADD y int")
	s.wantOutput("restore before app t", "To undo this within a day: nodetool restore replaced-")
	s.wantCount("app.t WHERE p = {x: 5, y: null} ALLOW FILTERING", 1)
	s.wantFullLife()
	s.wantOutput("restore "+s.tags()[1], "Restored app.t")
	s.wantCount("app.t WHERE n = 7 AND k = 3", 1)
	s.wantCount("app.t", 1)
}

func TestRestoreRefusesATypeThatReadsDifferently(t *testing.T) {
	s := newFullStore(t)
	s.cql("DROP TABLE app.t", "DROP TYPE app.shape", "DROP TYPE app.point", "CREATE TYPE app.point (x text)")
	before := s.describe()
	if s.wantOutput("restore "+s.tags()[0], "error: ", "app.point now has other fields"); s.describe() != before {
		t.Error("the schema changed")
	}
}

func TestWhatTakesNoAutomaticSnapshot(t *testing.T) {
	s := openOnDisk(t, engine.Options{TestClock: true})
	s.cql("CREATE TABLE app.empty (k int PRIMARY KEY)",
		"CREATE TABLE app.purged (k int PRIMARY KEY) WITH purge_within = '1h'", "INSERT INTO app.purged (k) VALUES (1)",
		"CREATE TABLE app.unkept (k int PRIMARY KEY) WITH allow_auto_snapshot = false", "INSERT INTO app.unkept (k) VALUES (1)",
		"TRUNCATE app.empty", "TRUNCATE app.purged", "INSERT INTO app.purged (k) VALUES (1)", "DROP KEYSPACE app")
	if left := s.files("snapshots/*"); len(left) > 0 {
		t.Errorf("got %v", left)
	}
}

func TestAutomaticSnapshotsAreBounded(t *testing.T) {
	s := openOnDisk(t, engine.Options{TestClock: true, FS: vfs.NewMem()})
	s.cql("CREATE TABLE app.t (k int PRIMARY KEY)", "CALL snapshot(tag = 'mine')")
	for k := range 103 {
		s.cql(fmt.Sprintf("INSERT INTO app.t (k) VALUES (%d)", k), "TRUNCATE app.t")
	}
	s.cql("INSERT INTO app.t (k) VALUES (-1)")
	tags := s.tags()
	if len(tags) != 101 {
		t.Fatalf("there are %d snapshots", len(tags))
	}
	s.wantOutput("restore "+tags[1], "Restored") // the oldest, for which this leaves no room
	s.wantCount("app.t WHERE k = 3", 1)
	s.cql("ADVANCE CLOCK 24h")
	if tags := s.tags(); len(tags) != 1 || tags[0] != "mine" {
		t.Errorf("a day later there are %v", tags)
	}
}

func TestACopyOfASnapshotIsABackup(t *testing.T) {
	s := newFullStore(t)
	s.wantOutput("snapshot -t backup", "app.t")
	backup := os.DirFS(filepath.Join(s.options.Dir, "snapshots", "backup"))

	other := openOnDisk(t, engine.Options{TestClockStart: s.Store().Now().Time()})
	s.must(os.CopyFS(filepath.Join(other.options.Dir, "snapshots", "backup"), backup))
	other.wantOutput("restore backup", "Restored app.t")
	other.wantFullLife()

	s.options.Dir = t.TempDir()
	s.must(os.CopyFS(s.options.Dir, backup))
	s.restart()
	s.wantFullLife()
}

func TestRestoreAmidWritesKeepsTheIndexWhole(t *testing.T) {
	s := newFullStore(t)
	s.options.Foreground = false
	s.restart()
	s.wantOutput("snapshot -t before", "app.t")
	var writer sync.WaitGroup
	var done atomic.Bool
	writer.Go(func() {
		for k := 10; !done.Load(); k++ {
			insert := session.Request{CQL: fmt.Sprintf("INSERT INTO app.t (k, n) VALUES (%d, 7)", k)}
			if err := s.Execute(t.Context(), &insert, new(session.Result)); err != nil && !errors.Is(err, engine.ErrDropped) {
				t.Error(err)
			}
		}
	})
	for range 5 {
		s.wantOutput("restore before", "Restored app.t")
	}
	done.Store(true)
	writer.Wait()
	s.wantCount("app.t WHERE n = 7", s.count("app.t"))
}
