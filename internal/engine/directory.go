package engine

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/internal/statefile"
)

// The files of a store.
const (
	lockName      = "LOCK"
	clockName     = "CLOCK"
	catalogName   = "CATALOG"
	manifestName  = "MANIFEST"
	segmentSuffix = ".log"
	sstableSuffix = ".sst"
)

var (
	// ErrNoStore means that a directory holds no store.
	ErrNoStore = errors.New("no Mayfly store is there")

	// ErrLocked means that the directory's store is open elsewhere.
	ErrLocked = errors.New("the store is in use by another process, or is already open in this one")
)

// directory names and finds the files of a store.
type directory struct {
	fs   vfs.FS
	root string
}

func (d directory) path(name string) string { return d.fs.PathJoin(d.root, name) }

func (d directory) segmentPath(number uint64) string {
	return d.path(fmt.Sprintf("%06d%s", number, segmentSuffix))
}

func (d directory) sstablePath(number uint64) string {
	return d.path(SSTableName(number))
}

// SSTableName returns the name of an SSTable within the store's directory.
func SSTableName(number uint64) string { return fmt.Sprintf("%06d%s", number, sstableSuffix) }

func (d directory) sync() error { return statefile.SyncDir(d.fs, d.root) }

// remove removes those of the paths that exist.
func (d directory) remove(paths ...string) (failure error) {
	for _, path := range paths {
		if err := d.fs.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			failure = errors.Join(failure, err)
		}
	}
	return failure
}

func (d directory) hasStore() (bool, error) {
	_, err := d.fs.Stat(d.path(manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// create makes the directory, and syncs each parent that gains an entry, or may
// have gained it in an attempt that failed.
func (d directory) create() error {
	var missing []string
	for path := d.root; !slices.Contains(missing, path); path = d.fs.PathDir(path) {
		if _, err := d.fs.Stat(path); err == nil {
			break
		}
		missing = append(missing, path)
	}
	if err := d.fs.MkdirAll(d.root, 0o700); err != nil {
		return err
	}
	if len(missing) == 0 {
		missing = []string{d.root}
	}
	for _, path := range missing {
		// A parent that the store may not read cannot be synced, and is not of its making.
		if err := statefile.SyncDir(d.fs, d.fs.PathDir(path)); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func (d directory) lock() (io.Closer, error) {
	lock, err := d.fs.Lock(d.path(lockName))
	if cannotOpen := new(fs.PathError); err != nil && !errors.As(err, &cannotOpen) {
		return nil, ErrLocked
	}
	return lock, err
}

// listing is the files in a directory that are a store's, by kind.
type listing struct {
	segments, sstables []uint64
	temporary          []string
}

func (d directory) list() (listing, error) {
	var found listing
	names, err := d.fs.List(d.root)
	slices.Sort(names)
	for _, name := range names {
		final, temporary := strings.CutSuffix(name, statefile.TempSuffix)
		suffix := filepath.Ext(final)
		number, notNumbered := strconv.ParseUint(strings.TrimSuffix(final, suffix), 10, 64)
		segment := notNumbered == nil && d.segmentPath(number) == d.path(final)
		switch {
		case temporary && (segment || slices.Contains([]string{clockName, catalogName, manifestName, snapshotName}, final)):
			found.temporary = append(found.temporary, d.path(name))
		case segment:
			found.segments = append(found.segments, number)
		case notNumbered == nil && d.sstablePath(number) == d.path(name):
			found.sstables = append(found.sstables, number)
		}
	}
	return found, err
}

// privateFS is the system's file system, with files that only their owner can
// read whatever the directory allows.
type privateFS struct{ vfs.FS }

func (p privateFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := p.FS.Create(name, category)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(name, 0o600); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Lock resolves the path first. The system's locks do not exclude their own
// process, so Pebble does that by name, and one file must have one name.
func (p privateFS) Lock(name string) (io.Closer, error) {
	dir, err := filepath.Abs(filepath.Dir(name))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	name = filepath.Join(dir, filepath.Base(name))
	lock, err := p.FS.Lock(name)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(name, 0o600); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}
