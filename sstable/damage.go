package sstable

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cell"
)

// ErrVersion marks a file from a later Mayfly, which is not damage.
var ErrVersion = errors.New("unknown SSTable format version")

// Unreadable stands in for a file that failed to open. It claims that it may
// hold anything, so every read that could depend on it fails with cause.
func Unreadable(fs vfs.FS, path string, cache *Cache, cause error) *Reader {
	r := newReader(path, cache)
	_ = r.open(fs) // as far as it goes, for Salvage
	everything := cell.Lifetime{Oldest: math.MinInt64, Newest: math.MaxInt64, LiveUntil: cell.Never}
	r.stats = Stats{Summary: cell.Summary{Lifetime: everything, First: cell.FirstKey, Last: cell.EndKey, HasSpans: true}, Bytes: 1}
	r.unreadable = cause
	r.damage.Store(&cause)
	return r
}

// Damage returns the first damage that any use of r has met, or nil.
func (r *Reader) Damage() error {
	if err := r.damage.Load(); err != nil {
		return *err
	}
	return nil
}

// Verify reads the file at path from the disk, all of it, and checks that every
// entry decodes and is accounted for.
func Verify(ctx context.Context, fs vfs.FS, path string, cache *Cache) error {
	r, err := Open(fs, path, cache) // afresh, so that nothing comes from the cache
	if err != nil {
		return err
	}
	defer r.Close()
	it := r.iterate(cell.Selection{Bulk: true})
	defer it.Close()

	var row cell.Row
	var span cell.Span
	var entries int64
	for found := it.SeekGE(cell.FirstKey); found && err == nil; found = it.Next() {
		switch entries++; {
		case it.Key().Before(cell.EndKey):
			err = row.Decode(it.Value())
		case cell.IsSpanKey(it.Key()):
			err = span.Decode(it.Key(), it.Value())
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if want := r.stats.Rows + r.stats.Spans + int64(r.stats.Filter.pages()) + 1; err == nil && it.err == nil && entries != want {
		err = fmt.Errorf("it has %d entries and should have %d: %w", entries, want, cell.ErrCorrupt)
	}
	if err != nil {
		return r.locate(err)
	}
	return it.Err()
}

// Gap is where the entries of a damaged file could not be read: after one key
// and before another. The keys are spans' if cell.IsSpanKey says so.
type Gap struct{ After, Before cell.Key }

// Salvage is a damaged file as a [cell.Source] that passes over what it cannot
// read. It serves one merge, and moves only forwards.
type Salvage struct {
	*Reader
	Gaps []Gap
}

// MayContain implements [cell.Source].
func (s *Salvage) MayContain(cell.Key) bool { return true }

// Iterate implements [cell.Source].
func (s *Salvage) Iterate(selection cell.Selection) cell.Iterator {
	it := &salvager{iterator: s.newIterator(), salvage: s, upper: selection.Upper}
	if s.file != nil {
		it.open(cell.Selection{Lower: selection.Lower, Upper: selection.Upper, Bulk: true})
	}
	return it
}

type salvager struct {
	*iterator
	salvage     *Salvage
	last, upper cell.Key
}

func (it *salvager) SeekGE(key cell.Key) bool {
	it.last = append(it.last[:0], key...)
	return it.iterator.SeekGE(key) || it.pass()
}

func (it *salvager) Next() bool {
	it.last = append(it.last[:0], it.Key()...)
	return it.iterator.Next() || it.pass()
}

// Err reports only failures that are not damage, and so may not recur.
func (it *salvager) Err() error {
	if it.err == nil || it.damaged() {
		return nil
	}
	return it.iterator.Err()
}

func (it *salvager) damaged() bool {
	return it.err != nil && errors.Is(it.iterator.Err(), cell.ErrCorrupt)
}

// pass moves over the damage, if that is what ended a move. The index cannot be
// trusted to say where it ends, so this walks back to it from a later key.
func (it *salvager) pass() bool {
	if it.inner != nil && !it.damaged() {
		return false
	}
	gap := Gap{After: bytes.Clone(it.last), Before: it.upper}
	for _, probe := range append(slices.Clip(it.salvage.stats.Samples), it.upper) {
		if it.inner == nil || !it.last.Before(probe) || it.upper.Before(probe) || gap.Before.Before(it.upper) {
			continue
		}
		for found := it.SeekLT(probe); found && it.last.Before(it.Key()); found = it.Prev() {
			gap.Before = bytes.Clone(it.Key())
		}
	}
	it.salvage.Gaps = append(it.salvage.Gaps, gap)
	return gap.Before.Before(it.upper) && it.iterator.SeekGE(gap.Before)
}
