package main

import (
	"errors"
	"time"

	cql "github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// messageQueue is one partition, written at its tail and deleted at its head.
// Its reader does not remember where the head is.
type messageQueue struct {
	insert, head, remove *statement
	taken                int
}

const queueBacklog = 100

func message(n int, s *session) []any {
	s.fill(n)
	return []any{0, n, s.text[:], 0}
}

// advance passes messages through until total have been taken, step at a time,
// and returns the seconds for each.
func (q *messageQueue) advance(total, step int) (float64, error) {
	started, count := time.Now(), total-q.taken
	isHead := func(_ int, row [][]byte) bool { return int(types.Int64(row[1])) == q.taken && isEvent(row) }
	for q.taken < total {
		next := min(q.taken+step, total)
		err := errors.Join(
			q.insert.batch(cql.UnloggedBatch, q.taken+queueBacklog, next+queueBacklog, message),
			q.head.check(1, isHead),
			q.remove.batch(cql.UnloggedBatch, q.taken, next, func(n int, _ *session) []any { return []any{0, n} }))
		if err != nil {
			return 0, err
		}
		q.taken = next
	}
	return time.Since(started).Seconds() / float64(count), nil
}

// costAfter times single messages, once a number have gone through in batches.
func (q *messageQueue) costAfter(messages, timed int) (float64, error) {
	if _, err := q.advance(messages, batchRows); err != nil {
		return 0, err
	}
	return q.advance(q.taken+timed, 1)
}

func queue(r *round) error {
	return r.inDir(func(dir string) error {
		c, _, err := openLocal(r, engine.Options{Dir: dir})
		if err != nil {
			return err
		}
		if err := errors.Join(c.exec(createEvents), c.load(insertEvent, 0, queueBacklog, message)); err != nil {
			return err
		}
		q := &messageQueue{insert: c.prepare(insertEvent), head: c.prepare(forward.query + " LIMIT 1"), remove: c.prepare(deleteEvent)}
		early, err := q.costAfter(r.scaled(10_000), r.scaled(10_000))
		if err != nil {
			return err
		}
		// Long enough to take in flushes and compactions.
		late, err := q.costAfter(r.scaled(10_000_000), r.scaled(500_000))
		if err == nil {
			r.report.add(measure{"Queue: a message after 10,000,000", seconds, "Mayfly, after 10,000", atMostTwice}, late, early)
		}
		return err
	})
}
