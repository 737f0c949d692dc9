package main

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// atMostTwice is the target of a cost that may double, and no more.
const atMostTwice = 0.5

// place is where a graveyard's dead rows lie when it is first read.
type place string

const (
	anywhere   place = "" // where the default options leave them
	inMemtable place = "memtable"
	inOneFile  place = "one file"
	inFiles    place = "many files"
)

// plot is one graveyard of Mayfly's, in this process.
type plot struct {
	strategy string
	how      death
	layout   layout
	place    place
}

// flushingGraveyard spreads its rows over many files.
type flushingGraveyard struct{ *cqlGraveyard }

func (g flushingGraveyard) write(from, to int, deadline time.Time) (err error) {
	for step := max(g.dead/8, liveRows); from < to && err == nil; from += step {
		err = errors.Join(g.cqlGraveyard.write(from, min(from+step, to), deadline), g.store.flush())
	}
	return err
}

// skippingClock is a wall clock that can jump. Unlike a test clock's, its jump
// does not wait for the work that it makes due.
type skippingClock struct{ skipped atomic.Int64 }

func (c *skippingClock) now() time.Time       { return time.Now().Add(time.Duration(c.skipped.Load())) }
func (c *skippingClock) skip(d time.Duration) { c.skipped.Add(int64(d)) }

func (p plot) measure(r *round, dead int) (times graveyardTimes, err error) {
	err = r.inDir(func(dir string) error {
		wall := new(skippingClock)
		options := engine.Options{Dir: dir, WallClock: wall.now}
		if p.place != anywhere {
			options.Foreground, options.MemoryLimit = true, 4<<30 // so that nothing moves the rows
		}
		c, _, err := openLocal(r, options)
		if err != nil {
			return err
		}
		g, err := newCQLGraveyard(c, p.layout, dead, fmt.Sprintf(" WITH compaction = {'class': '%s'}", p.strategy))
		if err == nil {
			err = p.dig(g, wall.skip)
		}
		if err == nil {
			times, err = visit(g)
		}
		return err
	})
	return times, err
}

func (p plot) dig(g *cqlGraveyard, sleep func(time.Duration)) error {
	var filled graveyard = g
	if p.place == inFiles {
		filled = flushingGraveyard{g}
	}
	if _, err := bury(filled, p.how, g.dead, sessionTTL, sleep); err != nil {
		return err
	}
	switch p.place {
	case inOneFile:
		return g.store.exec("CALL compact()")
	case inFiles:
		return g.store.flush()
	}
	return nil
}

// growth is the times of a graveyard, and of one with a tenth of its dead rows.
type growth struct{ large, small graveyardTimes }

func (p plot) grow(r *round, dead int) (g growth, err error) {
	if g.small, err = p.measure(r, dead/10); err == nil {
		g.large, err = p.measure(r, dead)
	}
	if err != nil {
		err = fmt.Errorf("%s, %s, %s, %s: %w", p.strategy, p.how, p.layout.name, p.place, err)
	}
	return g, err
}

func largeGraveyards(r *round) error {
	for _, how := range deaths {
		g, err := plot{compaction.Expiry, how, forward, anywhere}.grow(r, r.scaled(10_000_000))
		if err != nil {
			return err
		}
		r.report.addGraveyard("Graveyard of 10,000,000", how, "Mayfly, a tenth", atMostTwice, g.large, g.small)
	}
	return nil
}

func graveyardTable(r *round) error {
	table := grid{{"Dead rows", "Read", "Lying in"}}
	for _, strategy := range compaction.Classes() {
		table[0] = append(table[0], strings.TrimSuffix(strategy, "CompactionStrategy"))
	}
	for _, how := range deaths {
		for _, l := range []layout{forward, reversed, scanned} {
			for _, where := range []place{inMemtable, inOneFile, inFiles} {
				cells, err := plot{how: how, layout: l, place: where}.underEveryStrategy(r)
				if err != nil {
					return err
				}
				table = append(table, append([]string{string(how), l.name, string(where)}, cells...))
			}
		}
	}
	r.report.grids = append(r.report.grids, table)
	return nil
}

// underEveryStrategy gives the first and the later reads' times, each with its
// growth from a tenth of the dead rows.
func (p plot) underEveryStrategy(r *round) (cells []string, err error) {
	for _, p.strategy = range compaction.Classes() {
		g, err := p.grow(r, r.scaled(100_000))
		if err != nil {
			return nil, err
		}
		cells = append(cells, fmt.Sprintf("%s (%.1f×), then %s (%.1f×)",
			seconds.format(g.large.first), g.large.first/g.small.first, seconds.format(g.large.later), g.large.later/g.small.later))
	}
	return cells, nil
}
