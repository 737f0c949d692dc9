package main

import (
	"fmt"
	"time"

	cql "github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/client"
)

const (
	pageSize  = 5000 // the drivers' default
	batchRows = 100
)

// cqlStore is Mayfly or Cassandra. The same client drives both.
type cqlStore struct {
	*server // nil for a store in this process
	*round
	nextSession func() cql.Session

	// catchUp returns when no compaction is due.
	flush, catchUp func() error
}

func (s *server) dialCQL(r *round, connections int) ([]cql.Session, error) {
	return dialAll(r, connections, func() (cql.Session, error) {
		return client.Open(r, client.Options{Dial: client.Dialer("tcp", s.address(), nil)})
	})
}

func (c *cqlStore) exec(statements ...string) error {
	for _, text := range statements {
		if err := c.nextSession().Execute(c.round, &cql.Request{CQL: text}, new(cql.Result)); err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
	}
	return nil
}

func (c *cqlStore) settle() error {
	if err := c.flush(); err != nil {
		return err
	}
	return c.catchUp()
}

// statement is one goroutine's prepared statement, with its latest answer.
type statement struct {
	cql.Result
	round    *round
	session  cql.Session
	prepared *cql.Prepared
	refusal  error // of the preparation, which every run returns

	request cql.Request
	values  []cql.Value
	encoded []byte
}

func (c *cqlStore) prepare(text string) *statement {
	s := &statement{round: c.round, session: c.nextSession()}
	if s.prepared, s.refusal = s.session.Prepare(c.round, &cql.Request{CQL: text}); s.refusal != nil {
		s.refusal = fmt.Errorf("%s: %w", text, s.refusal)
	}
	return s
}

// bind adds arguments to those of the request being built, and returns them.
func (s *statement) bind(args []any) (_ []cql.Value, err error) {
	if s.refusal != nil {
		return nil, s.refusal
	}
	first := len(s.values)
	for i, arg := range args {
		start := len(s.encoded)
		if s.encoded, _, err = s.prepared.Parameters[i].Type.AppendGo(s.encoded, arg); err != nil {
			return nil, err
		}
		s.values = append(s.values, cql.Value{Bytes: s.encoded[start:]})
	}
	return s.values[first:], nil
}

// run leaves the first page of the answer in s.
func (s *statement) run(args ...any) error {
	s.values, s.encoded = s.values[:0], s.encoded[:0]
	values, err := s.bind(args)
	if err != nil {
		return err
	}
	s.request = cql.Request{Prepared: s.prepared, Values: values, PageSize: pageSize}
	return s.session.Execute(s.round, &s.request, &s.Result)
}

// query reads every page, checks each row with right, and returns their number.
func (s *statement) query(right func(position int, row [][]byte) bool, args ...any) (count int, err error) {
	for err = s.run(args...); err == nil; err = s.session.Execute(s.round, &s.request, &s.Result) {
		for i := range s.Len() {
			if !right(count, s.Row(i)) {
				return count, fmt.Errorf("%w: row %d of %s", errWrongAnswer, count, s.prepared.CQL)
			}
			count++
		}
		if s.PagingState == nil {
			break
		}
		s.request.PagingState = append(s.request.PagingState[:0], s.PagingState...)
	}
	return count, err
}

// check is query, for an answer that must have a number of rows.
func (s *statement) check(rows int, right func(position int, row [][]byte) bool, args ...any) error {
	count, err := s.query(right, args...)
	if err == nil && count != rows {
		err = fmt.Errorf("%w: %d rows instead of %d from %s", errWrongAnswer, count, rows, s.prepared.CQL)
	}
	return err
}

// rowArgs returns a write's arguments for a number. It may use scratch for them.
type rowArgs func(number int, scratch *session) []any

// batch runs the statement for each number in [from, to), in one batch.
func (s *statement) batch(kind cql.BatchKind, from, to int, args rowArgs) error {
	s.values, s.encoded = s.values[:0], s.encoded[:0]
	batch, scratch := &cql.Batch{Kind: kind, Statements: make([]cql.BatchStatement, 0, to-from)}, new(session)
	for n := from; n < to; n++ {
		values, err := s.bind(args(n, scratch))
		if err != nil {
			return err
		}
		batch.Statements = append(batch.Statements, cql.BatchStatement{Prepared: s.prepared, Values: values})
	}
	return s.session.Execute(s.round, &cql.Request{Batch: batch}, &s.Result)
}

// load is the quick way to run a write for each number in [from, to).
func (c *cqlStore) load(text string, from, to int, args rowArgs) error {
	return inChunks(c.round, 4, from, to, batchRows, func() func(from, to int) error {
		write := c.prepare(text)
		return func(from, to int) error { return write.batch(cql.UnloggedBatch, from, to, args) }
	})
}

func sessionArgs(s *session, ttl int) []any {
	return []any{s.key[:], s.cell(0), s.cell(1), s.cell(2), s.cell(3), ttl}
}

func (c *cqlStore) writer() func(*session) error {
	insert := c.prepare(insertSession)
	return func(s *session) error { return insert.run(sessionArgs(s, int(sessionTTL.Seconds()))...) }
}

func (c *cqlStore) reader() func(*session) error {
	get := c.prepare(selectSession)
	return func(s *session) error {
		return get.check(1, func(_ int, row [][]byte) bool { return s.hasCells(row) }, s.key[:])
	}
}

func (c *cqlStore) loadSessions(from, to int, deadline func(number int) time.Time) error {
	return c.load(insertSession, from, to, func(n int, s *session) []any {
		s.fill(n)
		return sessionArgs(s, ttlUntil(deadline(n)))
	})
}
