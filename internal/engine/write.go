package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/commitlog"
)

// ErrTooLarge refuses a write past [Store.MaxWriteSize].
var ErrTooLarge = errors.New("the write is too large")

// partitionLocks excludes writers from partitions, by their tokens.
type partitionLocks [1024]sync.Mutex

// Write is an atomic change to any rows of any tables. From BeginWrite to
// Commit nobody else writes to its partitions, so it can depend on reads.
type Write struct {
	// Now is the time of the write, and Timestamp the store's own stamp for
	// it: in microseconds, and greater than any before.
	Now       cell.Instant
	Timestamp int64

	store   *Store
	locks   []int // held, in order
	record  []byte
	tables  []*Table  // those in record
	oldest  int64     // the least timestamp of a cell in record
	changes []*Change // of the tables that have followers
	mends   bool      // its rows are generations already
	spanKey cell.Key
	started time.Time

	renewals   []renewal
	afterwards []func(context.Context) error
}

// keptRecordSize bounds the buffer that a pooled Write holds on to.
const keptRecordSize = 64 << 10

var writes = sync.Pool{New: func() any { return new(Write) }}

// BeginWrite waits for room in memory and for the partitions that the given
// keys lie in. The caller must Close the Write.
func (s *Store) BeginWrite(ctx context.Context, partitions ...cell.Key) (*Write, error) {
	if err := s.enter(); err != nil {
		return nil, err
	}
	if err := s.waitForMemory(ctx); err != nil {
		s.leave()
		return nil, err
	}
	w := writes.Get().(*Write)
	w.store, w.mends = s, false
	for _, key := range partitions {
		w.locks = append(w.locks, int(uint64(key.Token())%uint64(len(s.partitions))))
	}
	if len(w.locks) > 1 {
		slices.Sort(w.locks)
		w.locks = slices.Compact(w.locks)
	}
	for _, lock := range w.locks {
		s.partitions[lock].Lock()
	}
	w.start()
	return w, nil
}

func (w *Write) start() {
	now := w.store.clock.Now()
	w.Now, w.Timestamp, w.oldest = cell.Instant(now/1000), w.store.stamp(now), math.MaxInt64
	w.record = startRecord(w.record[:0], w.Timestamp)
}

// Size returns the bytes that the write holds.
func (w *Write) Size() int64 { return int64(len(w.record)) }

// Continue applies what the write holds, and starts it afresh under the same
// locks, with a new Now and Timestamp. No other write to its partitions comes
// between the parts, but a read or a crash can.
func (w *Write) Continue(ctx context.Context) error {
	if _, err := w.submit(); err != nil {
		return err
	}
	clear(w.tables)
	w.tables = w.tables[:0]
	err := w.store.waitForMemory(ctx)
	w.start()
	return cmp.Or(err, ctx.Err())
}

// LastStamp returns the greatest Timestamp that a write has had.
func (s *Store) LastStamp() int64 { return s.lastStamp.Load() }

func (s *Store) stamp(now int64) int64 {
	for {
		last := s.lastStamp.Load()
		if next := max(now, last+1); s.lastStamp.CompareAndSwap(last, next) {
			return next
		}
	}
}

// Put adds a version of a row. It keeps neither key nor row.
func (w *Write) Put(table *Table, key cell.Key, row *cell.Row) {
	if row.Empty() || !w.admit(table) {
		return
	}
	for i := range row.Cells {
		w.oldest = min(w.oldest, row.Cells[i].Timestamp)
	}
	w.record = appendMutation(w.record, table.id, key, row)
}

// Delete adds a range or partition deletion. It keeps nothing of span.
func (w *Write) Delete(table *Table, span cell.Span) {
	if span.Start.Before(span.End) && w.admit(table) {
		w.spanKey = span.AppendKey(w.spanKey[:0])
		w.record = appendMutation(w.record, table.id, w.spanKey, &span)
	}
}

// admit reports whether the record may still grow.
func (w *Write) admit(table *Table) bool {
	if !slices.Contains(w.tables, table) {
		if w.tables = append(w.tables, table); len(w.tables) == 1 {
			w.started = table.metrics.writes.start()
		} else {
			table.metrics.writes.start()
		}
	}
	return w.Size() <= w.limit()
}

// Commit applies the write and returns once it is durable. With nothing to
// write, it waits until all that the caller may have read is durable.
func (w *Write) Commit() error {
	receipt, err := w.Submit()
	if err != nil {
		return err
	}
	return receipt.Wait()
}

// Submit is Commit without the wait, so that one goroutine can have many writes
// share a sync. Nobody may be told of the write until the receipt's Wait.
func (w *Write) Submit() (Receipt, error) {
	r, err := w.submit()
	// The next writer's sync will cover this record too, so it need not wait.
	w.unlock()
	w.doAfterwards(err == nil)
	return r, err
}

func (w *Write) submit() (r Receipt, err error) {
	s := w.store
	defer w.endRenewals()
	defer w.endChanges()
	if err := w.makeGenerations(); err != nil {
		return r, err
	}
	if err := w.tellFollowers(); err != nil {
		return r, err
	}
	if limit := w.limit(); w.Size() > limit {
		return r, fmt.Errorf("%w: the limit is %s, an eighth of the memory limit", ErrTooLarge, humanize.IBytes(uint64(limit)))
	}
	if len(w.tables) == 0 {
		return s.Synced(), nil
	}
	r = Receipt{store: s, table: w.tables[0], started: w.started}
	r.ticket, err = w.apply()
	if s.memory.active.Load() >= s.options.MemtableLimit {
		s.background.wakeFlusher()
	}
	return r, err
}

// Receipt stands for a submitted write. It stays valid after the Write is
// closed. The zero Receipt has nothing to wait for.
type Receipt struct {
	store   *Store
	ticket  commitlog.Ticket
	table   *Table
	started time.Time
}

// Synced returns a receipt for all the writes that a read could have seen.
func (s *Store) Synced() Receipt {
	if s.options.PeriodicSync {
		return Receipt{}
	}
	return Receipt{store: s, ticket: s.log.Latest()}
}

// Done reports whether Wait would return nil at once.
func (r Receipt) Done() bool { return r.store == nil || r.store.log.Done(r.ticket) }

// Wait returns when the write is durable, or never will be.
func (r Receipt) Wait() error {
	if r.store == nil {
		return nil
	}
	err := r.store.log.Wait(r.ticket)
	if err != nil {
		r.store.background.wakeFlusher() // which is how a failed log recovers
	} else if r.table != nil {
		r.table.metrics.writes.finish(r.started)
	}
	return err
}

// apply appends the record to the log and to the memtables.
func (w *Write) apply() (commitlog.Ticket, error) {
	s := w.store
	s.commitMu.Lock()
	defer s.commitMu.Unlock()
	if err := s.doubt(); err != nil {
		return 0, err
	}
	if s.drained.Load() {
		return 0, ErrDrained
	}
	late := slices.ContainsFunc(w.changes, (*Change).outdated)
	for _, table := range w.tables {
		if table.dropped {
			return 0, ErrDropped
		}
		late = late || table.purging && w.oldest <= table.purgeHorizon
	}
	if late {
		if err := w.dropHidden(); err != nil {
			return 0, err
		}
	}
	segment, ticket, err := s.log.Append(w.record, !s.options.PeriodicSync)
	if err != nil {
		return 0, err
	}
	// Only a holder of commitMu locks several tables, so any order is safe.
	for _, table := range w.tables {
		table.mu.Lock()
		table.lastWrite = w.Now
	}
	s.lastWrite.Store(int64(w.Now))
	err = eachMutation(w.record[stampSize:], func(id TableID, key cell.Key, value []byte) error {
		return w.table(id).apply(segment, key, value)
	})
	for _, table := range w.tables {
		table.mu.Unlock()
	}
	return ticket, err
}

func (w *Write) table(id TableID) *Table {
	return w.tables[slices.IndexFunc(w.tables, func(t *Table) bool { return t.id == id })]
}

// dropHidden removes from the record the cells that stored data hides.
//
// A running compaction has already decided which tombstones hide nothing. Were
// such a cell written now, a read would find it deleted, and then, with the
// tombstone purged, alive.
func (w *Write) dropHidden() error {
	kept := startRecord(nil, w.Timestamp)
	var row cell.Row
	err := eachMutation(w.record[stampSize:], func(id TableID, key cell.Key, value []byte) error {
		if cell.IsSpanKey(key) {
			kept = appendMutation(kept, id, key, encoded(value))
			return nil
		}
		if err := row.Decode(value); err != nil {
			return err
		}
		err := w.dropHiddenFrom(w.table(id), key, &row)
		if !row.Empty() {
			kept = appendMutation(kept, id, key, &row)
		}
		return err
	})
	w.record = kept
	return err
}

// encoded is a row or a span that is encoded already.
type encoded []byte

func (e encoded) Append(dst []byte) []byte { return append(dst, e...) }

func (w *Write) unlock() {
	for _, lock := range w.locks {
		w.store.partitions[lock].Unlock()
	}
	w.locks = w.locks[:0]
}

// Close ends the write, and abandons it if it was not committed.
func (w *Write) Close() {
	w.endRenewals()
	w.unlock()
	w.store.leave()
	clear(w.tables)
	w.store, w.tables, w.afterwards = nil, w.tables[:0], nil
	if cap(w.record) <= keptRecordSize {
		writes.Put(w)
	}
}
