package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/reader"
	"github.com/mayfly-db/mayfly/memtable"
)

// Follower keeps tables that are derived from another, such as its indexes.
type Follower struct {
	// Tables are flushed, compacted and truncated with the one that they follow.
	Tables []*Table

	// Update adds to a write what its change means for Tables. It runs under
	// the write's partition locks, and an error abandons the write.
	Update func(*Change) error
}

// Follow replaces the table's follower of this name; nil is none. When it
// returns, the writes that did not see the new one are over.
func (t *Table) Follow(name string, f *Follower) {
	t.followMu.Lock()
	defer t.followMu.Unlock()
	if t.followers[name] == f {
		return
	}
	if t.followers == nil {
		t.followers = map[string]*Follower{}
	}
	t.followers[name] = f
	var all *Follower
	for _, name := range slices.Sorted(maps.Keys(t.followers)) {
		all = all.and(t.followers[name])
	}
	t.follower.Store(all)
	t.store.AwaitWrites()
}

// and returns a follower that does the work of two, either of which may be nil.
func (f *Follower) and(next *Follower) *Follower {
	if f == nil || next == nil {
		return cmp.Or(f, next)
	}
	return &Follower{Tables: slices.Concat(f.Tables, next.Tables), Update: func(c *Change) error {
		if err := f.Update(c); err != nil {
			return err
		}
		return next.Update(c)
	}}
}

// AwaitWrites returns when the writes that have begun are applied or abandoned.
// It holds up no other write.
func (s *Store) AwaitWrites() {
	for i := range s.partitions {
		s.partitions[i].Lock()
		s.partitions[i].Unlock() //nolint:staticcheck // The wait is the point.
	}
}

// withDerived returns t, then the tables that follow it.
func (t *Table) withDerived() []*Table {
	if f := t.follower.Load(); f != nil {
		return append([]*Table{t}, f.Tables...)
	}
	return []*Table{t}
}

// excludeWriters takes every partition lock.
func (s *Store) excludeWriters() (admit func()) {
	for i := range s.partitions {
		s.partitions[i].Lock()
	}
	return func() {
		for i := range s.partitions {
			s.partitions[i].Unlock()
		}
	}
}

// Change is what one write is about to do to a table that has a [Follower].
type Change struct {
	// Write takes the follower's own rows.
	Write *Write

	table     *Table
	mutations []byte
	row       cell.Row

	// These are in use if snapshot.table is set.
	snapshot      snapshot
	pending       memtable.Snapshot
	sources       []cell.Source
	before, after reader.Reader
}

var changes = sync.Pool{New: func() any { return new(Change) }}

// Each lends the rows and the spans that the write has for the table.
func (c *Change) Each(row func(cell.Key, *cell.Row) error, span func(cell.Span) error) error {
	return eachMutation(c.mutations, func(id TableID, key cell.Key, value []byte) error {
		if id != c.table.id {
			return nil
		}
		if cell.IsSpanKey(key) {
			var s cell.Span
			if err := s.Decode(key, value); err != nil {
				return err
			}
			return span(s)
		}
		if err := c.row.Decode(value); err != nil {
			return err
		}
		return row(key, &c.row)
	})
}

// Readers returns the table as it is, and as it will be with the write. Both
// are the ordinary read path, so a follower need know no rule of reconciling.
func (c *Change) Readers() (before, after *reader.Reader, err error) {
	if c.snapshot.table != nil {
		return &c.before, &c.after, nil
	}
	pending := memtable.New()
	err = eachMutation(c.mutations, func(id TableID, key cell.Key, value []byte) error {
		if id != c.table.id {
			return nil
		}
		return pending.Apply(key, value, c.table.Policy())
	})
	if err == nil {
		err = c.snapshot.take(c.table)
	}
	if err != nil {
		return nil, nil, err
	}
	pending.Snapshot(&c.pending)
	c.sources = append(append(c.sources[:0], &c.pending), c.snapshot.sources...)
	c.before.Open(context.Background(), c.snapshot.sources, c.snapshot.policy, c.Write.Now, c.snapshot.graves)
	c.after.Open(context.Background(), c.sources, c.snapshot.policy, c.Write.Now, nil)
	return &c.before, &c.after, nil
}

// Afterwards has work done once the write is applied and its locks are free.
// The write stands whatever happens, so a failure is only logged.
func (c *Change) Afterwards(work func(context.Context) error) {
	c.Write.afterwards = append(c.Write.afterwards, work)
}

// tellFollowers lets the followers of the write's tables add to it.
func (w *Write) tellFollowers() error {
	mutations := w.record[stampSize:]
	for _, table := range w.tables {
		if f := table.follower.Load(); f != nil {
			c := changes.Get().(*Change)
			c.Write, c.table, c.mutations = w, table, mutations
			w.changes = append(w.changes, c)
			if err := f.Update(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// outdated reports whether a compaction may have purged a tombstone since the
// follower saw it hide part of the write.
func (c *Change) outdated() bool {
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	return c.snapshot.table != nil && c.snapshot.version != c.table.version
}

// dropHiddenFrom removes from a row what the table's data hides: the data that
// its follower saw, if it has one, so that the two agree.
func (w *Write) dropHiddenFrom(table *Table, key cell.Key, row *cell.Row) error {
	i := slices.IndexFunc(w.changes, func(c *Change) bool { return c.snapshot.table == table })
	if i < 0 {
		return table.dropHidden(key, row, w.Now)
	}
	return w.changes[i].snapshot.dropHidden(&w.changes[i].before, key, row, w.Now)
}

// endChanges releases the write's changes.
func (w *Write) endChanges() {
	for _, c := range w.changes {
		if c.snapshot.table != nil {
			c.before.Close()
			c.after.Close()
			c.snapshot.release()
			clear(c.sources)
		}
		c.row.Forget()
		c.Write, c.table, c.mutations, c.pending = nil, nil, nil, memtable.Snapshot{}
		changes.Put(c)
	}
	clear(w.changes)
	w.changes = w.changes[:0]
}

// doAfterwards does the work that followers left for later, if it is due.
func (w *Write) doAfterwards(applied bool) {
	for _, work := range w.afterwards {
		if !applied {
			break
		}
		if err := w.store.perform(context.Background(), work); err != nil {
			w.store.options.Logger.Warn("work after a write failed", "error", err)
		}
	}
	w.afterwards = nil
}

// ReadTogether appends a Reader of each table, with no write between any two.
// The caller closes those that it gets, even with an error.
func (s *Store) ReadTogether(ctx context.Context, now cell.Instant, readers []*Reader, tables ...*Table) ([]*Reader, error) {
	for _, table := range tables { // not under commitMu, which they need
		if err := table.renewals.await(ctx, now); err != nil {
			return readers, err
		}
	}
	s.commitMu.Lock()
	defer s.commitMu.Unlock()
	for _, table := range tables {
		r, err := table.Read(ctx, now)
		if err != nil {
			return readers, err
		}
		readers = append(readers, r)
	}
	return readers, nil
}
