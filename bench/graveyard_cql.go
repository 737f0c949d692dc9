package main

import (
	"math"
	"time"

	"github.com/mayfly-db/mayfly/cql/types"
)

// layout is how a graveyard's rows are keyed and read.
type layout struct {
	name, query   string
	partitionRows int

	// sign multiplies the rows' numbers, so that a reversed read too meets the
	// dead first.
	sign int
}

var (
	forward  = layout{"forward", selectEvents + " WHERE owner = 0", math.MaxInt, 1}
	reversed = layout{"reversed", selectEvents + " WHERE owner = 0 ORDER BY sequence DESC", math.MaxInt, -1}
	scanned  = layout{"scan of partitions", selectEvents, 10, 1}
)

// cqlGraveyard is a graveyard in a new table, whose grace is the default.
type cqlGraveyard struct {
	store *cqlStore
	layout
	dead int
	live *statement
}

func newCQLGraveyard(c *cqlStore, l layout, dead int, options string) (*cqlGraveyard, error) {
	err := c.exec("DROP TABLE IF EXISTS bench.events", createEvents+options)
	return &cqlGraveyard{c, l, dead, c.prepare(l.query)}, err
}

func (g *cqlGraveyard) write(from, to int, deadline time.Time) error {
	return g.store.load(insertEvent, from, to, func(n int, s *session) []any {
		s.fill(n)
		return []any{n / g.partitionRows, g.sign * n, s.text[:], ttlUntil(deadline)}
	})
}

func (g *cqlGraveyard) deleteEach(from, to int) error {
	return g.store.load(deleteEvent, from, to, func(n int, _ *session) []any {
		return []any{n / g.partitionRows, g.sign * n}
	})
}

// deleteRange writes one range to each partition.
func (g *cqlGraveyard) deleteRange(from, to int) error {
	const deleteEvents = "DELETE FROM bench.events WHERE owner = ? AND sequence >= ? AND sequence <= ?"
	first, last := g.sign*from, g.sign*(to-1)
	return g.store.load(deleteEvents, from/g.partitionRows, (to-1)/g.partitionRows+1, func(owner int, _ *session) []any {
		return []any{owner, min(first, last), max(first, last)}
	})
}

func (g *cqlGraveyard) read() (int, error) {
	return g.live.query(func(_ int, row [][]byte) bool { return g.sign*int(types.Int64(row[1])) >= g.dead && isEvent(row) })
}

func (g *cqlGraveyard) catchUp() error { return g.store.catchUp() }

// everyDeath times a graveyard of each kind in a server, on the real clock.
func everyDeath(r *round, c *cqlStore, dead int) (map[death]graveyardTimes, error) {
	times := map[death]graveyardTimes{}
	var loadTime time.Duration
	for _, how := range deaths {
		err := r.patiently(func(slack time.Duration) error {
			g, err := newCQLGraveyard(c, forward, dead, "")
			if err == nil {
				loadTime, err = bury(g, how, dead, slack*(2*time.Second+loadTime*3/2), r.sleep)
			}
			if err == nil {
				times[how], err = visit(g)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return times, c.exec("DROP TABLE bench.events")
}

func wireGraveyards(r *round) error {
	stores, err := startBoth(r, driverConnections)
	if err != nil {
		return err
	}
	// A first read must not be the first that the JVM sees of its kind.
	for _, c := range stores {
		if _, err := everyDeath(r, c, r.scaled(100_000)); err != nil {
			return err
		}
	}
	return r.repeat(func() error {
		var times [2]map[death]graveyardTimes
		for i, c := range stores {
			if times[i], err = everyDeath(r, c, r.scaled(1_000_000)); err != nil {
				return err
			}
		}
		for _, how := range deaths {
			target := 100.0
			if how == byRange {
				target = 1
			}
			r.report.addGraveyard("Wire graveyard", how, "Cassandra", target, times[0][how], times[1][how])
		}
		return nil
	})
}
