package main

import (
	"errors"
	"fmt"
	"time"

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

// A feature's cost is in seconds, for the unit in its name. Each may use the
// tables of those before it.
var features = []struct {
	name string
	cost func(*workshop) (float64, error)
}{
	{"a row, paging through a partition of 10,000,000", func(w *workshop) (float64, error) { return w.page("ASC", 0, 1) }},
	{"a row, paging through it in reverse", func(w *workshop) (float64, error) { return w.page("DESC", w.rows-1, -1) }},
	{"its last page of 100", (*workshop).lastPage},
	{"a row, aggregating it", (*workshop).aggregate},
	{"a row, grouping it, with CAST, arithmetic and a function", (*workshop).group},
	{"a row, filtering it", (*workshop).filter},
	{"10 rows of it by a multi-column relation", func(w *workshop) (float64, error) { return w.slice("owner = 0 AND (sequence) >= (?) LIMIT 10") }},
	{"10 rows of it with no partition key", func(w *workshop) (float64, error) { return w.slice("sequence >= ? LIMIT 10 ALLOW FILTERING") }},
	{"DISTINCT and PER PARTITION LIMIT over it", (*workshop).distinct},
	{"an unprepared read of it", (*workshop).unprepared},
	{"a conditional update of it", (*workshop).condition},
	{"an INSERT JSON and a SELECT JSON in it", (*workshop).json},
	{"a row in a logged batch of 100", (*workshop).batch},
	{"adding and dropping a column of it", (*workshop).alter},
	{"an increment among 1,000,000 counters", (*workshop).counter},
	{"an append to a list of 100,000", (*workshop).appendToList},
	{"writing and reading an entry of a map of 100,000", (*workshop).entry},
	{"a slice of 10 entries and a CONTAINS KEY in it", (*workshop).entries},
	{"writing and reading a user type's field beside it", (*workshop).field},
	{"a row, indexing a table of 10,000,000", (*workshop).buildIndex},
	{"an index lookup of 10 rows in 10,000,000", (*workshop).lookUp},
	{"100 rows of them by token()", (*workshop).tokens},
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
