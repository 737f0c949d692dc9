package main

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mayfly-db/mayfly/internal/engine"
)

const (
	diskTarget  = 10 * time.Second
	expiryLimit = 2 * time.Minute

	// trialShare is the part of the rows, none of them doomed, whose load shows
	// how far off the deadline must be.
	trialShare = 10
)

// expiry is a set of sessions, of which the doomed fall due in one second. The
// others have no deadline: Redis stops looking once few of its keys with one are
// stale, and would not finish the job.
type expiry struct {
	rows, doomed int

	// stragglers is how many of the doomed may be left when the job counts as done.
	stragglers int

	// calm is how long readers are watched before the deadline.
	calm time.Duration

	// slack multiplies the time allowed for the load.
	slack time.Duration
}

// isDoomed picks rows all over the order of writing, after the trial's.
func (e expiry) isDoomed(number int) bool {
	trial := e.rows / trialShare
	return number >= trial && scatter(number-trial, e.rows-trial) < e.doomed
}

func (e expiry) ifDoomed(number int, t time.Time) time.Time {
	if e.isDoomed(number) {
		return t
	}
	return time.Time{}
}

// survivor maps consecutive numbers to rows that stay.
func (e expiry) survivor(number int) int {
	for number = scatter(number, e.rows); e.isDoomed(number); {
		number = (number + 1) % e.rows
	}
	return number
}

// fillAgainstTime is fill for a store that needs the deadline with each row.
func (e expiry) fillAgainstTime(store sessionStore, load func(from, to int, deadline func(int) time.Time) error) (deadline time.Time, err error) {
	started, trial := time.Now(), e.rows/trialShare
	deadlineOf := func(n int) time.Time { return e.ifDoomed(n, deadline) }
	if err := load(0, trial, deadlineOf); err != nil {
		return deadline, err
	}
	deadline = time.Now().Add(e.slack*(time.Since(started)*trialShare*2+4*time.Second) + e.calm)
	if err := load(trial, e.rows, deadlineOf); err != nil {
		return deadline, err
	}
	return deadline, store.settle()
}

// expiring is a store in which a mass expiry can be staged.
type expiring interface {
	remote

	// fill writes the rows and settles. The doomed ones fall due during the
	// second before the time that it returns.
	fill(expiry) (time.Time, error)

	// count returns the number of rows. A peer's includes those that have expired
	// but are not yet removed.
	count() (int, error)
}

func (c *cqlStore) fill(e expiry) (time.Time, error) { return e.fillAgainstTime(c, c.loadSessions) }

func (c *cqlStore) count() (int, error) {
	return c.prepare("SELECT id FROM bench.sessions").query(func(int, [][]byte) bool { return true })
}

// aftermath is what a mass expiry cost. Times are in seconds.
type aftermath struct {
	cpu, done            float64
	p99Before, p99During float64
	diskLeft             float64 // as a share of the disk before
}

// watch stages the expiry. It is over when done says so, given the bytes that
// have left the disk.
func (e expiry) watch(r *round, store expiring, done func(freed float64) (bool, error)) (a aftermath, err error) {
	deadline, err := store.fill(e)
	if err != nil {
		return a, err
	}
	s, firstDue := store.process(), deadline.Add(-time.Second)
	if time.Until(firstDue) < e.calm {
		return a, fmt.Errorf("%s: %w", s.name, errExpiredEarly)
	}
	readers := newPacedReaders(store, e.survivor)
	r.sleep(time.Until(firstDue) - e.calm)
	disk := diskUsage(s.dir)
	before, err := readers.during(func() error { r.sleep(time.Until(firstDue)); return nil })
	if err != nil {
		return a, err
	}
	during, err := readers.during(func() error {
		r.sleep(time.Until(deadline))
		err := r.until(50*time.Millisecond, func() (bool, error) {
			if time.Since(firstDue) > expiryLimit {
				return true, nil
			}
			return done(disk - diskUsage(s.dir))
		})
		a.done = time.Since(firstDue).Seconds()
		r.sleep(time.Until(deadline) + time.Second) // enough reads for a p99
		return err
	})
	if err != nil {
		return a, err
	}
	a.p99Before, a.p99During = before.p99, during.p99
	a.cpu = max(during.cpu-before.cpu*during.seconds/before.seconds, cpuTick)
	if diskUsage(s.dir) >= disk {
		r.sleep(time.Until(firstDue.Add(r.scaledTime(diskTarget))))
	}
	a.diskLeft = diskUsage(s.dir) / disk
	left, err := store.count()
	if err == nil && (left < e.rows-e.doomed || left > e.rows-e.doomed+e.stragglers) {
		err = fmt.Errorf("%s: %w: %d rows are left instead of %d", s.name, errWrongAnswer, left, e.rows-e.doomed)
	}
	return a, err
}

// inPeer counts the expiry as over when the rows are removed, since no peer
// gives the disk back.
func inPeer[S expiring](r *round, e expiry, start func(*round, int) (S, error)) (a aftermath, err error) {
	if r.noPeers {
		return a, nil
	}
	if e.doomed < e.rows/10 {
		e.stragglers = e.doomed / 50 // among so many, Redis takes minutes over the last few
	}
	err = r.patiently(func(slack time.Duration) error {
		e.slack = slack
		store, err := start(r, pacedReaderCount)
		if err != nil {
			return err
		}
		a, err = e.watch(r, store, func(float64) (bool, error) {
			left, err := store.count()
			return left <= e.rows-e.doomed+e.stragglers, err
		})
		return err
	})
	return a, err
}

// expiryGoal is what Mayfly is to do under some table options.
type expiryGoal struct {
	name, options string

	// rowBytes must leave the disk for each doomed row. In grace, a tombstone
	// takes the place of some of the text.
	rowBytes  float64
	cpuTarget float64

	// rule, if set, expires the rows in place of TTLs.
	rule ruleTiming
}

var expiryGoals = []expiryGoal{
	{"no grace", " WITH gc_grace_seconds = 0", float64(len(session{}.key) + len(session{}.text)), 10, noRule},
	{"default options", "", 0.9 * float64(len(session{}.text)), 2, noRule},
}

// inMayfly counts the expiry as over when the disk is back and no work is due.
func (g expiryGoal) inMayfly(r *round, e expiry, title string) (a aftermath, err error) {
	err = r.patiently(func(slack time.Duration) error {
		e.slack = slack
		c, err := startMayfly(r, pacedReaderCount, periodicSync)
		if err == nil {
			err = c.exec(createSessions + g.options)
		}
		if err != nil {
			return err
		}
		a, err = e.watch(r, g.rule.stage(c), func(freed float64) (bool, error) {
			if freed < g.rowBytes*float64(e.doomed) {
				return false, nil
			}
			return true, c.catchUp()
		})
		if err != nil {
			return err
		}
		return r.report.addPeakMemory(title, c.server, engine.DefaultMemoryLimit)
	})
	return a, err
}

func massExpiry(rows int, goals []expiryGoal) func(*round) error {
	return func(r *round) error {
		e := expiry{rows: r.scaled(rows), calm: r.scaledTime(4 * time.Second)}
		e.doomed = e.rows * 1_400_000 / rows
		redis, err := inPeer(r, e, startRedis)
		if err != nil {
			return err
		}
		mongo, err := inPeer(r, e, startMongo)
		if err != nil {
			return err
		}
		for _, goal := range goals {
			title := fmt.Sprintf("Expiry in %s, %s", humanize.Comma(int64(rows)), goal.name)
			ours, err := goal.inMayfly(r, e, title)
			if err != nil {
				return err
			}
			r.report.add(measure{title + ": disk back after", seconds, "limit", 1}, ours.done, diskTarget.Seconds())
			r.report.add(measure{title + ": readers' p99 during", seconds, "Mayfly, before", atMostTwice}, ours.p99During, ours.p99Before)
			r.report.addAftermath(title, "Redis", goal.cpuTarget, ours, redis)
			r.report.addAftermath(title, "MongoDB", 0, ours, mongo)
		}
		return nil
	}
}

func (r *report) addAftermath(title, peer string, cpuTarget float64, ours, theirs aftermath) {
	r.add(measure{title + ": CPU", seconds, peer, cpuTarget}, ours.cpu, theirs.cpu)
	r.add(measure{title + ": rows removed after", seconds, peer, 0}, ours.done, theirs.done)
	r.add(measure{title + ": disk, after over before", multiple, peer, 0}, ours.diskLeft, theirs.diskLeft)
	r.add(measure{title + ": readers' p99 before", seconds, peer, 0}, ours.p99Before, theirs.p99Before)
	r.add(measure{title + ": readers' p99 during", seconds, peer, 0}, ours.p99During, theirs.p99During)
}
