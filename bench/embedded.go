package main

import (
	"errors"
	"runtime"
	"time"
)

const sessionTTL = time.Hour

var errWrongAnswer = errors.New("a read gave the wrong answer")

// sessionStore holds sessions, in this process or in a server.
type sessionStore interface {
	// writer and reader return one goroutine's operation on a session. The
	// reader checks what it gets.
	writer() func(*session) error
	reader() func(*session) error

	// settle flushes, and returns when no compaction is left to do.
	settle() error
}

// embedded is a store that runs inside this process.
type embedded interface {
	sessionStore
	graveyard() (graveyard, error)
	Close() error
}

type opener func(r *round, dir string, synced bool) (embedded, error)

// besideBadger takes the same figures of Mayfly and of Badger.
func besideBadger[F any](r *round, synced bool, take func(store embedded, dir string, figures *F) error) (ours, theirs F, err error) {
	with := func(open opener, figures *F) error {
		return r.inDir(func(dir string) error {
			store, err := open(r, dir, synced)
			if err != nil {
				return err
			}
			return errors.Join(take(store, dir, figures), store.Close())
		})
	}
	if err = with(openMayfly, &ours); err == nil && !r.noPeers {
		err = with(openBadger, &theirs)
	}
	return ours, theirs, err
}

// onSessions returns workers that apply an operation to the numbered session.
func onSessions(newOperation func() func(*session) error, choose func(number int) int) func() func(int) error {
	return func() func(int) error {
		operation, s := newOperation(), new(session)
		return func(number int) error {
			s.fill(choose(number))
			return operation(s)
		}
	}
}

func inOrder(number int) int { return number }

func writesAndReads(r *round) error {
	type figures struct{ writes, reads, hotReads, disk float64 }
	rows, workers := r.scaled(2_000_000), runtime.GOMAXPROCS(0)
	ours, theirs, err := besideBadger(r, false, func(store embedded, dir string, f *figures) error {
		started := time.Now()
		if _, err := parallel(r, workers, rows, onSessions(store.writer, inOrder)); err != nil {
			return err
		}
		if err := store.settle(); err != nil {
			return err
		}
		f.writes, f.disk = rate(rows, time.Since(started)), diskUsage(dir)/float64(rows)

		elapsed, err := parallel(r, workers, rows/2, onSessions(store.reader, func(n int) int { return scatter(n, rows) }))
		if f.reads = rate(rows/2, elapsed); err != nil {
			return err
		}
		elapsed, err = parallel(r, workers, rows/2, onSessions(store.reader, func(n int) int { return scatter(n%(rows/200), rows) }))
		f.hotReads = rate(rows/2, elapsed)
		return err
	})
	r.report.add(measure{"Go API: writes, compaction included", perSecond, "Badger", 3}, ours.writes, theirs.writes)
	r.report.add(measure{"Go API: point reads", perSecond, "Badger", 2}, ours.reads, theirs.reads)
	r.report.add(measure{"Go API: point reads of a hot 0.5%", perSecond, "Badger", 0}, ours.hotReads, theirs.hotReads)
	r.report.add(measure{"Disk per session row", byteSize, "Badger", 1}, ours.disk, theirs.disk)
	return err
}

func syncedWrites(r *round) error {
	ours, theirs, err := besideBadger(r, true, func(store embedded, _ string, writes *float64) error {
		latencies, elapsed, err := workload{workers: inFlight, newWorker: onSessions(store.writer, inOrder), duration: rateTime}.drive(r)
		*writes = rate(len(latencies), elapsed)
		return err
	})
	r.report.add(measure{"Go API: synced writes, 64 writers", perSecond, "Badger", 2}, ours, theirs)
	return err
}
