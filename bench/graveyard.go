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

// graveyard is one partition of numbered rows, in some store.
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

// bury fills a graveyard, and times reads of the live rows behind the dead.
func bury(g graveyard, how death, dead int, loadTime time.Duration) (times graveyardTimes, err error) {
	var deadline time.Time
	if how == expired {
		deadline = time.Now().Add(loadTime)
	}
	if err := errors.Join(g.write(0, dead, deadline), g.write(dead, dead+liveRows, time.Time{})); err != nil {
		return times, err
	}
	switch how {
	case expired:
		if time.Now().After(deadline) {
			return times, errors.New("the rows expired while they were being written")
		}
		time.Sleep(time.Until(deadline) + time.Second)
	case oneByOne:
		err = g.deleteEach(0, dead)
	case byRange:
		err = g.deleteRange(0, dead)
	}
	if err != nil {
		return times, err
	}
	if times.first, err = timeRead(g); err != nil {
		return times, err
	}
	later := make([]float64, 21)
	for i, err := 0, g.catchUp(); i < len(later); i++ {
		if err == nil {
			later[i], err = timeRead(g)
		}
		if err != nil {
			return times, err
		}
	}
	times.later = median(later)
	return times, nil
}

func timeRead(g graveyard) (float64, error) {
	started := time.Now()
	rows, err := g.read()
	if err == nil && rows != liveRows {
		err = fmt.Errorf("%w: %d rows instead of %d", errWrongAnswer, rows, liveRows)
	}
	return time.Since(started).Seconds(), err
}

// graveyardOwner is an embedded store that can hold a graveyard.
type graveyardOwner interface{ graveyard() (graveyard, error) }

func graveyards(r *round) error {
	dead := r.scaled(1_000_000)
	for _, how := range []death{expired, oneByOne} {
		ours, theirs, err := besideBadger(r, false, func(store embedded, _ string, times *graveyardTimes) error {
			g, err := store.(graveyardOwner).graveyard()
			if err == nil {
				*times, err = bury(g, how, dead, 2*time.Second+time.Duration(dead)*5*time.Microsecond)
			}
			return err
		})
		if err != nil {
			return err
		}
		first := measure{fmt.Sprintf("Graveyard, %s: first read", how), seconds, "Badger", 0}
		if how == expired {
			first.target = 100
		}
		r.report.add(first, ours.first, theirs.first)
		r.report.add(measure{fmt.Sprintf("Graveyard, %s: later reads", how), seconds, "Badger", 100}, ours.later, theirs.later)
	}
	return nil
}
