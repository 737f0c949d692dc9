package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// ruleTiming is when a table gets the rule that expires its rows.
type ruleTiming string

const (
	noRule     ruleTiming = ""
	ruleBefore ruleTiming = "rule before the rows"
	ruleAfter  ruleTiming = "rule after the rows"
)

var ruleTimings = []ruleTiming{ruleBefore, ruleAfter}

// around gives a table a column named due, and a rule on it before or after load.
// It returns once background work has caught up.
func (t ruleTiming) around(c *cqlStore, table string, load func() error) error {
	steps := []func() error{func() error { return c.exec("CREATE EXPIRY due ON " + table + " (due) AFTER 0") }, load}
	if t == ruleAfter {
		steps[0], steps[1] = steps[1], steps[0]
	}
	return errors.Join(c.exec("ALTER TABLE "+table+" ADD due timestamp"), steps[0](), steps[1](), c.catchUp(), c.settle())
}

// dueBy spreads rows over the second before a deadline, as whole-second TTLs do.
// Without one, it gives null.
func dueBy(deadline time.Time, number int) any {
	if deadline.IsZero() {
		return nil
	}
	return deadline.Add(-time.Duration(number%1000) * time.Millisecond)
}

func ruledGoals() (goals []expiryGoal) {
	for _, timing := range ruleTimings {
		for _, goal := range expiryGoals {
			goal.name, goal.rule = fmt.Sprint(goal.name, ", ", timing), timing
			goals = append(goals, goal)
		}
	}
	return goals
}

// ruledSessions stages a mass expiry by a rule.
type ruledSessions struct {
	*cqlStore
	timing ruleTiming
}

func (t ruleTiming) stage(c *cqlStore) expiring {
	if t == noRule {
		return c
	}
	return ruledSessions{c, t}
}

func (s ruledSessions) fill(e expiry) (deadline time.Time, err error) {
	const insert = "INSERT INTO bench.sessions (id, user, email, address, token_text, due) VALUES (?, ?, ?, ?, ?, ?)"
	if s.timing == ruleAfter {
		e.slack *= 2 // the rule's pass takes about as long as the load
	}
	err = s.timing.around(s.cqlStore, "bench.sessions", func() (err error) {
		deadline, err = e.fillAgainstTime(s, func(from, to int, deadlineOf func(int) time.Time) error {
			return s.load(insert, from, to, func(n int, row *session) []any {
				row.fill(n)
				return []any{row.key[:], row.cell(0), row.cell(1), row.cell(2), row.cell(3), dueBy(deadlineOf(n), n)}
			})
		})
		return err
	})
	return deadline, err
}

// graveyard times reads behind rows that a rule has just expired, and that no
// compaction has seen dead.
func (t ruleTiming) graveyard(r *round, strategy string, dead int) (times graveyardTimes, err error) {
	const insert = "INSERT INTO bench.events (owner, sequence, entry, due) VALUES (0, ?, ?, ?)"
	err = r.inDir(func(dir string) error {
		wall := new(skippingClock)
		c, _, err := openLocal(r, engine.Options{Dir: dir, WallClock: wall.now})
		if err != nil {
			return err
		}
		g, err := newCQLGraveyard(c, forward, dead, fmt.Sprintf(" WITH compaction = {'class': '%s'}", strategy))
		if err != nil {
			return err
		}
		write := func(from, to int, deadline time.Time) error {
			return c.load(insert, from, to, func(n int, s *session) []any {
				s.fill(n)
				return []any{n, s.text[:], dueBy(deadline, n)}
			})
		}
		err = t.around(c, "bench.events", func() error {
			return errors.Join(write(0, dead, time.Now().Add(sessionTTL)), write(dead, dead+liveRows, time.Time{}))
		})
		if err != nil {
			return err
		}
		wall.skip(sessionTTL)
		g.live = c.prepare(forward.query) // the table has changed
		times, err = visit(g)
		return err
	})
	return times, err
}

func ruledGraveyards(r *round) error {
	dead := r.scaled(1_000_000)
	_, badger, err := besideBadger(r, false, func(store embedded, _ string, times *graveyardTimes) (err error) {
		if _, isBadger := store.(*badgerStore); isBadger {
			*times, err = embeddedGraveyard(store, expired, dead)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, timing := range ruleTimings {
		var g growth
		if g.small, err = timing.graveyard(r, compaction.Expiry, dead/10); err == nil {
			g.large, err = timing.graveyard(r, compaction.Expiry, dead)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", timing, err)
		}
		r.report.addGraveyard("Graveyard", death(timing), "Badger", 100, g.large, badger)
		r.report.addGraveyard("Graveyard", death(timing), "Mayfly, a tenth", atMostTwice, g.large, g.small)
	}
	return ruledGraveyardTable(r, dead/10)
}

func ruledGraveyardTable(r *round, dead int) error {
	table := grid{{"Strategy", string(ruleBefore), string(ruleAfter)}}
	for _, strategy := range compaction.Classes() {
		row := []string{strings.TrimSuffix(strategy, "CompactionStrategy")}
		for _, timing := range ruleTimings {
			times, err := timing.graveyard(r, strategy, dead)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", strategy, timing, err)
			}
			row = append(row, seconds.format(times.first)+", then "+seconds.format(times.later))
		}
		table = append(table, row)
	}
	r.report.grids = append(r.report.grids, table)
	return nil
}
