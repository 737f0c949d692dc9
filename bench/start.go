package main

import (
	"time"

	cql "github.com/mayfly-db/mayfly/cql/session"
)

// footprint is the seconds from a start to the first answer, and the resident
// bytes of the idle server.
type footprint struct{ start, memory float64 }

// restart starts a server, asks it one question, leaves it idle and stops it.
func restart(r *round, s *server, launch func(*round) error, idle time.Duration) (f footprint, err error) {
	err = r.within(func() error {
		started := time.Now()
		if err := launch(r); err != nil {
			return err
		}
		sessions, err := s.dialCQL(r, 1)
		if err != nil {
			return err
		}
		var answer cql.Result
		err = sessions[0].Execute(r, &cql.Request{CQL: "SELECT release_version FROM system.local"}, &answer)
		if err := expect(answer.Len() == 1, err); err != nil {
			return err
		}
		f.start = time.Since(started).Seconds()
		r.sleep(idle)
		f.memory, _, err = s.memory()
		return err
	})
	return f, err
}

// startAndIdle leaves out each server's first start, in which it creates its
// store and its files come into the page cache.
func startAndIdle(r *round) error {
	mayfly, err := newServer(r, "Mayfly")
	if err != nil {
		return err
	}
	cassandra, err := newCassandra(r)
	if err != nil {
		return err
	}
	restartBoth := func(idle time.Duration) (ours, theirs footprint, err error) {
		ours, err = restart(r, mayfly, func(r *round) error { return mayfly.launchMayfly(r) }, idle)
		if err == nil && !r.noPeers {
			theirs, err = restart(r, cassandra.server, cassandra.launch, idle)
		}
		return ours, theirs, err
	}
	if _, _, err := restartBoth(0); err != nil {
		return err
	}
	return r.repeat(func() error {
		ours, theirs, err := restartBoth(r.scaledTime(2 * time.Second))
		if err == nil {
			r.report.add(measure{"Start to first answer", seconds, "Cassandra", 100}, ours.start, theirs.start)
			r.report.add(measure{"Idle memory", byteSize, "Cassandra", 20}, ours.memory, theirs.memory)
		}
		return err
	})
}
