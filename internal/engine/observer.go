package engine

import (
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// Observer is told what a store does, by whichever goroutine does it. Its
// methods must not call the store.
type Observer interface {
	// FilesChanged is called once a flush, a compaction or a truncation is durable.
	FilesChanged(FileChange)

	// ReadEnded is called as each [Reader] closes.
	ReadEnded(ReadStats)
}

// FileChange is one step in the life of a table's files.
type FileChange struct {
	Table  string
	Policy *cell.Policy
	At     cell.Instant

	// Reason is the compaction's. It is empty for a flush or a truncation.
	Reason string

	Added, Removed []*compaction.File

	// Before has the removed files and the flushed memtables, and After the added
	// files. They are valid only during the call.
	Before, After []cell.Source

	// Written is the bytes of all the rows that the flushed memtables were given.
	Written int64
}

// observe reports a change that readers have yet to see. The caller holds
// Store.manifestMu.
func (t *Table) observe(c change) {
	observer := t.store.options.Observer
	if observer == nil {
		return
	}
	seen := FileChange{
		Table: t.Name(), Policy: t.Policy(), At: t.store.planningTime(),
		Added: describe(c.added), Removed: describe(c.removed),
		Before: sourcesOf(c.removed), After: sourcesOf(c.added),
	}
	if c.compaction != nil {
		seen.Reason = c.compaction.Reason
	}
	if c.flushed > 0 {
		for _, m := range t.version.frozen {
			seen.Before, seen.Written = append(seen.Before, &m.Snapshot), seen.Written+m.written
		}
	}
	observer.FilesChanged(seen)
}

// MoveClock moves a test clock, and leaves the work that falls due to
// [Store.Settle]. Writes made in between keep the store from looking idle.
func (s *Store) MoveClock(d time.Duration) error { return s.clock.Advance(d) }

// Shrink makes o's flushes and files smaller by a factor, so that a small amount
// of data behaves like a large one.
func (o *Options) Shrink(scale int) error {
	full, err := o.withDefaults()
	o.MemtableLimit, o.FileLimit = full.MemtableLimit/int64(scale), full.FileLimit/int64(scale)
	return err
}
