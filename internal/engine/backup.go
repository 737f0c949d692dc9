package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/statefile"
)

// A snapshot is a directory under snapshotsName that is a store in its own
// right: hard links to SSTables, with state files and no log. Its own file is
// written last, so a directory without one is the remains of a failure.
const (
	snapshotsName = "snapshots"
	snapshotName  = "SNAPSHOT"
)

var snapshotFormat = statefile.Format{Kind: "snapshot", Version: 1}

var (
	// ErrNoSnapshot means that no snapshot has the given tag.
	ErrNoSnapshot = errors.New("no such snapshot")

	// ErrSnapshotTag refuses a tag that is malformed or taken.
	ErrSnapshotTag = errors.New("cannot use the snapshot tag")

	validTag = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}$`)
)

// Snapshot describes a copy of some tables as they were at one moment.
type Snapshot struct {
	Tag     string       `json:"-"`
	Created cell.Instant `json:"created"`

	// Expires, if set, is when the snapshot is removed.
	Expires cell.Instant    `json:"expires,omitempty"`
	Tables  []SnapshotTable `json:"tables"`
}

// SnapshotTable is one table of a [Snapshot].
type SnapshotTable struct {
	ID    TableID `json:"id"`
	Name  string  `json:"name"`
	Bytes int64   `json:"bytes"`
}

// snapshots is the state of a store's snapshots.
type snapshots struct {
	mu sync.Mutex // held while any is made, read or removed

	// nextExpiry is a cell.Instant before which none expires.
	nextExpiry atomic.Int64
}

func (d directory) snapshot(tag string) directory {
	return directory{d.fs, d.fs.PathJoin(d.root, snapshotsName, tag)}
}

func (d directory) isSnapshot() bool {
	_, err := d.fs.Stat(d.path(snapshotName))
	absolute, _ := filepath.Abs(d.root)
	return err == nil && filepath.Base(filepath.Dir(absolute)) == snapshotsName
}

// TakeSnapshot keeps the given tables, and those that follow them, under a tag:
// with every write acknowledged so far, and each other write whole or not at
// all. It is removed after ttl, unless that is zero.
func (s *Store) TakeSnapshot(ctx context.Context, tag string, ttl time.Duration, tables ...*Table) (taken Snapshot, err error) {
	err = s.perform(ctx, func(ctx context.Context) error {
		s.catalogMu.Lock()
		defer s.catalogMu.Unlock()
		s.snapshots.mu.Lock()
		defer s.snapshots.mu.Unlock()
		dir := s.dir.snapshot(tag)
		if !validTag.MatchString(tag) {
			return fmt.Errorf("%w %q: a tag is up to 200 letters, digits and the signs _ . - and starts with no . or -", ErrSnapshotTag, tag)
		}
		if _, err := s.dir.fs.Stat(dir.path(snapshotName)); err == nil {
			return fmt.Errorf("%w: Snapshot %s already exists", ErrSnapshotTag, tag)
		}
		taken = Snapshot{Tag: tag, Created: s.Now()}
		if ttl > 0 {
			taken.Expires = taken.Created.Add(ttl)
		}
		if err := s.writeSnapshot(ctx, dir, &taken, withDerived(tables)); err != nil {
			return errors.Join(err, s.dir.fs.RemoveAll(dir.root))
		}
		s.snapshots.nextExpiry.Store(0)
		return nil
	})
	return taken, err
}

func withDerived(tables []*Table) []*Table {
	var all []*Table
	for _, t := range tables {
		all = append(all, t.withDerived()...)
	}
	slices.SortFunc(all, func(a, b *Table) int { return cmp.Compare(a.id, b.id) })
	return slices.Compact(all)
}

func (s *Store) writeSnapshot(ctx context.Context, dir directory, taken *Snapshot, tables []*Table) error {
	if err := errors.Join(s.dir.fs.RemoveAll(dir.root), dir.create()); err != nil {
		return err
	}
	kept, err := s.linkTables(ctx, dir, tables)
	if err != nil {
		return err
	}
	for _, t := range tables {
		table := SnapshotTable{ID: t.id, Name: t.Name()}
		for _, f := range kept.Tables[t.id].Files {
			table.Bytes += f.Size
		}
		taken.Tables = append(taken.Tables, table)
	}
	if err := errors.Join(
		s.clock.Save(dir.fs, dir.path(clockName)),
		catalogFormat.Write(dir.fs, dir.path(catalogName), s.catalog),
		manifestFormat.Write(dir.fs, dir.path(manifestName), kept),
	); err != nil {
		return err
	}
	return snapshotFormat.Write(dir.fs, dir.path(snapshotName), taken)
}

// linkTables flushes tables at one point of the log, and links their files
// before any later flush can add to them.
func (s *Store) linkTables(ctx context.Context, dir directory, tables []*Table) (*manifest, error) {
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	if _, err := s.flushLocked(ctx, tables); err != nil {
		return nil, err
	}
	s.manifestMu.Lock() // no file leaves the manifest, or so the disk
	defer s.manifestMu.Unlock()
	current := s.manifest.Load()
	kept := &manifest{
		FirstSegment: 1, LastFile: current.LastFile, LastStamp: s.lastStamp.Load(),
		TestClock: current.TestClock, Tables: map[TableID]tableEntry{},
	}
	for _, t := range tables {
		if t.dropped {
			return nil, ErrDropped
		}
		kept.Tables[t.id] = tableEntry{Files: current.Tables[t.id].Files}
		for _, f := range kept.Tables[t.id].Files {
			if err := vfs.LinkOrCopy(s.dir.fs, s.dir.sstablePath(f.Number), dir.sstablePath(f.Number)); err != nil {
				return nil, err
			}
		}
	}
	return kept, nil
}

// Snapshots returns the store's snapshots, oldest first.
func (s *Store) Snapshots() ([]Snapshot, error) {
	s.snapshots.mu.Lock()
	defer s.snapshots.mu.Unlock()
	return s.listSnapshots()
}

// listSnapshots also removes those that were never finished. It returns the
// ones that it can read, even with an error.
func (s *Store) listSnapshots() (found []Snapshot, failure error) {
	tags, err := s.dir.fs.List(s.dir.path(snapshotsName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, tag := range tags {
		snapshot, dir := Snapshot{Tag: tag}, s.dir.snapshot(tag)
		if info, err := s.dir.fs.Stat(dir.root); err != nil || !info.IsDir() || !validTag.MatchString(tag) {
			continue // not ours
		}
		if err = snapshotFormat.Read(dir.fs, dir.path(snapshotName), &snapshot); err == nil {
			found = append(found, snapshot)
		} else if errors.Is(err, fs.ErrNotExist) {
			err = dir.removeStore()
		}
		failure = errors.Join(failure, err)
	}
	slices.SortFunc(found, func(a, b Snapshot) int { return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.Tag, b.Tag)) })
	return found, failure
}

// removeStore removes the files of a store, and the directory if that empties it.
func (d directory) removeStore() error {
	found, err := d.list()
	paths := append([]string{d.path(manifestName), d.path(catalogName), d.path(clockName)}, found.temporary...)
	for _, number := range found.sstables {
		paths = append(paths, d.sstablePath(number))
	}
	for _, path := range paths {
		if failed := d.fs.Remove(path); !errors.Is(failed, fs.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	_ = d.fs.Remove(d.root) // whatever else is there is not ours to remove
	return err
}

// ClearSnapshot removes a snapshot.
func (s *Store) ClearSnapshot(tag string) error {
	s.snapshots.mu.Lock()
	defer s.snapshots.mu.Unlock()
	return s.clearSnapshot(tag)
}

func (s *Store) clearSnapshot(tag string) error {
	dir, err := s.findSnapshot(tag)
	if err != nil {
		return err
	}
	// Its own file goes first, so that a crash cannot leave it half there.
	if err := errors.Join(dir.fs.Remove(dir.path(snapshotName)), dir.sync()); err != nil {
		return err
	}
	return dir.removeStore()
}

func (s *Store) findSnapshot(tag string) (directory, error) {
	dir := s.dir.snapshot(tag)
	if !validTag.MatchString(tag) {
		return dir, fmt.Errorf("%w: %q", ErrNoSnapshot, tag)
	}
	_, err := dir.fs.Stat(dir.path(snapshotName))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: %s", ErrNoSnapshot, tag)
	}
	return dir, err
}

// expireSnapshots removes the snapshots whose time has come.
func (s *Store) expireSnapshots(context.Context) error {
	if s.planningTime() < cell.Instant(s.snapshots.nextExpiry.Load()) {
		return nil
	}
	s.snapshots.mu.Lock()
	defer s.snapshots.mu.Unlock()
	found, err := s.listSnapshots()
	if err != nil {
		s.logger.Warn("cannot read a snapshot", "error", err)
	}
	next := cell.Never
	for _, snapshot := range found {
		if snapshot.Expires > s.planningTime() {
			next = min(next, snapshot.Expires)
		} else if snapshot.Expires > 0 {
			if err := s.clearSnapshot(snapshot.Tag); err != nil {
				return err
			}
		}
	}
	s.snapshots.nextExpiry.Store(int64(next))
	return nil
}
