package mayfly

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

// Stmt is a prepared statement. It keeps the keyspace that it was prepared in,
// follows changes to the schema, and needs no closing.
type Stmt struct {
	db       *DB
	key      stmtKey
	prepared atomic.Pointer[session.Prepared]
}

// Prepare checks a statement once, to be run many times.
func (db *DB) Prepare(ctx context.Context, cql string) (*Stmt, error) {
	return db.prepare(ctx, stmtKey{db.Keyspace(), cql})
}

func (db *DB) prepare(ctx context.Context, key stmtKey) (*Stmt, error) {
	s := &Stmt{db: db, key: key}
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// refresh prepares s for the schema as it is now.
func (s *Stmt) refresh(ctx context.Context) error {
	if err := s.db.usable(ctx); err != nil {
		return err
	}
	prepared, err := s.db.session.Prepare(ctx, &session.Request{CQL: s.key.cql, Keyspace: s.key.keyspace})
	if err == nil {
		s.prepared.Store(prepared)
	}
	return err
}

// Exec is [DB.Exec] for a prepared statement.
func (s *Stmt) Exec(ctx context.Context, args ...any) error {
	return finish(s.start(ctx, args))
}

// Query is [DB.Query] for a prepared statement.
func (s *Stmt) Query(ctx context.Context, args ...any) (*Rows, error) {
	return newRows(s.start(ctx, args))
}

// QueryRow is [DB.QueryRow] for a prepared statement.
func (s *Stmt) QueryRow(ctx context.Context, args ...any) Row {
	return newRow(s.start(ctx, args))
}

func (s *Stmt) start(ctx context.Context, args []any) (*call, error) {
	c := newCall(ctx, s.db)
	c.request.Keyspace = s.key.keyspace

	// If the schema has changed a marker's type, the arguments either fail to
	// fit the old type, or are refused for fitting it.
	err := c.bind(s.prepared.Load(), args)
	if err == nil {
		if err = c.execute(); !errors.Is(err, cqlerr.Unprepared) {
			return c.orRelease(err)
		}
	}
	if err := s.refresh(ctx); err != nil {
		return c.orRelease(err)
	}
	if err := c.bind(s.prepared.Load(), args); err != nil {
		return c.orRelease(err)
	}
	return c.orRelease(c.execute())
}
