package expirylog_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// BenchmarkDelay expires rows at a steady rate, on disk and by the real clock. It
// reports the longest time from a deadline until a follower had its entry, and the
// greatest lag that the store owned to. Run it with -benchtime 1x.
func BenchmarkDelay(b *testing.B) {
	const seconds = 5
	for _, rate := range []int{100_000, 200_000, 300_000} {
		b.Run(fmt.Sprint(rate, "-a-second"), func(b *testing.B) {
			wall := new(skippingClock)
			s := open(b, engine.Options{Dir: b.TempDir(), WallClock: wall.now, Logger: slog.New(slog.DiscardHandler)})
			s.run("CREATE TABLE t (k int PRIMARY KEY, v int) WITH expiry_log = '30d'")
			start := time.Now().Add(time.Hour)
			s.fill(fmt.Sprintf("UPDATE t USING EXPIRY %d AND JITTER %d SET v = 1 WHERE k IN (%%s)", start.UnixMilli(), seconds), rate*seconds)
			s.run("CALL settle()")
			wall.skipTo(start)

			stopWatching := s.watchLag()
			var delay time.Duration
			for e, err := range admin.FollowExpiryLog(b.Context(), s, admin.LogPosition{}) {
				s.check(err)
				if delay = max(delay, wall.now().Sub(e.ExpiredAt)); e.Sequence == int64(rate*seconds) {
					break
				}
			}
			b.ReportMetric(float64(delay.Milliseconds()), "delay-ms")
			b.ReportMetric(float64(stopWatching()), "reported-lag-ms")
		})
	}
}

// skippingClock is a wall clock that can jump.
type skippingClock struct {
	mu      sync.Mutex
	skipped time.Duration
}

func (c *skippingClock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Add(c.skipped)
}

func (c *skippingClock) skipTo(t time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skipped = time.Until(t)
}

// watchLag samples the reported lag until stop, which returns the greatest.
func (s *store) watchLag() (stop func() int64) {
	ctx, cancel := context.WithCancel(s.t.Context())
	greatest := make(chan int64)
	go func() {
		var lag int64
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			lag = max(lag, s.lag())
		}
		greatest <- lag
	}()
	return func() int64 {
		cancel()
		return <-greatest
	}
}

// BenchmarkLogger measures the entries that the logger makes each second, on
// disk, when all fall due at once.
func BenchmarkLogger(b *testing.B) {
	s := open(b, engine.Options{Dir: b.TempDir(), TestClock: true})
	s.run("CREATE TABLE t (k int PRIMARY KEY, v int) WITH expiry_log = '30d'")
	s.fill("UPDATE t USING TTL 10 AND JITTER 10 SET v = 1 WHERE k IN (%s)", b.N)
	s.run("CALL settle()")
	b.ResetTimer()
	s.skip(time.Minute)
	for types.Int64(s.run("SELECT last_sequence FROM system_mayfly.expiry_log_status").Row(0)[0]) < int64(b.N) {
		time.Sleep(time.Millisecond)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "entries/s")
}

// BenchmarkWrite measures what the option adds to a write, without the disk.
func BenchmarkWrite(b *testing.B) {
	for _, period := range []string{"0", "30d"} {
		b.Run("expiry_log="+period, func(b *testing.B) {
			s := open(b, engine.Options{InMemory: true})
			s.run("CREATE TABLE t (k int PRIMARY KEY, v int) WITH expiry_log = '%s'", period)
			for k := 0; b.Loop(); k++ {
				s.run("INSERT INTO t (k, v) VALUES (%d, 1) USING TTL 1000", k)
			}
		})
	}
}
