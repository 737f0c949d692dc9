package main

import (
	"errors"
	"fmt"
	"time"
)

const liveRows = 100

// death is how the rows of a graveyard die.
type death string

const (
	expired  death = "expired"
	oneByOne death = "deleted one by one"
	byRange  death = "deleted by range"
)

// deaths has expired last, so that the others can show how long a load takes.
var deaths = []death{byRange, oneByOne, expired}

// graveyard is a set of numbered rows, in some store.
type graveyard interface {
	// write adds the rows [from, to). They expire at deadline, give or take a
	// second, unless it is zero.
	write(from, to int, deadline time.Time) error
	deleteEach(from, to int) error
	deleteRange(from, to int) error

	// read returns the number of live rows, having fetched each.
	read() (int, error)

	// catchUp returns when the compactions that reads asked for are done.
	catchUp() error
}

// graveyardTimes are in seconds.
type graveyardTimes struct{ first, later float64 }

// bury fills a graveyard, and returns how long the rows took to write. Those
// that expire must take less than loadTime, and sleep lets the rest of it pass.
func bury(g graveyard, how death, dead int, loadTime time.Duration, sleep func(time.Duration)) (time.Duration, error) {
	started := time.Now()
	var deadline time.Time
	if how == expired {
		deadline = started.Add(loadTime)
	}
	if err := errors.Join(g.write(0, dead, deadline), g.write(dead, dead+liveRows, time.Time{})); err != nil {
		return 0, err
	}
	took := time.Since(started)
	switch {
	case how == oneByOne:
		return took, g.deleteEach(0, dead)
	case how == byRange:
		return took, g.deleteRange(0, dead)
	case took > loadTime:
		return took, errExpiredEarly
	}
	sleep(time.Until(deadline) + time.Second)
	return took, nil
}

// visit times reads of the live rows behind the dead.
func visit(g graveyard) (times graveyardTimes, err error) {
	if times.first, err = timeRead(g); err != nil {
		return times, err
	}
	if err := g.catchUp(); err != nil {
		return times, err
	}
	var later []float64
	for started := time.Now(); len(later) < 3 || len(later) < 21 && time.Since(started) < 2*time.Second; {
		took, err := timeRead(g)
		if err != nil {
			return times, err
		}
		later = append(later, took)
	}
	times.later = median(later)
	return times, nil
}

// addGraveyard reports first and later reads apart. The first read of rows that
// were deleted one by one has no target: it is what asks for their compaction.
func (r *report) addGraveyard(title string, how death, peer string, target float64, ours, theirs graveyardTimes) {
	first := measure{fmt.Sprintf("%s, %s: first read", title, how), seconds, peer, target}
	if how == oneByOne {
		first.target = 0
	}
	r.add(first, ours.first, theirs.first)
	r.add(measure{fmt.Sprintf("%s, %s: later reads", title, how), seconds, peer, target}, ours.later, theirs.later)
}

func timeRead(g graveyard) (float64, error) {
	started := time.Now()
	rows, err := g.read()
	if err == nil && rows != liveRows {
		err = fmt.Errorf("%w: %d rows instead of %d", errWrongAnswer, rows, liveRows)
	}
	return time.Since(started).Seconds(), err
}

func embeddedGraveyard(store embedded, how death, dead int) (graveyardTimes, error) {
	g, err := store.graveyard()
	if err == nil {
		_, err = bury(g, how, dead, 2*time.Second+time.Duration(dead)*5*time.Microsecond, time.Sleep)
	}
	if err != nil {
		return graveyardTimes{}, err
	}
	return visit(g)
}

func graveyards(r *round) error {
	dead := r.scaled(1_000_000)
	for _, how := range []death{expired, oneByOne} {
		ours, theirs, err := besideBadger(r, false, func(store embedded, _ string, times *graveyardTimes) (err error) {
			*times, err = embeddedGraveyard(store, how, dead)
			return err
		})
		if err != nil {
			return err
		}
		r.report.addGraveyard("Graveyard", how, "Badger", 100, ours, theirs)
	}
	return nil
}
