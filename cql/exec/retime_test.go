package exec_test

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// newWideStore has a partition that is several times the largest write.
func newWideStore(t *testing.T) *store {
	s := openStore(t, engine.Options{Dir: "data", FS: vfs.NewMem(), TestClock: true, MemoryLimit: engine.MinMemoryLimit})
	s.mustRun("CREATE TABLE t (k int, c int, n int, v text, m map<int, text>, PRIMARY KEY (k, c)) WITH expiry_log = '1d'", "CREATE INDEX ON t (n)")
	value := strings.Repeat("x", 2000)
	for c := range 2000 {
		s.mustRun(fmt.Sprintf("INSERT INTO t (k, c, n, v) VALUES (1, %d, 7, '%s')", c, value),
			fmt.Sprintf("UPDATE t SET m[%d] = '%s' WHERE k = 1 AND c = 1000", c, value))
	}
	return s
}

func TestExpireTakesAPartitionOfAnySize(t *testing.T) {
	s := newWideStore(t)
	if _, err := s.run(session.Request{CQL: "BEGIN BATCH EXPIRE FROM t USING TTL 1 WHERE k = 1 APPLY BATCH"}); !errors.Is(err, engine.ErrTooLarge) {
		t.Errorf("a batch, which cannot go in steps, gave %v", err)
	}
	s.expect("SELECT count(TTL(v)) FROM t", "0")
	s.expect("EXPIRE FROM t USING TTL 10 AND JITTER 5 WHERE k = 1", "true")
	s.expect("PERSIST FROM t WHERE k = 1 AND c < 500", "true")
	s.restart()
	s.mustRun("ADVANCE CLOCK 9999ms")
	s.expect("SELECT count(v) FROM t WHERE n = 7", "2000")
	for from := 0; from < 2000; from += 500 {
		s.expect(fmt.Sprintf("SELECT collection_count(m[%d..%d]) FROM t WHERE k = 1 AND c = 1000", from, from+499), "500")
	}
	s.mustRun("ADVANCE CLOCK 5001ms")
	s.expect("SELECT count(*) FROM t", "500")
	s.expect("SELECT count(*) FROM t WHERE n = 7", "500")
	s.expect("SELECT count(*) FROM system_mayfly.expiry_log", "1500")
}

func TestExpireInStepsNeverUndoesATruncation(t *testing.T) {
	s := newWideStore(t)
	var group sync.WaitGroup
	started := make(chan struct{})
	group.Go(func() {
		for i := range 3 {
			if s.mustRun("EXPIRE FROM t USING TTL 10 WHERE k = 1"); i == 0 {
				close(started)
			}
		}
	})
	<-started
	s.mustRun("TRUNCATE t")
	group.Wait()
	s.expect("SELECT count(*) FROM t", "0")
}

// EXPIRE writes back the values that it read. Were that not atomic, it would undo
// an update or a deletion that came in between.
func TestExpireAgainstWriters(t *testing.T) {
	const writers, rounds = 3, 1500
	s := newStore(t)
	s.mustRun("CREATE TABLE t (k int, c int, v int, s set<int>, PRIMARY KEY (k, c))")
	var writing, retiming sync.WaitGroup
	done := make(chan struct{})
	for _, statement := range []string{"EXPIRE FROM t USING TTL 100 WHERE k = 1", "PERSIST v, s FROM t WHERE k = 1 AND c >= 0"} {
		retiming.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					s.mustRun(statement)
				}
			}
		})
	}
	for c := range writers {
		writing.Go(func() {
			row := fmt.Sprint(" WHERE k = 1 AND c = ", c)
			for n := 0; n < rounds && !t.Failed(); n++ {
				s.mustRun(fmt.Sprintf("UPDATE t SET v = %d, s = {%[1]d}", n) + row)
				if s.expect("SELECT v, s FROM t"+row, fmt.Sprintf("%d | {%[1]d}", n)); n%3 == 0 {
					s.mustRun("DELETE FROM t" + row)
					s.expect("SELECT v FROM t" + row)
				}
			}
		})
	}
	writing.Wait()
	close(done)
	retiming.Wait()
}

func TestExpireNeverBringsBackWhatAReadFoundGone(t *testing.T) {
	raceWithDeadline(t, "UPDATE t USING TTL %dms SET v = 1 WHERE k = %d", "PERSIST FROM t WHERE k = %d")
}

func TestAWriteNeverBringsBackARowThatARuleEnded(t *testing.T) {
	raceWithDeadline(t, "UPDATE t SET v = 1, due = toTimestamp(now()) + %dms WHERE k = %d", "UPDATE t SET due = null WHERE k = %d",
		"CREATE EXPIRY overdue ON t (due) AFTER 0")
}

func TestAConditionalWriteNeverBringsBackWhatAReadFoundGone(t *testing.T) {
	const lease = "UPDATE t USING TTL %dms SET v = 1 WHERE k = %d"
	raceWithDeadline(t, lease, "UPDATE t SET v = 1 WHERE k = %d IF v = 1")
	raceWithDeadline(t, lease, "UPDATE t SET v = 1 WHERE k = %d IF EXISTS")
	raceWithDeadline(t, "UPDATE t SET v = 1, due = toTimestamp(now()) + %dms WHERE k = %d",
		"UPDATE t SET v = 1, due = null WHERE k = %d IF v = 1", "CREATE EXPIRY overdue ON t (due) AFTER 0")
}

// raceWithDeadline gives v a few milliseconds to live, and then reads it while
// renew takes the deadline away. Each look at the wall clock takes a
// millisecond, so deadlines pass mid-statement.
func raceWithDeadline(t *testing.T, write, renew string, setup ...string) {
	var ticks atomic.Int64
	start := time.Now()
	s := openStore(t, engine.Options{InMemory: true, Logger: slog.New(slog.DiscardHandler), WallClock: func() time.Time {
		runtime.Gosched()
		return start.Add(time.Duration(ticks.Add(1)) * time.Millisecond)
	}})
	s.mustRun("CREATE TABLE t (k int PRIMARY KEY, v int, due timestamp)")
	for _, statement := range setup {
		s.mustRun(statement)
	}
	for k := 0; k < 300 && !t.Failed(); k++ {
		read := fmt.Sprint("SELECT count(v) FROM t WHERE k = ", k)
		s.mustRun(fmt.Sprintf(write, 1+k%10, k))
		var group sync.WaitGroup
		group.Go(func() { s.mustRun(fmt.Sprintf(renew, k)) })
		gone := false
		for range 10 {
			gone = gone || strings.HasSuffix(s.mustRun(read), "\n0\n")
		}
		if group.Wait(); gone {
			s.expect(read, "0")
		}
	}
}
