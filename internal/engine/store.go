package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/clock"
	"github.com/mayfly-db/mayfly/internal/commitlog"
	"github.com/mayfly-db/mayfly/sstable"
)

var (
	// ErrClosed is returned by every use of a closed store.
	ErrClosed = errors.New("the store is closed")

	// ErrDrained refuses a write after [Store.Drain].
	ErrDrained = errors.New("the store has been drained, and takes no writes until it is restarted")
)

// Store is an open data directory.
type Store struct {
	options Options
	logger  *slog.Logger
	dir     directory
	lock    io.Closer
	clock   *clock.Clock
	log     *commitlog.Log
	cache   *sstable.Cache

	// gate is read-locked by every call in progress, and locked for good by Close.
	gate    sync.RWMutex
	closing atomic.Bool

	catalogMu sync.Mutex
	catalog   storedCatalog
	tables    atomic.Pointer[map[TableID]*Table]

	// commitMu makes the order of the log the order of the memtables.
	commitMu   sync.Mutex
	partitions partitionLocks
	lastStamp  atomic.Int64
	lastWrite  atomic.Int64 // a cell.Instant
	drained    atomic.Bool

	flushMu sync.Mutex
	memory  memoryAccount

	// The segments up to staleSegment have records that no table needs, and go
	// when the store is idle. Those up to overdueSegment go at once.
	staleSegment, overdueSegment atomic.Uint64

	manifestMu sync.Mutex
	manifest   atomic.Pointer[manifest]
	lastFile   atomic.Uint64

	// inDoubt is set when the disk may hold another manifest or catalog than
	// memory does. Nothing more is written until a restart has settled it.
	inDoubt atomic.Pointer[error]

	snapshots snapshots
	salvaged  []Repair

	// mended is the argument of StartMending.
	mended func(TableID, cell.RuleID) error

	background   background
	sweepMu      sync.Mutex
	lastActivity atomic.Uint64
	requested    atomic.Bool // a request has come since a compaction last yielded
}

// Open opens the store that options describe, and creates it if need be.
func Open(options Options) (*Store, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &Store{options: options, logger: options.Logger, dir: directory{options.FS, options.Dir}}
	s.cache = sstable.NewCache(options.blockCacheSize(), options.filterCacheSize())
	s.tables.Store(&map[TableID]*Table{})
	s.background.init()
	if err := s.recover(); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", options.Dir, err), s.release())
	}
	s.startBackground()
	s.AddDuty("remove a snapshot", func() time.Duration { return tick }, s.expireSnapshots)
	return s, nil
}

// closeFlushSize is the memtable size from which a flush at Close is cheaper
// than a replay at the next Open.
const closeFlushSize = 1 << 20

// Close cancels background work, waits for the calls in progress, and makes
// every acknowledged write durable.
func (s *Store) Close() error {
	if s.closing.Swap(true) {
		return ErrClosed
	}
	s.background.stop()
	s.gate.Lock()
	if s.memory.total() >= closeFlushSize {
		if _, err := s.flush(context.Background(), s.allTables()); err != nil {
			s.logger.Warn("cannot flush before closing; the commit log keeps the writes", "error", err)
		}
	}
	return s.release()
}

// release closes whatever is open.
func (s *Store) release() error {
	s.background.stop()
	var errs []error
	if s.log != nil {
		_, err := s.log.Seal()
		errs = append(errs, err)
	}
	for _, table := range s.allTables() {
		table.version.release()
	}
	s.cache.Close()
	if s.clock != nil {
		errs = append(errs, s.clock.Close())
	}
	if s.lock != nil {
		errs = append(errs, s.lock.Close())
	}
	return errors.Join(errs...)
}

// enter starts a call that leave must end. It never blocks, so calls can nest.
func (s *Store) enter() error {
	if !s.gate.TryRLock() {
		return ErrClosed
	}
	if !s.requested.Load() {
		s.requested.Store(true)
	}
	return nil
}

func (s *Store) leave() { s.gate.RUnlock() }

// perform runs long work as one call, which Close cancels.
func (s *Store) perform(ctx context.Context, work func(context.Context) error) error {
	if err := s.enter(); err != nil {
		return err
	}
	defer s.leave()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.background.ctx, func() { cancel(ErrClosed) })()
	err := work(ctx)
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Now returns the store's time.
func (s *Store) Now() cell.Instant { return cell.Instant(s.clock.Now() / 1000) }

// planningTime is the store's time, cheaply, for deciding what work to do.
func (s *Store) planningTime() cell.Instant { return cell.Instant(s.clock.Peek() / 1000) }

// Logger returns where the store reports what no caller is waiting to hear.
func (s *Store) Logger() *slog.Logger { return s.options.Logger }

// Clock describes the store's clock.
func (s *Store) Clock() clock.Status { return s.clock.Status() }

// AdvanceClock moves a test clock, and returns when the work that fell due is done.
func (s *Store) AdvanceClock(ctx context.Context, d time.Duration) error {
	return s.perform(ctx, func(ctx context.Context) error {
		before := s.planningTime()
		if err := s.clock.Advance(d); err != nil {
			return err
		}
		return s.settle(ctx, before)
	})
}

// Options returns the store's options, with their defaults filled in.
func (s *Store) Options() Options { return s.options }

// MaxWriteSize returns the most bytes that one [Write] can hold.
func (s *Store) MaxWriteSize() int64 { return s.options.maxWriteSize() }
