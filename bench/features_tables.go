package main

import (
	"errors"
	"fmt"
	"math"

	cql "github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

func (w *workshop) counter() (float64, error) {
	if err := w.exec("CREATE TABLE bench.hits (id bigint PRIMARY KEY, hits counter)"); err != nil {
		return 0, err
	}
	add, counters := w.prepare("UPDATE bench.hits SET hits = hits + 1 WHERE id = ?"), w.rows/10
	for n := 0; n < counters; n += batchRows {
		if err := add.batch(cql.CounterBatch, n, n+batchRows, func(id int, _ *session) []any { return []any{id} }); err != nil {
			return 0, err
		}
	}
	if err := w.settle(); err != nil {
		return 0, err
	}
	cost, err := each(w.repeats, 1, func(n int) error { return add.run(scatter(n, counters)) })
	return cost, errors.Join(err, w.prepare("SELECT sum(hits) FROM bench.hits").check(1, numbers(counters+w.repeats, 0)))
}

func (w *workshop) appendToList() (float64, error) {
	if err := w.exec("CREATE TABLE bench.lists (id bigint PRIMARY KEY, items list<bigint>)"); err != nil {
		return 0, err
	}
	add, length := w.prepare("UPDATE bench.lists SET items = items + ? WHERE id = 0"), w.rows/100
	appends := min(w.repeats, length/w.size/5)
	if err := errors.Join(add.run(make([]int64, length)), w.settle()); err != nil {
		return 0, err
	}
	cost, err := each(appends, 1, func(n int) error { return add.run([]int{n}) })
	count := w.prepare("SELECT collection_count(items) FROM bench.lists WHERE id = 0")
	return cost, errors.Join(err, count.check(1, numbers(length+appends, 0)))
}

// entry makes a map in which each key has itself as its value.
func (w *workshop) entry() (float64, error) {
	length := w.rows / 100
	const put = "UPDATE bench.maps SET pairs[?] = ? WHERE id = 0"
	err := w.exec("CREATE TYPE bench.point (x bigint, y bigint)",
		"CREATE TABLE bench.maps (id bigint PRIMARY KEY, pairs map<bigint, bigint>, place point)")
	if err == nil {
		err = w.load(put, 0, length, func(n int, _ *session) []any { return []any{n, n} })
	}
	if err := errors.Join(err, w.settle()); err != nil {
		return 0, err
	}
	write, read := w.prepare(put), w.prepare("SELECT pairs[?] FROM bench.maps WHERE id = 0")
	return each(w.repeats, 1, func(n int) error {
		n = scatter(n, length)
		return errors.Join(write.run(n, n), read.check(1, numbers(n, 0), n))
	})
}

func (w *workshop) entries() (float64, error) {
	const wanted = 10
	read := w.prepare("SELECT pairs[?..?] FROM bench.maps WHERE id = 0 AND pairs CONTAINS KEY ? ALLOW FILTERING")
	return each(w.repeats, 1, func(n int) error {
		n = scatter(n, w.rows/100-wanted+1)
		// A serialized map starts with its length.
		return read.check(1, func(_ int, row [][]byte) bool { return types.Int64(row[0][:4]) == wanted }, n, n+wanted-1, n)
	})
}

func (w *workshop) field() (float64, error) {
	write, read := w.prepare("UPDATE bench.maps SET place.x = ? WHERE id = 0"), w.prepare("SELECT place.x FROM bench.maps WHERE id = 0")
	return each(w.repeats, 1, func(n int) error { return errors.Join(write.run(n), read.check(1, numbers(n, 0))) })
}

// members is how many people a team has.
const members = 10

func (w *workshop) buildIndex() (float64, error) {
	err := w.exec("CREATE TABLE bench.people (id bigint PRIMARY KEY, team bigint)")
	if err == nil {
		err = w.load("INSERT INTO bench.people (id, team) VALUES (?, ?)", 0, w.rows,
			func(n int, _ *session) []any { return []any{n, n % (w.rows / members)} })
	}
	if err := errors.Join(err, w.settle()); err != nil {
		return 0, err
	}
	return each(1, w.rows, func(int) error { return errors.Join(w.exec("CREATE INDEX ON bench.people (team)"), w.settle()) })
}

func (w *workshop) lookUp() (float64, error) {
	find, teams := w.prepare("SELECT id FROM bench.people WHERE team = ?"), w.rows/members
	return each(w.repeats, 1, func(n int) error {
		team := scatter(n, teams)
		return find.check(members, func(_ int, row [][]byte) bool { return int(types.Int64(row[0]))%teams == team }, team)
	})
}

func (w *workshop) tokens() (float64, error) {
	const rows = 100
	read := w.prepare(fmt.Sprint("SELECT token(id) FROM bench.people WHERE token(id) > ? LIMIT ", rows))
	return each(w.repeats, 1, func(n int) error {
		after := math.MinInt64 / int64(w.repeats) * int64(n)
		return read.check(rows, func(_ int, row [][]byte) bool { return types.Int64(row[0]) > after }, after)
	})
}
