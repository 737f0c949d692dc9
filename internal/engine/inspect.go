package engine

import (
	"context"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// Inspection is all that a table stores at one moment, tombstones and shadowed
// versions included.
type Inspection struct {
	// Table has the files as a strategy sees them, the policy and the time.
	*compaction.Table

	// Memtables and SSTables are the sources; SSTables is parallel to Files.
	Memtables, SSTables []cell.Source
}

// Inspect shows visit the table. The sources are valid until visit returns.
func (t *Table) Inspect(ctx context.Context, visit func(context.Context, Inspection) error) error {
	return t.store.perform(ctx, func(ctx context.Context) (err error) {
		var current snapshot
		if err := current.take(t); err != nil {
			return err
		}
		defer current.release()
		files := current.version.files
		in := Inspection{t.view(t.config.Load(), t.store.Now()), current.memtables(), sourcesOf(files)}
		t.planMu.Lock()
		in.Files, err = t.describeHidden(ctx, files)
		t.planMu.Unlock()
		if err != nil {
			return err
		}
		return visit(ctx, in)
	})
}

// Pending reports whether the table's strategy has a compaction to run, whether
// or not one is running, or may.
func (t *Table) Pending(ctx context.Context) (pending bool, err error) {
	err = t.store.perform(ctx, func(ctx context.Context) error {
		j, err := t.pick(ctx)
		pending = len(j.inputs) > 0
		return err
	})
	return pending, err
}

// StoreUsage describes the memory and the commit log of a store.
type StoreUsage struct {
	MemtableBytes   int64
	BlockCacheBytes int64
	LogSegments     int
	LogBytes        int64
}

// Usage describes what the store's tables share.
func (s *Store) Usage() StoreUsage {
	u := StoreUsage{MemtableBytes: s.memory.total(), BlockCacheBytes: s.cache.Size()}
	for _, segment := range s.log.Segments() {
		u.LogSegments++
		u.LogBytes += segment.Size
	}
	return u
}
