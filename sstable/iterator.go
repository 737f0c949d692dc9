package sstable

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/block"

	"github.com/mayfly-db/mayfly/cell"
)

// iterator adapts Pebble's iterator to cell.Iterator.
type iterator struct {
	reader *Reader

	// inner is nil if the filter skips the whole file, or if it failed to open.
	inner   sstable.Iterator
	key     cell.Key
	value   []byte
	err     error
	filters blockFilters
	skipped int

	// buffers holds the blocks that are read but not admitted to the cache.
	buffers *block.BufferPool
}

// admitOneIn is how many iterators there are for each that adds the blocks it
// misses to the cache. Making room there costs more than reading a block again
// from the system's cache, so it pays only for blocks that are read often; and
// those soon get in.
const admitOneIn = 8

var iterators = sync.Pool{New: func() any {
	it := new(iterator)
	it.filters.live = newCountingFilter(liveProperty, &it.skipped)
	it.filters.written = newCountingFilter(writtenProperty, &it.skipped)
	it.buffers = new(block.BufferPool)
	it.buffers.Init(3) // two levels of index, and a data block
	// The buffers are not the garbage collector's to free.
	runtime.AddCleanup(it, (*block.BufferPool).Release, it.buffers)
	return it
}}

func (r *Reader) newIterator() *iterator {
	it := iterators.Get().(*iterator)
	it.reader = r
	return it
}

func (r *Reader) iterate(selection cell.Selection) *iterator {
	it := r.newIterator()
	if r.unreadable == nil {
		it.open(selection)
	}
	return it
}

func (it *iterator) open(selection cell.Selection) {
	r := it.reader
	if selection.Filter = r.Summary().Narrow(selection.Filter); selection.Filter.Skips(r.stats.Newest, r.stats.LiveUntil) {
		it.skipped = r.stats.Blocks
		return
	}
	options := sstable.IterOptions{Lower: selection.Lower, Upper: selection.Upper}
	if filters := it.filters.set(r.worthwhile(selection.Filter)); len(filters) > 0 {
		// A nil Filterer here means that no block matches, but below that any does.
		if options.Filterer, it.err = sstable.IntersectsTable(filters, nil, r.file.UserProperties, nil); options.Filterer == nil {
			return
		}
	}
	if selection.Bulk || rand.IntN(admitOneIn) != 0 {
		options.Env.Block.BufferPool = it.buffers
	}
	ctx := context.Background()
	if selection.Bulk {
		ctx = withReadAhead(ctx)
	}
	it.inner, it.err = r.file.NewPointIter(ctx, options)
}

// worthwhile drops the test for dead blocks if the file cannot have any.
func (r *Reader) worthwhile(filter cell.Filter) cell.Filter {
	if filter.Now < min(r.stats.Expiries.First(), r.stats.Deaths.First()) {
		filter.OnlyLive = false
	}
	return filter
}

func (it *iterator) SeekGE(key cell.Key) bool {
	if it.inner == nil {
		return false
	}
	if kv := it.inner.SeekGE(key, 0); kv != nil {
		return it.land(kv.K.UserKey, kv.InPlaceValue())
	}
	return it.stop()
}

func (it *iterator) SeekLT(key cell.Key) bool {
	if it.inner == nil {
		return false
	}
	if kv := it.inner.SeekLT(key, 0); kv != nil {
		return it.land(kv.K.UserKey, kv.InPlaceValue())
	}
	return it.stop()
}

func (it *iterator) Next() bool {
	if kv := it.inner.Next(); kv != nil {
		return it.land(kv.K.UserKey, kv.InPlaceValue())
	}
	return it.stop()
}

func (it *iterator) Prev() bool {
	if kv := it.inner.Prev(); kv != nil {
		return it.land(kv.K.UserKey, kv.InPlaceValue())
	}
	return it.stop()
}

func (it *iterator) land(key, value []byte) bool {
	it.key, it.value = key, value
	return true
}

// stop ends a move. Pebble reports a corrupt block only through Error.
func (it *iterator) stop() bool {
	it.err = it.inner.Error()
	return false
}

func (it *iterator) Key() cell.Key { return it.key }
func (it *iterator) Value() []byte { return it.value }
func (it *iterator) Skipped() int  { return it.skipped }

func (it *iterator) Err() error {
	if it.err == nil {
		return it.reader.unreadable
	}
	return it.reader.locate(it.err)
}

func (it *iterator) Close() {
	if it.inner != nil {
		_ = it.inner.Close() // repeats what Err has reported
	}
	if it.reader.stats.LargestRow > blockSize {
		it.buffers.Release() // or an idle iterator could hold on to megabytes
	}
	*it = iterator{filters: it.filters, buffers: it.buffers}
	iterators.Put(it)
}
