package engine

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// A dead file can be unlinked only if it hides no live cell in another. With
// random keys no metadata shows that, and checking means reading the file. But a
// flush has its tokens at hand, sorted, so it puts them to the other files'
// filters then, and a mass expiry has nothing left to read.

// shadow bounds what a file hides in the table's other files: all of that is
// dead from an instant on. It is not stored, so after a start it ends Never.
type shadow struct {
	until    atomic.Uint64
	measured int // the version of the rules at the last measureShadows, under Table.compactMu
}

func (s *shadow) ends() cell.Instant       { return cell.Instant(s.until.Load()) }
func (s *shadow) set(to cell.Instant)      { s.until.Store(uint64(to)) }
func (s *shadow) lengthen(to cell.Instant) { raise(&s.until, uint64(to)) }

// outlastsShadow reports whether other may hold a cell that f hides and that is
// live after f's shadow ends.
func (f *file) outlastsShadow(other *file) bool {
	return compaction.MayHide(f.reader.Summary(), other.reader.Summary(), f.shadow.ends())
}

// comparison is what a flush measures the shadows of its files against.
type comparison struct {
	files  []*file
	policy *cell.Policy
}

// add works out the shadows between a file that has just been flushed and those
// that the table had. The files of one flush hide nothing of each other.
func (c *comparison) add(flushed *file, tokens []int64) {
	// Any other file is rewritten as tombstones when it dies.
	if flushed.PurgeableAt(c.policy) == flushed.LiveUntil {
		flushed.shadow.set(flushed.LiveUntil)
	}
	for _, other := range c.files {
		hides, hidden := flushed.outlastsShadow(other), other.outlastsShadow(flushed)
		if !hides && !hidden || !other.reader.MayContainAny(tokens) {
			continue
		}
		if hides {
			flushed.shadow.lengthen(other.reader.Summary().LiveUntil)
		}
		if hidden {
			other.shadow.lengthen(flushed.LiveUntil)
		}
	}
}

// carryShadows keeps the shadows true through a change. The caller holds
// Store.manifestMu, so that a flush and a compaction see each other.
func (t *Table) carryShadows(c change) {
	if c.merged {
		var until cell.Instant
		for _, f := range c.removed {
			until = max(until, f.shadow.ends())
		}
		for _, f := range c.added {
			f.shadow.set(until)
		}
		return
	}
	// New rules move deadlines, and so void a comparison.
	void := c.compared == nil || c.compared.policy.Version() != t.Policy().Version()
	for _, added := range c.added {
		if void {
			added.shadow.set(cell.Never)
		}
		for _, f := range t.version.files {
			if (void || !slices.Contains(c.compared.files, f)) && f.outlastsShadow(added) {
				f.shadow.set(cell.Never)
			}
		}
	}
}

// measureShadows reads the files whose shadows expiry rules have left endless: by
// a change, or by marking rows that hid their old versions when they were flushed.
// The caller holds compactMu.
func (t *Table) measureShadows(ctx context.Context) error {
	policy := t.Policy()
	if policy.Hold != 0 {
		return nil
	}
	for _, f := range t.currentFiles() {
		if stats := f.reader.Stats(); f.HasAnchors && f.shadow.measured < policy.Version() && f.shadow.ends() == cell.Never &&
			stats.LiveUntil != cell.Never && stats.PurgeableAt(policy) == stats.LiveUntil {
			if err := t.measureShadow(ctx, f, policy.Version()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Table) measureShadow(ctx context.Context, f *file, version int) error {
	t.store.flushMu.Lock() // a flush under way would not lengthen an endless shadow
	defer t.store.flushMu.Unlock()
	dies := f.reader.Summary().LiveUntil
	hides, err := f.mayHideLive(ctx, sourcesOf(t.currentFiles()), dies, nil)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if f.shadow.measured = version; !hides && t.Policy().Version() == version {
		f.shadow.set(dies)
	}
	return nil
}
