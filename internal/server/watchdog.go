package server

import (
	"runtime"
	"sync/atomic"
	"time"
)

// tick is how often the watchdog looks. A slow request holds up the others of
// its connection for one to two ticks.
const tick = 2 * time.Millisecond

// watchdog is the state of [Server.watch], which sleeps while nothing runs.
type watchdog struct {
	awake atomic.Bool
	alarm chan struct{}
	slow  atomic.Int64 // requests whose reader has been replaced

	// crowded says that many connections were at work during the last tick.
	crowded atomic.Bool
}

func (w *watchdog) wake() {
	if !w.awake.Load() && w.awake.CompareAndSwap(false, true) {
		w.alarm <- struct{}{}
	}
}

// turn says what a connection's reader is doing. It is odd during a request,
// and whoever makes it even again, reader or watchdog, reads the next.
type turn struct {
	count atomic.Uint64
	seen  uint64 // by the watchdog, at its last look
}

func (t *turn) begin() uint64        { return t.count.Add(1) }
func (t *turn) end(turn uint64) bool { return t.count.CompareAndSwap(turn, turn+1) }

func (s *Server) watch() {
	w := &s.watchdog
	for {
		select {
		case <-w.alarm:
		case <-s.ctx.Done():
			return
		}
		for busy := true; busy; {
			time.Sleep(tick)
			busy = s.patrol()
		}
		// A request that began since the patrol saw no need to wake anyone.
		w.awake.Store(false)
		s.eachConn(func(c *conn) {
			if c.turn.count.Load()%2 == 1 {
				w.wake()
			}
		})
	}
}

// patrol replaces the readers that are stuck, and reports whether any
// connection has been at work since the last patrol.
func (s *Server) patrol() bool {
	busy := 0
	s.eachConn(func(c *conn) {
		switch now := c.turn.count.Load(); {
		case now != c.turn.seen:
			c.turn.seen = now
			busy++
		case now%2 == 1:
			s.replaceReader(c, now)
			busy++
		}
	})
	s.watchdog.crowded.Store(busy > 4*runtime.GOMAXPROCS(0))
	return busy > 0
}

func (s *Server) replaceReader(c *conn, turn uint64) {
	limit := int64(s.limits.SlowRequests)
	if s.watchdog.slow.Load() >= limit || c.slow.Load() >= max(1, limit/4) || !c.turn.end(turn) {
		return
	}
	s.watchdog.slow.Add(1)
	c.slow.Add(1)
	go c.read()
}
