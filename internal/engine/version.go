package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/sstable"
)

// version is a table's unchanging sources: its files, and the memtables that
// are on their way to becoming files. Readers hold it, and it holds the files.
type version struct {
	files   []*file
	frozen  []*frozenMemtable
	sources []cell.Source // frozen, then files
	holders atomic.Int32
}

func newVersion(files []*file, frozen []*frozenMemtable) *version {
	v := &version{files: slices.Clip(files), frozen: slices.Clip(frozen)}
	v.holders.Store(1)
	for _, m := range frozen {
		v.sources = append(v.sources, &m.Snapshot)
	}
	for _, f := range files {
		f.holders.Add(1)
		v.sources = append(v.sources, f.reader)
	}
	return v
}

func (v *version) release() {
	if v.holders.Add(-1) > 0 {
		return
	}
	for _, f := range v.files {
		if f.holders.Add(-1) == 0 {
			f.close()
		}
	}
}

func (v *version) filesAfter(c change) []*file {
	return append(without(v.files, c.removed), c.added...)
}

// without returns a new slice of the files that are not excluded.
func without(files, excluded []*file) []*file {
	return slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return slices.Contains(excluded, f) })
}

// file is an open SSTable.
type file struct {
	compaction.File
	store   *Store
	reader  *sstable.Reader
	holders atomic.Int32

	// obsolete is set once the manifest no longer lists the file.
	obsolete atomic.Bool

	// serial counts the table's files, in the order in which they joined it.
	serial   uint64
	estimate hiddenEstimate
	shadow   shadow

	// steppedOver counts the hidden rows, here or nearby, that reads have met.
	steppedOver atomic.Int64
}

func (s *Store) openFile(entry fileEntry) (*file, error) {
	path := s.dir.sstablePath(entry.Number)
	reader, err := sstable.Open(s.dir.fs, path, s.cache)
	if err != nil {
		return nil, err
	}
	f := s.newFile(entry, reader)
	if entry.Size != 0 && entry.Size != f.Size {
		f.close()
		return nil, fmt.Errorf("read %s: it has %d bytes and should have %d: %w", path, f.Size, entry.Size, cell.ErrCorrupt)
	}
	return f, nil
}

func (s *Store) newFile(entry fileEntry, reader *sstable.Reader) *file {
	described := compaction.File{Number: entry.Number, Origin: entry.Origin, Size: reader.Size(), Stats: reader.Stats()}
	f := &file{File: described, store: s, reader: reader}
	f.shadow.set(cell.Never)
	return f
}

func (f *file) close() {
	err := f.reader.Close()
	if f.obsolete.Load() {
		err = f.store.dir.fs.Remove(f.store.dir.sstablePath(f.Number))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.store.logger.Warn("cannot release an SSTable", "error", err)
	}
}

// discardFiles closes files that no version holds, and may remove them.
func discardFiles(files []*file, remove bool) {
	for _, f := range files {
		f.obsolete.Store(remove)
		f.close()
	}
}

func sourcesOf(files []*file) []cell.Source {
	sources := make([]cell.Source, len(files))
	for i, f := range files {
		sources[i] = f.reader
	}
	return sources
}

func sizeOf(files []*file) (size int64) {
	for _, f := range files {
		size += f.Size
	}
	return size
}
