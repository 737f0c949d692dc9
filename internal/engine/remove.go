package engine

import (
	"context"
	"math"
)

// Truncate durably removes all the data of the table and of those that follow it.
func (t *Table) Truncate(ctx context.Context) error {
	return t.store.perform(ctx, func(context.Context) error { return t.truncate() })
}

func (t *Table) truncate() error {
	t.followMu.Lock()
	defer t.followMu.Unlock()
	s, tables := t.store, t.withDerived()
	for _, table := range tables {
		table.seize()
		defer table.compactMu.Unlock()
	}
	// A write that read the old rows could bring them back. It may be waiting
	// for a flush, so this comes first.
	defer s.excludeWriters()()
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	if t.dropped {
		return ErrDropped
	}
	next, err := s.freeze(tables)
	if err != nil {
		return err
	}
	defer s.memory.announce(nil)
	changes := make([]change, len(tables))
	for i, table := range tables {
		changes[i] = change{table: table, removed: table.currentFiles(), flushed: next}
	}
	return s.commit(changes...)
}

// drop releases a table that the catalog no longer lists.
func (t *Table) drop() {
	s := t.store
	t.seize()
	defer t.compactMu.Unlock()
	s.flushMu.Lock()
	defer s.flushMu.Unlock()

	s.commitMu.Lock()
	s.manifestMu.Lock()
	t.freeze()
	t.mu.Lock()
	t.dropped = true
	t.mu.Unlock()
	s.commitMu.Unlock()
	t.commit(change{removed: t.version.files, flushed: math.MaxUint64})
	s.manifestMu.Unlock()
	s.memory.announce(nil)

	// No sweep will come for the table's records, so they leave the log next.
	if t.config.Load().PurgeWithin > 0 {
		raise(&s.overdueSegment, t.lastSegment)
	}
}
