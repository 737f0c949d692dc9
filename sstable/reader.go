package sstable

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cell"
)

// Cache is the memory that Readers share.
type Cache struct {
	blocks     *pebble.Cache
	filterRoom atomic.Int64
}

// NewCache returns a cache of blocks and partition filters, each of a given size.
func NewCache(blockBytes, filterBytes int64) *Cache {
	c := &Cache{blocks: pebble.NewCache(blockBytes)}
	c.filterRoom.Store(filterBytes)
	return c
}

// Size returns the bytes of blocks in the cache.
func (c *Cache) Size() int64 { return c.blocks.Size() }

// Close frees the cache once its Readers are closed.
func (c *Cache) Close() { c.blocks.Unref() }

// Reader reads one file. It is a [cell.Source].
type Reader struct {
	path        string
	size        int64
	file        *sstable.Reader
	options     sstable.ReaderOptions
	stats       Stats
	outdated    atomic.Pointer[Stats] // replaces stats once the rules change
	cache       *Cache
	filterPages []atomic.Pointer[filterPage]

	damage     atomic.Pointer[error]
	unreadable error // see Unreadable
}

// Open opens the file at path.
func Open(fs vfs.FS, path string, cache *Cache) (*Reader, error) {
	r := newReader(path, cache)
	if err := r.open(fs); err != nil {
		return nil, errors.Join(r.locate(err), r.Close())
	}
	return r, nil
}

func newReader(path string, cache *Cache) *Reader {
	r := &Reader{path: path, cache: cache}
	// A handle of its own keeps the file's blocks apart from any other's.
	r.options.CacheOpts.CacheHandle = cache.blocks.NewHandle()
	return r
}

func (r *Reader) open(fs vfs.FS) error {
	file, err := fs.Open(r.path)
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	r.size = readable.Size()
	if err := checkFooter(file, r.size); err != nil {
		return errors.Join(err, readable.Close())
	}
	if r.file, err = sstable.NewReader(context.Background(), newAheadReadable(readable), r.options); err != nil {
		return errors.Join(err, readable.Close())
	}
	if err := r.lookUp(statsKey, r.decodeStats); err != nil {
		return err
	}
	r.stats.Blocks = int(r.stats.Bytes/blockSize) + 1
	r.filterPages = make([]atomic.Pointer[filterPage], r.stats.Filter.pages())
	return nil
}

func (r *Reader) decodeStats(stored []byte) error {
	if len(stored) == 0 {
		return cell.ErrCorrupt
	}
	if stored[0] != formatVersion {
		return fmt.Errorf("%w %d; this Mayfly reads version %d", ErrVersion, stored[0], formatVersion)
	}
	return json.Unmarshal(stored[1:], &r.stats)
}

// lookUp shows visit one of the entries that the file keeps about itself.
func (r *Reader) lookUp(key cell.Key, visit func(value []byte) error) error {
	it := r.iterate(cell.Selection{})
	defer it.Close()
	if it.SeekGE(key) && it.Key().Equal(key) {
		return visit(it.Value())
	}
	if it.err != nil {
		return it.err
	}
	return fmt.Errorf("entry %x is missing: %w", []byte(key), cell.ErrCorrupt)
}

// locate names the file in err, and remembers it if it is damage.
func (r *Reader) locate(err error) error {
	if pebble.IsCorruptionError(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("%w: %w", cell.ErrCorrupt, err)
	}
	if err = fmt.Errorf("read %s: %w", r.path, err); errors.Is(err, cell.ErrCorrupt) {
		r.damage.CompareAndSwap(nil, &err)
	}
	return err
}

// Close closes the file, after its iterators.
func (r *Reader) Close() (err error) {
	if r.file != nil {
		err = r.file.Close()
	}
	r.cache.filterRoom.Add(r.FilterMemory())
	blocks := r.options.CacheOpts
	blocks.CacheHandle.EvictFile(blocks.FileNum)
	blocks.CacheHandle.Close()
	return err
}

// Size returns the file's size on disk.
func (r *Reader) Size() int64 { return r.size }

// Stats returns the file's statistics, which the caller must not change.
func (r *Reader) Stats() *Stats {
	if outdated := r.outdated.Load(); outdated != nil {
		return outdated
	}
	return &r.stats
}

// Outdate tells r of the table's present rules. If they have changed since the
// file was written, its Stats no longer promise any later death.
func (r *Reader) Outdate(policy *cell.Policy) {
	if stats := *r.Stats(); stats.Outdate(policy) {
		stats.Expiries, stats.Deaths = stats.Expiries.Until(stats.TrustedThrough), stats.Deaths.Until(stats.TrustedThrough)
		r.outdated.Store(new(stats))
	}
}

// Summary implements [cell.Source].
func (r *Reader) Summary() *cell.Summary { return &r.Stats().Summary }

// Iterate implements [cell.Source].
func (r *Reader) Iterate(selection cell.Selection) cell.Iterator { return r.iterate(selection) }
