package main

import (
	"errors"
	"fmt"
	"slices"

	cql "github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

func (w *workshop) page(order string, first, step int) (float64, error) {
	all := w.prepare("SELECT sequence, amount FROM bench.ledger WHERE owner = 0 ORDER BY sequence " + order)
	return each(1, w.rows, func(int) error { return all.check(w.rows, numbers(first, step)) })
}

// lastPage resumes from the state that a walk through the partition ends with.
func (w *workshop) lastPage() (float64, error) {
	const rows = 100
	most := w.prepare("SELECT sequence FROM bench.ledger WHERE owner = 0")
	request := cql.Request{Prepared: most.prepared}
	next := func() error { return most.session.Execute(w.round, &request, &most.Result) }
	for left := w.rows - rows; left > 0; left -= most.Len() {
		request.PageSize = min(left, pageSize)
		if err := next(); err != nil || most.PagingState == nil {
			return 0, expect(false, err)
		}
		request.PagingState = slices.Clone(most.PagingState)
	}
	request.PageSize = rows
	return each(w.repeats, 1, func(int) error {
		err := next()
		return expect(most.Len() == rows && numbers(w.rows-rows, 1)(0, most.Row(0)), err)
	})
}

func (w *workshop) aggregate() (float64, error) {
	sum := w.prepare("SELECT sum(amount), count(*), max(amount) FROM bench.ledger WHERE owner = 0")
	return each(1, w.rows, func(int) error { return sum.check(1, numbers(w.rows*(amounts-1)/2, 0)) })
}

func (w *workshop) group() (float64, error) {
	sums := w.prepare("SELECT sum(abs(CAST(amount AS int) * -2)) FROM bench.ledger WHERE owner = 0 GROUP BY sequence")
	return each(1, w.rows, func(int) error {
		return sums.check(w.rows, func(n int, row [][]byte) bool { return int(types.Int64(row[0])) == n%amounts*2 })
	})
}

func (w *workshop) slice(where string) (float64, error) {
	const rows = 10
	read := w.prepare("SELECT sequence FROM bench.ledger WHERE " + where)
	return each(w.repeats, 1, func(n int) error {
		n = scatter(n, w.rows-rows)
		return read.check(rows, numbers(n, 1), n)
	})
}

func (w *workshop) distinct() (float64, error) {
	owners := w.prepare("SELECT DISTINCT owner FROM bench.ledger")
	firsts := w.prepare("SELECT sequence FROM bench.ledger PER PARTITION LIMIT 2")
	return each(w.repeats, 1, func(int) error { return errors.Join(owners.check(1, numbers(0, 0)), firsts.check(2, numbers(0, 1))) })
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

func (w *workshop) alter() (float64, error) {
	return each(10, 1, func(int) error {
		return w.exec("ALTER TABLE bench.ledger ADD extra int", "ALTER TABLE bench.ledger DROP extra")
	})
}
