package server

import (
	"maps"
	"sync"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// Stats describes a server's load.
type Stats struct {
	Connections, Prepared, SlowRequests int64
	Draining                            bool

	// These are totals since the server started.
	Requests, Refused, Dropped, FailedLogins int64
	Errors                                   map[cqlerr.Code]int64
}

type counters struct {
	requests, refused, dropped, failedLogins atomic.Int64

	mu     sync.Mutex
	errors map[cqlerr.Code]int64
}

func (c *counters) countError(class cqlerr.Code) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.errors == nil {
		c.errors = map[cqlerr.Code]int64{}
	}
	c.errors[class]++
}

// Stats returns the server's present figures.
func (s *Server) Stats() Stats {
	c := &s.counters
	stats := Stats{
		Prepared: int64(s.statements.len()), SlowRequests: s.watchdog.slow.Load(), Draining: s.draining.Load(),
		Requests: c.requests.Load(), Refused: c.refused.Load(), Dropped: c.dropped.Load(), FailedLogins: c.failedLogins.Load(),
	}
	s.eachConn(func(*conn) { stats.Connections++ })
	c.mu.Lock()
	defer c.mu.Unlock()
	stats.Errors = maps.Clone(c.errors)
	return stats
}
