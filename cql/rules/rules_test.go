package rules_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// What rules mean is in testdata/scripts/rules and in package simulation.

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type store struct {
	*exec.Executor
	testing.TB
	options engine.Options
}

func open(t testing.TB, options engine.Options) *store {
	if options.TestClockStart = epoch; options.Dir == "" {
		options.Dir, options.FS = "data", vfs.NewMem()
	}
	s := &store{TB: t, options: options}
	s.restart()
	t.Cleanup(func() { s.Close() })
	s.run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	s.run("CREATE TABLE t (k int PRIMARY KEY, at timestamp, v text, m map<int, text>) WITH gc_grace_seconds = 0")
	return s
}

func (s *store) restart() {
	if s.Executor != nil {
		s.must(s.Close())
	}
	var err error
	s.Executor, err = exec.Open(s.options)
	s.must(err)
}

func (s *store) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *store) send(req session.Request) (*session.Result, error) {
	req.Keyspace = "ks"
	res := new(session.Result)
	return res, s.Execute(s.Context(), &req, res)
}

func (s *store) run(format string, args ...any) *session.Result {
	s.Helper()
	res, err := s.send(session.Request{CQL: fmt.Sprintf(format, args...)})
	s.must(err)
	return res
}

func (s *store) expectRows(want int64) {
	s.Helper()
	if got := types.Int64(s.run("SELECT count(*) FROM t").Row(0)[0]); got != want {
		s.Fatalf("%d rows, want %d", got, want)
	}
}

func (s *store) table() *engine.Table { return s.Store().Table(1) }

// skip moves the clock, and leaves undone the work that falls due.
func (s *store) skip(d time.Duration) {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	if err := s.Store().AdvanceClock(ctx, d); !errors.Is(err, context.Canceled) {
		s.must(err)
	}
}

func (s *store) describe() (statements string) {
	res := s.run("DESCRIBE KEYSPACE ks")
	for i := range res.Len() {
		statements += string(res.Row(i)[3]) + "\n"
	}
	return statements
}

func TestANewRuleJudgesRowsAsTheyWere(t *testing.T) {
	s := open(t, engine.Options{Foreground: true})
	for k := range 600 {
		s.run("INSERT INTO t (k, v) VALUES (%d, 'a')", k)
		s.run("UPDATE t USING TTL 10 SET at = %d WHERE k = %d", epoch.Add(time.Duration(k/200)*time.Hour).UnixMilli(), k)
	}
	s.run("CREATE EXPIRY r ON t (at) AFTER 1h")
	s.skip(time.Hour - time.Millisecond)
	s.run("CALL flush()") // which would otherwise drop the instants
	s.restart()
	s.expectRows(600)
	s.skip(time.Millisecond)
	s.run("DROP EXPIRY r")
	s.skip(time.Hour)
	s.expectRows(400)
	if s.table().Policy().Hold == 0 {
		t.Fatal("the rows were marked too soon for this test")
	}
	s.run("ALTER TABLE t DROP at")
	s.expectRows(400)
	if s.table().Policy().Hold != 0 {
		t.Error("storage is still told to keep dead data")
	}
}

func TestAWriteToAnEndedRowThatIsNotYetMarked(t *testing.T) {
	s := open(t, engine.Options{Foreground: true})
	s.run("INSERT INTO t (k, at, v, m) VALUES (1, 0, 'old', {1: 'old'}) USING TIMESTAMP 9000000000000000000")
	s.run("CALL flush()")
	s.run("CREATE EXPIRY r ON t (at) AFTER 0")
	s.run("UPDATE t SET v = 'new' WHERE k = 1")
	for _, then := range []string{"CALL flush()", "CALL settle()", "CALL compact()"} {
		if got := string(s.run("SELECT JSON * FROM t").Row(0)[0]); got != `{"k": 1, "at": null, "m": null, "v": "new"}` {
			t.Errorf("before %s the row is %s", then, got)
		}
		s.run("%s", then)
	}
}

func TestARowLargerThanAWriteIsMarkedInPieces(t *testing.T) {
	s := open(t, engine.Options{Foreground: true, MemoryLimit: engine.MinMemoryLimit})
	value := strings.Repeat("x", 32<<10)
	for k := range 2 {
		s.run("UPDATE t SET at = %d WHERE k = %d", epoch.Add(time.Duration(k)*time.Hour).UnixMilli(), k)
		for i := range s.Store().MaxWriteSize()/int64(len(value)) + 1 {
			s.run("UPDATE t SET m[%d] = '%s' WHERE k = %d", i, value, k)
		}
	}
	s.run("CREATE EXPIRY r ON t (at) AFTER 0")
	s.run("CALL settle()")
	s.run("UPDATE t SET m[-1] = 'only this is written' WHERE k = 1")
	if _, err := s.send(session.Request{CQL: "DELETE at FROM t WHERE k = 1"}); !errors.Is(err, engine.ErrTooLarge) {
		t.Errorf("moving the deadline of the whole row gave %v", err)
	}
	s.expectRows(1)
	s.run("ADVANCE CLOCK 1h")
	s.expectRows(0)
	if files := s.table().Usage().Files; files > 0 {
		t.Errorf("%d files are left", files)
	}
}

// Writers move the deadlines of the even rows while the background marks all.
func TestWritesDuringMarking(t *testing.T) {
	const rows, writers = 8000, 4
	s := open(t, engine.Options{MemtableLimit: 256 << 10})
	s.run("CREATE INDEX ON t (v)")
	for k := range rows {
		s.run("INSERT INTO t (k, at, v, m) VALUES (%d, %d, 'a', {1: 'b'})", k, epoch.UnixMilli())
	}
	s.run("CREATE EXPIRY r ON t (at) AFTER 1h")
	var running sync.WaitGroup
	for writer := range writers {
		running.Go(func() {
			for k := 2 * writer; k < rows; k += 2 * writers {
				if _, err := s.send(session.Request{CQL: fmt.Sprintf("UPDATE t SET at = '2031-01-01Z' WHERE k = %d", k)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for _, change := range []string{"PAUSE EXPIRY r", "CREATE EXPIRY other ON t (at) AFTER 2h", "RESUME EXPIRY r", "DROP EXPIRY other"} {
		s.run("%s", change)
	}
	running.Wait()
	s.run("ADVANCE CLOCK 1h")
	s.expectRows(rows / 2)
	for id, want := range map[engine.TableID]int64{1: 3 * rows / 2, 2: rows / 2} {
		stats, err := s.Store().Table(id).Stats(t.Context(), true)
		if s.must(err); stats.LiveCells != want {
			t.Errorf("%s has %d live cells, want %d", s.Store().Table(id).Name(), stats.LiveCells, want)
		}
	}
}

func TestRulesChangeWhileAnIndexIsBuilt(t *testing.T) {
	// A build ends with a flush, which this disk holds up.
	building, resume := make(chan bool), make(chan bool)
	hold := sync.OnceFunc(func() { building <- true; <-resume })
	disk := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpCreate && strings.HasSuffix(op.Path, ".sst") {
			hold()
		}
		return nil
	}))
	s := open(t, engine.Options{Dir: "data", FS: disk, Foreground: true})
	for k := range 3 {
		s.run("INSERT INTO t (k, at, v) VALUES (%d, %d, 'a')", k, epoch.Add(time.Duration(-k)*time.Hour).UnixMilli())
	}
	built := make(chan error)
	go func() {
		_, err := s.send(session.Request{CQL: "CREATE INDEX ON t (v)"})
		built <- err
	}()
	<-building
	s.run("CREATE EXPIRY r ON t (at) AFTER 2h")
	s.run("ALTER EXPIRY r AFTER 3h")
	s.expectRows(2)
	close(resume)
	s.must(<-built)
	s.restart()
	for want := 2; want >= 0; want-- {
		if got := s.run("SELECT k FROM t WHERE v = 'a'").Len(); got != want {
			t.Errorf("the index finds %d rows, want %d", got, want)
		}
		s.run("ADVANCE CLOCK %dh", want)
	}
}

func TestARuleIsForgottenOnceItsRowsArePurged(t *testing.T) {
	s := open(t, engine.Options{Foreground: true})
	s.run("ALTER TABLE t WITH compaction = {'class': 'SizeTieredCompactionStrategy', 'enabled': 'false'}")
	s.run("INSERT INTO t (k, at) VALUES (0, '2031-01-01Z')")
	for k := 1; k <= 5; k++ {
		s.run("INSERT INTO t (k, at) VALUES (%d, 0)", k)
		s.run("CREATE EXPIRY once ON t (at) AFTER 0")
		s.run("DROP EXPIRY once")
		s.run("ADVANCE CLOCK 1m")
		s.expectRows(1)
	}
	if kept := len(s.table().Policy().Rules); kept != 10 {
		t.Errorf("%d versions are kept for the rows that they ended", kept)
	}
	s.run("CALL compact()")
	s.run("CALL settle()")
	s.restart()
	if kept := len(s.table().Policy().Rules); kept != 1 {
		t.Errorf("%d versions are still kept", kept)
	}
	s.run("CREATE EXPIRY later ON t (at) AFTER 1d")
	s.run("ADVANCE CLOCK 365d")
	s.expectRows(1)
	s.run("ADVANCE CLOCK 1d")
	s.expectRows(0)
}

func TestMarkingLeavesNoVersionThatLooksLive(t *testing.T) {
	s := open(t, engine.Options{Foreground: true, MemtableLimit: 4 << 20})
	s.run("ALTER TABLE t WITH compaction = {'class': 'SizeTieredCompactionStrategy'}")
	for k := range 3000 {
		s.run("INSERT INTO t (k, at, v) VALUES (%d, %d, '%01000d')", k, epoch.UnixMilli(), k)
	}
	s.run("CREATE EXPIRY r ON t (at) AFTER 1h")
	s.run("CALL settle()")
	stats, err := s.table().Stats(t.Context(), true)
	if s.must(err); stats.Shadowed != 0 || stats.Files == 0 {
		t.Errorf("%d shadowed cells are left in %d files", stats.Shadowed, stats.Files)
	}
}

func TestPreparedRulesAreDescribedSoAsToRecreateThem(t *testing.T) {
	s := open(t, engine.Options{})
	prepared, err := s.Prepare(t.Context(), &session.Request{CQL: `CREATE EXPIRY "Old" ON ks.t (at) AFTER ? WHERE v IN ? AND m CONTAINS KEY ?`})
	s.must(err)
	req := session.Request{Prepared: prepared}
	for i, value := range []any{90 * time.Minute, []string{"it's", ""}, 7} {
		encoded, err := prepared.Parameters[i].Type.Encode(value)
		s.must(err)
		req.Values = append(req.Values, session.Value{Bytes: encoded})
	}
	res, err := s.send(req)
	if s.must(err); *res.SchemaChange != (session.SchemaChange{Change: "UPDATED", Target: "TABLE", Keyspace: "ks", Name: "t"}) {
		t.Errorf("the event is %v", res.SchemaChange)
	}
	s.run(`PAUSE EXPIRY "Old"`)
	s.restart()
	described := s.describe()
	want := `CREATE EXPIRY "Old" ON ks.t (at) AFTER 1h30m WHERE v IN ('it''s', '') AND m CONTAINS KEY 7;` + "\n" + `PAUSE EXPIRY ks."Old";` + "\n"
	if !strings.HasSuffix(described, want) {
		t.Fatalf("got %s", described)
	}
	s.run("DROP KEYSPACE ks")
	for statement := range strings.SplitSeq(strings.TrimSuffix(described, ";\n"), ";\n") {
		s.run("%s", statement)
	}
	if again := s.describe(); again != described {
		t.Errorf("got %s", again)
	}
}

func TestChangingARuleTakesAlterAndModify(t *testing.T) {
	s := open(t, engine.Options{})
	s.run("CREATE USER 'ann'")
	for _, statement := range []string{
		"CREATE EXPIRY r ON t (at) AFTER 1", "ALTER EXPIRY r AFTER 2", "PAUSE EXPIRY r", "RESUME EXPIRY r", "DROP EXPIRY r",
	} {
		for _, granted := range []string{"ALTER", "MODIFY", "ALTER, MODIFY"} {
			s.run("REVOKE ALL ON t FROM ann")
			s.run("GRANT %s ON t TO ann", granted)
			_, err := s.send(session.Request{CQL: statement, Role: "ann"})
			if enough := granted == "ALTER, MODIFY"; enough && err != nil || !enough && !errors.Is(err, cqlerr.Unauthorized) {
				t.Errorf("%s with %s gave %v", statement, granted, err)
			}
		}
	}
}
