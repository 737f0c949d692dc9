package main

import (
	"errors"
	"fmt"
	"time"

	cql "github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

const (
	createLedger = "CREATE TABLE bench.ledger (owner bigint, sequence bigint, amount bigint, note text, PRIMARY KEY (owner, sequence))"
	insertLedger = "INSERT INTO bench.ledger (owner, sequence, amount) VALUES (?, ?, ?)"

	// amounts is how many different amounts the ledger has.
	amounts = 1000
)

// workshop is a server on which features are timed, from one client. Its ledger
// has one large partition, in which row n has the amount n % amounts.
type workshop struct {
	*cqlStore

	// size is 1 for the usual size, and 10 for ten times that.
	size, rows, repeats int
}

// A feature's cost is in seconds, for the unit in its name.
var features = []struct {
	name string
	cost func(*workshop) (float64, error)
}{
	{"a row, paging through a partition of 10,000,000", func(w *workshop) (float64, error) { return w.page("ASC", 0, 1) }},
	{"a row, paging through it in reverse", func(w *workshop) (float64, error) { return w.page("DESC", w.rows-1, -1) }},
	{"a row, aggregating it", (*workshop).aggregate},
	{"a row, filtering it", (*workshop).filter},
	{"an unprepared read of it", (*workshop).unprepared},
	{"a conditional update of it", (*workshop).condition},
	{"an INSERT JSON and a SELECT JSON in it", (*workshop).json},
	{"a row in a logged batch of 100", (*workshop).batch},
	{"an increment among 1,000,000 counters", (*workshop).counter},
	{"an append to a list of 100,000", (*workshop).appendToList},
	{"an index lookup of 10 rows in 10,000,000", (*workshop).lookUp},
}

// each returns the seconds that an operation takes for each of its units.
func each(count, units int, operation func(n int) error) (float64, error) {
	started := time.Now()
	for n := range count {
		if err := operation(n); err != nil {
			return 0, err
		}
	}
	return time.Since(started).Seconds() / float64(count*units), nil
}

// numbers returns a check that a query's rows begin with first, first+step and so on.
func numbers(first, step int) func(int, [][]byte) bool {
	return func(position int, row [][]byte) bool { return int(types.Int64(row[0])) == first+position*step }
}

func (w *workshop) page(order string, first, step int) (float64, error) {
	all := w.prepare("SELECT sequence, amount FROM bench.ledger WHERE owner = 0 ORDER BY sequence " + order)
	return each(1, w.rows, func(int) error { return all.check(w.rows, numbers(first, step)) })
}

func (w *workshop) aggregate() (float64, error) {
	sum := w.prepare("SELECT sum(amount), count(*), max(amount) FROM bench.ledger WHERE owner = 0")
	return each(1, w.rows, func(int) error { return sum.check(1, numbers(w.rows*(amounts-1)/2, 0)) })
}

func (w *workshop) filter() (float64, error) {
	matches := w.prepare("SELECT sequence FROM bench.ledger WHERE amount = 7 ALLOW FILTERING")
	return each(1, w.rows, func(int) error { return matches.check(w.rows/amounts, numbers(7, amounts)) })
}

func (w *workshop) unprepared() (float64, error) {
	connection, answer := w.nextSession(), new(cql.Result)
	return each(w.repeats, 1, func(n int) error {
		n = scatter(n, w.rows)
		text := fmt.Sprint("SELECT amount FROM bench.ledger WHERE owner = 0 AND sequence = ", n)
		err := connection.Execute(w.round, &cql.Request{CQL: text}, answer)
		return expect(answer.Len() == 1 && numbers(n%amounts, 0)(0, answer.Row(0)), err)
	})
}

func (w *workshop) condition() (float64, error) {
	update := w.prepare("UPDATE bench.ledger SET note = 'seen' WHERE owner = 0 AND sequence = ? IF amount = ?")
	return each(w.repeats, 1, func(n int) error {
		n = scatter(n, w.rows)
		return update.check(1, wasApplied, n, n%amounts)
	})
}

func (w *workshop) json() (float64, error) {
	insert := w.prepare("INSERT INTO bench.ledger JSON ?")
	get := w.prepare("SELECT JSON owner, sequence, amount, note FROM bench.ledger WHERE owner = 0 AND sequence = ?")
	return each(w.repeats, 1, func(n int) error {
		n = scatter(n, w.rows)
		text := fmt.Sprintf(`{"owner": 0, "sequence": %d, "amount": %d, "note": "from JSON"}`, n, n%amounts)
		return errors.Join(insert.run(text), get.check(1, func(_ int, row [][]byte) bool { return string(row[0]) == text }, n))
	})
}

// batch writes each row of a batch to a partition of its own.
func (w *workshop) batch() (float64, error) {
	insert, rows := w.prepare(insertLedger), 10*w.size
	cost, err := each(w.repeats, rows, func(n int) error {
		return insert.batch(cql.LoggedBatch, 1, 1+rows, func(owner int, _ *session) []any { return []any{owner, n, 0} })
	})
	last := w.prepare("SELECT sequence FROM bench.ledger WHERE owner = ?")
	return cost, errors.Join(err, last.check(w.repeats, numbers(0, 1), rows))
}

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

func (w *workshop) lookUp() (float64, error) {
	const members = 10
	teams := w.rows / members
	err := w.exec("CREATE TABLE bench.people (id bigint PRIMARY KEY, team bigint)", "CREATE INDEX ON bench.people (team)")
	if err == nil {
		err = w.load("INSERT INTO bench.people (id, team) VALUES (?, ?)", 0, w.rows, func(n int, _ *session) []any { return []any{n, n % teams} })
	}
	if err := errors.Join(err, w.settle()); err != nil {
		return 0, err
	}
	find := w.prepare("SELECT id FROM bench.people WHERE team = ?")
	return each(w.repeats, 1, func(n int) error {
		team := scatter(n, teams)
		return find.check(members, func(_ int, row [][]byte) bool { return int(types.Int64(row[0]))%teams == team }, team)
	})
}

// costsAt times every feature at one size, on a new server.
func costsAt(r *round, size int) (costs []float64, err error) {
	c, err := startMayfly(r, 1, periodicSync)
	if err != nil {
		return nil, err
	}
	w := &workshop{c, size, size * amounts * max(r.scaled(1_000_000)/amounts, 1), r.scaled(5000)}
	if err = c.exec(createLedger); err == nil {
		err = c.load(insertLedger, 0, w.rows, func(n int, _ *session) []any { return []any{0, n, n % amounts} })
	}
	if err := errors.Join(err, c.settle()); err != nil {
		return nil, err
	}
	for _, feature := range features {
		cost, err := feature.cost(w)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", feature.name, err)
		}
		costs = append(costs, cost)
	}
	return costs, r.report.addPeakMemory(fmt.Sprintf("Features at %d× the usual size", size), c.server, engine.DefaultMemoryLimit)
}

func featureCosts(r *round) error {
	var costs [2][]float64
	for i, size := range []int{1, 10} {
		err := r.within(func() (err error) {
			costs[i], err = costsAt(r, size)
			return err
		})
		if err != nil {
			return err
		}
	}
	for i, feature := range features {
		r.report.add(measure{"Feature: " + feature.name, seconds, "Mayfly, a tenth", atMostTwice}, costs[1][i], costs[0][i])
	}
	return nil
}
