package expirylog_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/expirylog"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// The ordinary cases are in testdata/scripts/expiry_log and internal/simulation.

type store struct {
	*exec.Executor
	t       testing.TB
	options engine.Options
}

// openSmall returns a store that does its background work only when told to.
func openSmall(t testing.TB) *store {
	return open(t, engine.Options{Dir: "data", FS: vfs.NewMem(), TestClock: true, Foreground: true, MemoryLimit: engine.MinMemoryLimit})
}

func open(t testing.TB, options engine.Options) *store {
	s := &store{t: t, options: options}
	s.start()
	t.Cleanup(func() { s.check(s.Close()) })
	s.run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	return s
}

func (s *store) start() {
	var err error
	s.Executor, err = exec.Open(s.options)
	s.check(err)
}

func (s *store) check(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *store) run(format string, args ...any) *session.Result {
	s.t.Helper()
	res := new(session.Result)
	s.check(s.Execute(s.t.Context(), &session.Request{CQL: fmt.Sprintf(format, args...), Keyspace: "ks"}, res))
	return res
}

// fill runs a statement for each number below count, given in lists for IN.
func (s *store) fill(statement string, count int) {
	for from := 0; from < count; from += 1000 {
		s.run(statement, numbers(from, min(from+1000, count)))
	}
}

func numbers(from, to int) string {
	var list []string
	for n := from; n < to; n++ {
		list = append(list, fmt.Sprint(n))
	}
	return strings.Join(list, ", ")
}

// skip moves the clock, and leaves undone the work that falls due.
func (s *store) skip(d time.Duration) {
	ctx, cancel := context.WithCancel(s.t.Context())
	cancel()
	if s.Store().AdvanceClock(ctx, d) == nil {
		s.t.Fatal("the work was done")
	}
}

// entries reads the whole log, and checks that no number and no row repeats.
func (s *store) entries() (all []expirylog.Entry) {
	s.t.Helper()
	for seen := map[string]bool{}; ; {
		page, err := admin.ExpiryLog.Run(s.t.Context(), s, admin.LogPosition{After: int64(len(all))})
		if s.check(err); len(page) == 0 {
			return all
		}
		for _, e := range page {
			if all = append(all, e); e.Sequence != int64(len(all)) || seen[e.Table+e.Key] {
				s.t.Fatalf("entry %d is %+v", len(all), e)
			}
			seen[e.Table+e.Key] = true
		}
	}
}

func (s *store) lag() int64 {
	return types.Int64(s.run("SELECT lag_ms FROM system_mayfly.expiry_log_status").Row(0)[0])
}

func (s *store) expectEntries(want int) {
	if s.t.Helper(); len(s.entries()) != want {
		s.t.Errorf("the log has %d entries, not %d", len(s.entries()), want)
	}
}

// scheduled counts what the hidden table of ks.t holds.
func (s *store) scheduled() int64 {
	specs := s.Store().Catalog().Tables
	spec := specs[slices.IndexFunc(specs, func(spec engine.TableSpec) bool { return spec.Name == "ks.t (expiry log)" })]
	stats, err := s.Store().Table(spec.ID).Stats(s.t.Context(), true)
	s.check(err)
	return stats.LiveCells
}

func TestADeletionTooLargeForOneWriteStillCancels(t *testing.T) {
	const rows = 20_000
	s := openSmall(t)
	s.run("CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c)) WITH expiry_log = '1d' AND gc_grace_seconds = 0")
	s.fill("UPDATE t USING TTL 100 SET v = 1 WHERE k = 1 AND c IN (%s)", rows)
	s.run("UPDATE t USING TTL 1 SET v = 1 WHERE k = 1 AND c = %d", rows-1)
	s.run("UPDATE t USING TTL 100 AND TIMESTAMP 9000000000000000 SET v = 1 WHERE k = 1 AND c = %d", rows-2)
	s.skip(time.Second)
	s.run("DELETE FROM t WHERE k = 1")
	if s.scheduled() < rows/4 {
		t.Fatal("the deletion was not too large")
	}
	s.run("CALL compact()")
	s.run("UPDATE t USING TTL 99 AND TIMESTAMP 1 SET v = 1 WHERE k = 1 AND c = %d", rows-3)
	s.run("ADVANCE CLOCK 1h")
	s.expectEntries(3) // expired before it, newer than it, and written after it
	if left := s.scheduled(); left != 0 {
		t.Errorf("the schedule still has %d items", left)
	}
}

func TestALargeDeletionWaitsForTheLogToStart(t *testing.T) {
	const rows = 2500 // their keys fill more than a write
	for _, start := range [][]string{
		{"ALTER TABLE t WITH expiry_log = '1d'"},
		{"ALTER TABLE t WITH expiry_log = '1d'", "CALL settle()", "CREATE EXPIRY old ON t (at) AFTER 0"},
	} {
		s, key := openSmall(t), strings.Repeat("k", 1000)
		s.run("CREATE TABLE t (k text, c int, at timestamp, PRIMARY KEY (k, c))")
		for c := range rows {
			s.run("UPDATE t USING TTL 5 SET at = 0 WHERE k = '%s' AND c = %d", key, c)
		}
		for _, statement := range start {
			s.run("%s", statement)
		}
		s.skip(5 * time.Second)
		s.run("DELETE FROM t WHERE k = '%s'", key)
		s.run("CALL settle()")
		s.expectEntries(rows)
	}
}

func TestALargeCollectionMakesOneEntry(t *testing.T) {
	s := openSmall(t)
	s.run("CREATE TABLE t (k int PRIMARY KEY, at timestamp, s set<int>) WITH expiry_log = '1d'")
	s.run("CREATE EXPIRY old ON t (at) AFTER 1m")
	s.fill("UPDATE t USING TTL 10 SET s = s + {%s} WHERE k = 1", 12_000)
	s.run("INSERT INTO t (k, at, s) VALUES (2, toTimestamp(now()), {%s})", numbers(0, 500))
	s.skip(time.Minute)
	s.run("ALTER EXPIRY old AFTER 1h")
	s.run("INSERT INTO t (k, at, s) VALUES (2, toTimestamp(now()) - 1m, {%s})", numbers(0, 400))
	s.run("CALL settle()")
	s.expectEntries(2)
	if left := s.scheduled(); left != 401 {
		t.Errorf("the schedule has %d items, not those of the new row", left)
	}
	s.run("DROP EXPIRY old")
	if s.run("CALL settle()"); s.scheduled() != 0 {
		t.Error("the dropped rule has left its items")
	}
}

func TestRulesLogOnlyTheRowsThatTheyEnd(t *testing.T) {
	s := openSmall(t)
	s.run("CREATE TABLE t (k int PRIMARY KEY, at timestamp, state text) WITH expiry_log = '1d'")
	s.run("INSERT INTO t (k, at) VALUES (0, '2020-01-01')")
	s.run("CREATE EXPIRY slow ON t (at) AFTER 1h")
	s.run("DELETE FROM t WHERE k = 0") // before the rule has marked it
	s.run("CREATE EXPIRY quick ON t (at) AFTER 1m WHERE state = 'done'")
	s.run("UPDATE t SET at = toTimestamp(now()), state = 'done' WHERE k IN (1, 2)")
	s.run("EXPIRE state FROM t USING TTL 30 WHERE k = 2")
	s.run("ADVANCE CLOCK 2h")
	s.expectLog(`{"k": 0} rule slow [at]`, `{"k": 1} rule quick [at state]`, `{"k": 2} rule slow [at]`, `{"k": 2} ttl [state]`)
}

// expectLog checks the sorted entries, and that the schedule has no more.
func (s *store) expectLog(want ...string) {
	s.t.Helper()
	entries, err := admin.ExpiryLog.Run(s.t.Context(), s, admin.LogPosition{})
	s.check(err)
	var got []string
	for _, e := range entries {
		got = append(got, fmt.Sprint(e.Key, " ", e.Cause, " ", e.Columns))
	}
	if slices.Sort(got); !slices.Equal(got, want) || s.scheduled() != 0 {
		s.t.Errorf("got %q, and %d items are left", got, s.scheduled())
	}
}

func TestATTLDuringANewRulesPassIsLoggedOnlyIfItCameFirst(t *testing.T) {
	s := openSmall(t)
	s.run("CREATE TABLE t (k int PRIMARY KEY, at timestamp, v int) WITH expiry_log = '1d'")
	for k, ttl := range []int{30, 90} {
		s.run("UPDATE t SET at = toTimestamp(now()) WHERE k = %d", k)
		s.run("UPDATE t USING TTL %d SET v = 1 WHERE k = %d", ttl, k)
	}
	s.run("CREATE EXPIRY old ON t (at) AFTER 1m")
	if s.skip(2 * time.Minute); s.lag() != 120_000 {
		t.Errorf("the lag is %d ms", s.lag())
	}
	s.run("CALL settle()")
	s.expectLog(`{"k": 0} rule old [at]`, `{"k": 0} ttl [v]`, `{"k": 1} rule old [at v]`)
}

func TestAnEndedRowIsNotLoggedAgainOnceItsRuleIsForgotten(t *testing.T) {
	s := openSmall(t)
	s.run("CREATE TABLE t (k int PRIMARY KEY, at timestamp) WITH expiry_log = '1d' AND gc_grace_seconds = 0")
	s.run("CREATE EXPIRY slow ON t (at) AFTER 2h")
	s.run("CREATE EXPIRY quick ON t (at) AFTER 1m")
	s.run("INSERT INTO t (k, at) VALUES (1, toTimestamp(now())) USING TTL 1h")
	s.run("INSERT INTO t (k, at) VALUES (2, toTimestamp(now()))")
	s.run("ADVANCE CLOCK 1m")
	s.run("DROP EXPIRY quick")
	s.run("CALL compact()")
	if s.run("CALL settle()"); s.Store().Table(1).Policy().Forgotten != 2 {
		t.Fatalf("the policy is %+v", s.Store().Table(1).Policy())
	}
	s.run("ADVANCE CLOCK 3h")
	s.expectEntries(2)
}

func TestExistingRowsAreScheduledAcrossARestart(t *testing.T) {
	const rows = 30_000
	s := openSmall(t)
	s.run("CREATE TABLE t (k int PRIMARY KEY, v int) WITH gc_grace_seconds = 0")
	s.fill("UPDATE t USING TTL 10 SET v = 1 WHERE k IN (%s)", rows)
	s.run("ALTER TABLE t WITH expiry_log = '1d'")
	s.run("PERSIST FROM t WHERE k = 0")
	s.skip(time.Minute)
	if lag := s.lag(); lag != 60_000 {
		t.Errorf("the lag is %d ms", lag)
	}
	s.run("UPDATE t SET v = 2 WHERE k = 1")
	s.run("DELETE FROM t WHERE k = 2")
	s.run("CALL compact()")
	s.interruptSettling()
	s.check(s.Close())
	s.start()
	s.run("CALL settle()")
	s.expectEntries(rows - 1)
	if lag := s.lag(); lag != 0 {
		t.Errorf("the lag is still %d ms", lag)
	}
	for _, spec := range s.Store().Catalog().Tables {
		if spec.Policy.Hold != 0 {
			t.Errorf("%s still keeps its dead cells", spec.Name)
		}
	}
}

// interruptSettling stops the background work soon after it has added to the schedule.
func (s *store) interruptSettling() {
	ctx, cancel := context.WithCancel(s.t.Context())
	before, done := s.scheduled(), make(chan error, 1)
	go func() { done <- s.Store().Settle(ctx) }()
	for s.scheduled() == before && len(done) == 0 {
		runtime.Gosched()
	}
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		s.check(err)
	}
}

func TestTheLogsOwnTablesUseUpNoIDs(t *testing.T) {
	s := openSmall(t)
	s.run("CREATE TABLE t (k int PRIMARY KEY) WITH expiry_log = '1d'")
	s.run("INSERT INTO t (k) VALUES (1) USING TTL 1")
	s.run("ADVANCE CLOCK 1s")
	s.check(s.Store().Drain(t.Context()))
	s.check(s.Close())
	s.start()
	if id := s.Store().NewTableID(); id != 3 {
		t.Errorf("after a table and its schedule, the next ID is %d", id)
	}
}

// Each writer races its rows' deadlines, on the real clock, against the logger.
// Whether PERSIST was applied says which of them won.
func TestWritersRaceTheLogger(t *testing.T) {
	s := open(t, engine.Options{InMemory: true})
	var group sync.WaitGroup
	var mu sync.Mutex
	expired := map[string]bool{}
	for writer := range 3 {
		s.run("CREATE TABLE t%d (k int PRIMARY KEY, v int) WITH expiry_log = '1d'", writer)
		group.Go(func() {
			const rows, behind = 6000, 100
			for k := range rows + behind {
				if k < rows {
					s.run("INSERT INTO t%d (k, v) VALUES (%d, 1) USING TTL %dms", writer, k, 1+k%8)
				}
				if k >= behind && s.run("PERSIST FROM t%d WHERE k = %d", writer, k-behind).Row(0)[0][0] == 0 {
					mu.Lock()
					expired[fmt.Sprintf(`t%d{"k": %d}`, writer, k-behind)] = true
					mu.Unlock()
				}
			}
		})
	}
	group.Wait()
	s.run("INSERT INTO t0 (k, v) VALUES (-1, 1) USING TTL 1ms")
	expired[`t0{"k": -1}`] = true
	// Nothing but the background logs these.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	total := len(expired)
	for e, err := range admin.FollowExpiryLog(ctx, s, admin.LogPosition{}) {
		if s.check(err); !expired[e.Table+e.Key] {
			t.Fatalf("%+v did not expire, or is logged twice", e)
		}
		if delete(expired, e.Table+e.Key); len(expired) == 0 {
			break
		}
	}
	s.run("CALL settle()")
	s.expectEntries(total)
}
