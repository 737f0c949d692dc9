package main

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cql/types"
)

const (
	// driverConnections share the requests in flight, as a driver's would.
	driverConnections = 2

	rateTime      = 2 * time.Second
	warmUpTime    = 5 * time.Second
	partitionRows = 2 * batchRows
	sliceRows     = 100
	scanRows      = 1000

	createEvents = "CREATE TABLE bench.events (owner bigint, sequence bigint, entry text, PRIMARY KEY (owner, sequence))"
	insertEvent  = "INSERT INTO bench.events (owner, sequence, entry) VALUES (?, ?, ?) USING TTL ?"
	deleteEvent  = "DELETE FROM bench.events WHERE owner = ? AND sequence = ?"
	selectEvents = "SELECT owner, sequence, entry FROM bench.events"
	createLeases = "CREATE TABLE bench.leases (id blob PRIMARY KEY, holder text)"
	insertLease  = "INSERT INTO bench.leases (id, holder) VALUES (?, ?) IF NOT EXISTS USING TTL 3600"
)

// isEvent reports whether a row of selectEvents has the text of its sequence
// number, whatever the sign.
func isEvent(row [][]byte) bool {
	var s session
	sequence := int(types.Int64(row[1]))
	s.fill(max(sequence, -sequence))
	return bytes.Equal(row[2], s.text[:])
}

func wasApplied(_ int, row [][]byte) bool { return bytes.Equal(row[0], []byte{1}) }

// cqlLoad is the work that Mayfly and Cassandra are compared on.
type cqlLoad struct {
	sessionLoad
	store              *cqlStore
	partitions, leases int
}

var cqlWorks = []struct {
	name string
	run  func(*cqlLoad, *round, time.Duration) (speed, error)
}{
	{"writes", func(l *cqlLoad, r *round, _ time.Duration) (speed, error) { return l.write(r, r.scaled(200_000)) }},
	{"point reads", (*cqlLoad).read},
	{"100-row slices", (*cqlLoad).slice},
	{"1,000-row scans", (*cqlLoad).scan},
	{"conditional writes", (*cqlLoad).lease},
}

// newCQLLoad loads a store and warms it with each kind of work.
func newCQLLoad(r *round, c *cqlStore, warmUp time.Duration) (*cqlLoad, error) {
	l := &cqlLoad{sessionLoad: sessionLoad{remote: c}, store: c, partitions: r.scaled(1000)}
	err := c.exec(createSessions, createEvents, createLeases)
	if err == nil {
		err = c.load(insertEvent, 0, l.partitions*partitionRows, func(n int, s *session) []any {
			s.fill(n)
			return []any{n / partitionRows, n, s.text[:], int(sessionTTL.Seconds())}
		})
	}
	// Twice, since later work makes the JVM discard some of what it has compiled.
	for _, work := range slices.Repeat(cqlWorks, 2) {
		if err == nil {
			_, err = work.run(l, r, warmUp)
		}
	}
	return l, err
}

func (l *cqlLoad) slice(r *round, duration time.Duration) (speed, error) {
	return workload{workers: inFlight, duration: duration, newWorker: func() func(int) error {
		slice := l.store.prepare(selectEvents + " WHERE owner = ? AND sequence >= ? LIMIT ?")
		return func(n int) error {
			owner := scatter(n, l.partitions)
			first := owner*partitionRows + n/l.partitions%(partitionRows-sliceRows)
			return slice.check(sliceRows, func(i int, row [][]byte) bool {
				return int(types.Int64(row[1])) == first+i && isEvent(row)
			}, owner, first, sliceRows)
		}
	}}.run(r, l)
}

// scan starts in the lower half of the ring, so that enough rows follow.
func (l *cqlLoad) scan(r *round, duration time.Duration) (speed, error) {
	const starts = 1 << 16
	return workload{workers: inFlight / 8, duration: duration, newWorker: func() func(int) error {
		scan := l.store.prepare(selectEvents + " WHERE token(owner) >= ? LIMIT ?")
		return func(n int) error {
			token := -int64(scatter(n, starts)) * (math.MaxInt64 / starts)
			return scan.check(scanRows, func(_ int, row [][]byte) bool { return isEvent(row) }, token, scanRows)
		}
	}}.run(r, l)
}

// lease inserts keys that nobody contends for, the best case for Paxos.
func (l *cqlLoad) lease(r *round, duration time.Duration) (speed, error) {
	l.leases++
	newWorker := onSessions(func() func(*session) error {
		insert := l.store.prepare(insertLease)
		return func(s *session) error { return insert.check(1, wasApplied, s.key[:], s.cell(0)) }
	}, func(n int) int { return l.leases<<32 + n })
	return workload{workers: inFlight, duration: duration, newWorker: newWorker, writes: true}.run(r, l)
}

// startSafeDefault returns a Mayfly that syncs each write before its answer.
func startSafeDefault(r *round, connections int) (*sessionLoad, error) {
	c, err := startMayfly(r, connections)
	if err != nil {
		return nil, err
	}
	return &sessionLoad{remote: c}, c.exec(createSessions)
}

func besideCassandra(r *round) error {
	stores, err := startBoth(r, driverConnections)
	if err != nil {
		return err
	}
	loads := make([]*cqlLoad, len(stores))
	for i, warmUp := range []time.Duration{rateTime / 4, warmUpTime}[:len(stores)] {
		if loads[i], err = newCQLLoad(r, stores[i], warmUp); err != nil {
			return err
		}
	}
	safe, err := startSafeDefault(r, driverConnections)
	if err != nil {
		return err
	}
	add := func(work string, perCPU, latency float64, ours, theirs speed) {
		r.report.add(measure{"Wire: " + work, perCPUSecond, "Cassandra", perCPU}, ours.perCPUSecond, theirs.perCPUSecond)
		r.report.add(measure{"Wire: " + work + ", p99", seconds, "Cassandra", latency}, ours.p99, theirs.p99)
	}
	return r.repeat(func() error {
		speeds := make([][2]speed, len(cqlWorks))
		for w, work := range cqlWorks {
			for i, load := range loads {
				if speeds[w][i], err = work.run(load, r, rateTime); err != nil {
					return err
				}
			}
			add(work.name, 4, 2, speeds[w][0], speeds[w][1])
		}
		synced, err := safe.write(r, r.scaled(200_000))
		if err == nil {
			add("writes, each store's default sync", 0, 0, synced, speeds[0][1])
		}
		return err
	})
}

// manyClients gives each store 64 connections with one request in flight on each.
func manyClients(r *round) error {
	loads, err := startForClients(r)
	if err != nil {
		return err
	}
	safe, err := startSafeDefault(r, inFlight)
	if err != nil {
		return err
	}
	rows := r.scaled(150_000)
	return r.repeat(func() error {
		var writes, reads [3]speed
		for i, load := range loads {
			if writes[i], err = load.write(r, rows); err == nil {
				reads[i], err = load.read(r, rateTime)
			}
			if err != nil {
				return err
			}
		}
		synced, err := safe.write(r, rows)
		if err != nil {
			return err
		}
		for i, peer := range []measure{{peer: "Redis", target: 1}, {peer: "MongoDB", target: 5}} {
			r.report.add(measure{"64 clients: writes", perSecond, peer.peer, peer.target}, writes[0].perSecond, writes[1+i].perSecond)
			r.report.add(measure{"64 clients: point reads", perSecond, peer.peer, peer.target}, reads[0].perSecond, reads[1+i].perSecond)
			r.report.add(measure{"64 clients: writes, Mayfly syncing each", perSecond, peer.peer, 0}, synced.perSecond, writes[1+i].perSecond)
		}
		return nil
	})
}

// startForClients returns Mayfly, then Redis and MongoDB if wanted, all warm.
func startForClients(r *round) ([]*sessionLoad, error) {
	ours, err := startMayfly(r, inFlight, periodicSync)
	if err != nil {
		return nil, err
	}
	loads, err := []*sessionLoad{{remote: ours}}, ours.exec(createSessions)
	if !r.noPeers {
		redis, redisErr := startRedis(r, inFlight)
		mongo, mongoErr := startMongo(r, inFlight)
		loads, err = append(loads, &sessionLoad{remote: redis}, &sessionLoad{remote: mongo}), errors.Join(err, redisErr, mongoErr)
	}
	for _, load := range loads {
		if err == nil {
			_, err = load.write(r, r.scaled(20_000))
		}
	}
	return loads, err
}
