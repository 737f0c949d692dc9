package mayfly

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Options configures a store. The zero value is safe and durable.
type Options struct {
	// InMemory keeps the store in memory, until it is closed.
	InMemory bool

	// Keyspace resolves the table names that give none, until a USE statement.
	// It need not exist yet.
	Keyspace string

	// TestClock gives a new store a clock that only ADVANCE CLOCK moves. It
	// starts at TestClockStart, which implies TestClock, or else at the present
	// second. A store keeps the clock that it was created with.
	TestClock      bool
	TestClockStart time.Time

	// MemoryLimit is the budget of a store on disk, in bytes. The default is 256 MiB.
	MemoryLimit int64

	// PeriodicSync acknowledges a write before it is on disk, so that a crash
	// can lose the last second of writes.
	PeriodicSync bool

	// Logger takes reports of background work. The default is [slog.Default].
	Logger *slog.Logger
}

// DB is an open store, or a connection to a server or a cluster.
type DB struct {
	session  session.Session
	keyspace atomic.Pointer[string]
	closed   atomic.Bool
	cache    stmtCache
}

// Open opens the store in dir, and creates it if there is none. A store in
// memory takes "" for dir. Options may be nil.
func Open(dir string, options *Options) (*DB, error) {
	var o Options
	if options != nil {
		o = *options
	}
	if o.InMemory == (dir != "") {
		return nil, errors.New("open store: give either a directory or Options.InMemory")
	}
	s, err := exec.Open(engine.Options{
		Dir:            dir,
		InMemory:       o.InMemory,
		TestClock:      o.TestClock,
		TestClockStart: o.TestClockStart,
		MemoryLimit:    o.MemoryLimit,
		PeriodicSync:   o.PeriodicSync,
		Logger:         o.Logger,
	})
	if err != nil {
		return nil, err
	}
	return newDB(s, o.Keyspace), nil
}

func newDB(s session.Session, keyspace string) *DB {
	db := &DB{session: s}
	db.keyspace.Store(&keyspace)
	return db
}

// Close syncs and releases the store. Any later use returns [ErrClosed].
func (db *DB) Close() error {
	if db.closed.Swap(true) {
		return ErrClosed
	}
	return db.session.Close()
}

// Keyspace returns the keyspace that resolves table names. A USE statement
// changes it for every goroutine.
func (db *DB) Keyspace() string { return *db.keyspace.Load() }

// Exec runs a statement and discards any rows.
func (db *DB) Exec(ctx context.Context, cql string, args ...any) error {
	return finish(db.start(ctx, cql, args))
}

// Query runs a statement and returns its rows. The context covers the reading
// of all of them.
func (db *DB) Query(ctx context.Context, cql string, args ...any) (*Rows, error) {
	return newRows(db.start(ctx, cql, args))
}

// QueryRow runs a statement and returns its first row. [Row.Scan] reports any error.
func (db *DB) QueryRow(ctx context.Context, cql string, args ...any) Row {
	return newRow(db.start(ctx, cql, args))
}

func (db *DB) start(ctx context.Context, cql string, args []any) (*call, error) {
	if len(args) == 0 {
		c := newCall(ctx, db)
		c.request.CQL, c.request.Keyspace = cql, db.Keyspace()
		return c.orRelease(c.execute())
	}
	s, err := db.cachedStmt(ctx, cql)
	if err != nil {
		return nil, err
	}
	return s.start(ctx, args)
}

// usable returns the reason, if any, that no statement can run.
func (db *DB) usable(ctx context.Context) error {
	if db.closed.Load() {
		return ErrClosed
	}
	return ctx.Err()
}
