package simulation

import (
	"fmt"
	"math"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mayfly-db/mayfly/internal/engine"
)

const wallClockRows = 8

// wallWorld is a store on real time, whose wall clock is set at random. Under
// synctest, real time passes only in a sleep, and at once.
type wallWorld struct {
	*world
	skew atomic.Int64

	// deadlines has each row's, in the store's time. A deleted row has none.
	deadlines [wallClockRows]int64
}

func TestAWallClockThatStepsThroughCrashes(t *testing.T) {
	t.Parallel()
	eachSeed(t, 3, func(t *testing.T, seed uint64) {
		synctest.Test(t, func(t *testing.T) {
			w := new(wallWorld)
			w.world = newEmptyWorld(t, seed, false, func(o *engine.Options) { o.TestClockStart, o.WallClock = time.Time{}, w.wall })
			w.now = w.clock()
			w.execute("CREATE TABLE t (k int PRIMARY KEY, v int) WITH gc_grace_seconds = " + pick(w.random, "0", "864000"))
			w.disk.faults = []fault{powerCut, powerCut, kill}
			w.disk.cutWithin(25)
			for range *stepCount {
				w.step()
				w.check()
			}
			w.resetClock()
			t.Log(w.faults)
		})
	})
}

func (w *wallWorld) wall() time.Time { return time.Now().Add(time.Duration(w.skew.Load())) }

// insist repeats a statement until it is acknowledged.
func (w *wallWorld) insist(cql string) {
	for acknowledged := false; !acknowledged; {
		acknowledged = w.attempt(func() error {
			defer synctest.Wait() // for the clock's own writes
			return w.try(cql, nil)
		})
	}
}

func (w *wallWorld) step() {
	const year = 365 * 24 * time.Hour
	span := pick(w.random, time.Millisecond, 400*time.Millisecond, 900*time.Millisecond, 2*time.Second, time.Hour)
	switch k := w.random.IntN(wallClockRows); w.random.IntN(10) {
	case 0, 1:
		time.Sleep(span)
	case 2, 3:
		step := pick(w.random, span, -span, -span, -time.Duration(w.skew.Load()), year)
		w.trace = append(w.trace, fmt.Sprint("-- set the wall clock by ", step))
		w.skew.Add(int64(step))
	case 4:
		w.insist(pick(w.random, "CALL flush()", "CALL compact()"))
	case 5:
		w.insist(fmt.Sprint("DELETE FROM t WHERE k = ", k))
		w.deadlines[k] = 0
	case 6:
		w.insist(fmt.Sprintf("INSERT INTO t (k, v) VALUES (%d, 1)", k))
		w.deadlines[k] = math.MaxInt64
	default:
		w.deadlines[k] = w.now + span.Milliseconds()
		w.insist(fmt.Sprintf("INSERT INTO t (k, v) VALUES (%d, 1) USING EXPIRY %d", k, w.deadlines[k]))
	}
	if w.random.IntN(12) == 0 {
		w.reopen()
	}
}

// check reads the time, which may write and so crash, and then the rows.
func (w *wallWorld) check() {
	var now int64
	for struck := powerCut; struck != noFault; {
		if struck, _ = w.expose(func() error { now = w.clock(); synctest.Wait(); return nil }); struck != noFault {
			w.reopen()
		}
	}
	if now < max(w.now, w.wall().UnixMilli()) {
		w.Fatalf("the time is %d, after %d and with the wall clock at %d", now, w.now, w.wall().UnixMilli())
	}
	w.now, w.disk.inARow = now, 0
	for k, deadline := range w.deadlines {
		if live := w.has(k); live != (deadline > now) {
			w.Fatalf("at %d, that row %d is live is %v, though its deadline is %d", now, k, live, deadline)
		}
	}
}

func (w *wallWorld) has(k int) bool {
	return len(w.execute(fmt.Sprint("SELECT v FROM t WHERE k = ", k))) > 0
}

// resetClock, however often it is interrupted, leaves a store that works as if
// its clock had always been right.
func (w *wallWorld) resetClock() {
	w.skew.Store(0)
	w.insist("CALL resetclock()")
	w.disk.withoutCuts(w.reopen)
	if ahead := w.store.Store().Clock().Ahead; ahead != 0 {
		w.Fatalf("the clock is still %v ahead", ahead)
	}
	time.Sleep(time.Second)
	for k, deadline := range w.deadlines {
		if live := w.has(k); live && deadline == 0 || !live && deadline == math.MaxInt64 {
			w.Fatalf("that row %d is live is now %v", k, live)
		}
		w.execute(fmt.Sprintf("INSERT INTO t (k, v) VALUES (%d, 2) USING TTL 1 AND TIMESTAMP %d", k, w.wall().UnixMicro()))
		written := w.has(k)
		if time.Sleep(time.Second); !written || w.has(k) {
			w.Fatalf("a client's write to row %d did not live for its second", k)
		}
	}
}
