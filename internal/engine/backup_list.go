package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/statefile"
)

// Snapshots returns the store's snapshots, oldest first.
func (s *Store) Snapshots() ([]Snapshot, error) {
	s.snapshots.mu.Lock()
	defer s.snapshots.mu.Unlock()
	return s.listSnapshots()
}

// listSnapshots returns the ones that it can read, even with an error.
func (s *Store) listSnapshots() (found []Snapshot, failure error) {
	tags, failure := s.snapshotTags()
	for _, tag := range tags {
		snapshot := Snapshot{Tag: tag}
		dir, err := s.findSnapshot(tag)
		if err == nil {
			err = s.readSaved(dir, snapshotFormat, snapshotName, &snapshot)
		}
		if err == nil {
			found = append(found, snapshot)
		} else if !errors.Is(err, ErrNoSnapshot) { // it may be being copied in
			failure = errors.Join(failure, err)
		}
	}
	slices.SortFunc(found, func(a, b Snapshot) int { return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.Tag, b.Tag)) })
	return found, failure
}

// snapshotTags returns the names of the directories that may be snapshots.
func (s *Store) snapshotTags() ([]string, error) {
	names, err := s.dir.fs.List(s.dir.path(snapshotsName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(tag string) bool {
		info, err := s.dir.fs.Stat(s.dir.snapshot(tag).root)
		return err != nil || !info.IsDir() || !validTag.MatchString(tag)
	}), err
}

// readSaved reads a state file of a snapshot. Nothing repairs those, so one
// whole copy must do.
func (s *Store) readSaved(dir directory, format statefile.Format, name string, value any) error {
	err := format.Read(dir.fs, dir.path(name), value)
	if errors.Is(err, statefile.ErrSpare) {
		s.logger.Warn("a file of a snapshot is damaged", "error", err)
		return nil
	}
	return err
}

func (s *Store) findSnapshot(tag string) (directory, error) {
	dir := s.dir.snapshot(tag)
	if !validTag.MatchString(tag) {
		return dir, fmt.Errorf("%w: %q", ErrNoSnapshot, tag)
	}
	_, err := dir.fs.Stat(dir.path(snapshotName))
	if errors.Is(err, fs.ErrNotExist) || s.snapshots.abandoned[tag] {
		err = fmt.Errorf("%w: %s", ErrNoSnapshot, tag)
	}
	return dir, err
}

// ClearSnapshot removes a snapshot.
func (s *Store) ClearSnapshot(tag string) error {
	s.snapshots.mu.Lock()
	defer s.snapshots.mu.Unlock()
	if _, err := s.findSnapshot(tag); err != nil {
		return err
	}
	return s.discardSnapshot(tag)
}

// discardSnapshot removes what there is of a snapshot. If that fails, the
// snapshot is gone all the same, and expireSnapshots tries again.
func (s *Store) discardSnapshot(tag string) error {
	if err := s.dir.snapshot(tag).removeSnapshot(); err != nil {
		s.snapshots.abandoned[tag] = true
		s.snapshots.nextExpiry.Store(0)
		return err
	}
	delete(s.snapshots.abandoned, tag)
	return nil
}

// removeSnapshot removes the files of a snapshot, and the directory if that
// empties it: whatever else is there is not ours to remove.
func (d directory) removeSnapshot() error {
	found, err := d.list()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// Its own file goes first, so that a crash cannot leave it half there.
	if err := cmp.Or(err, d.remove(d.path(snapshotName)), d.sync()); err != nil {
		return err
	}
	paths := append([]string{d.path(manifestName), d.path(catalogName), d.path(clockName)}, found.temporary...)
	for _, number := range found.sstables {
		paths = append(paths, d.sstablePath(number))
	}
	if err := d.remove(paths...); err != nil {
		return err
	}
	if left, err := d.fs.List(d.root); err != nil || len(left) > 0 {
		return err
	}
	return d.remove(d.root)
}

// recoverSnapshots removes the snapshots that were never finished. The others
// are synced, as a killed process may have finished one only in the page cache.
func (s *Store) recoverSnapshots() {
	s.snapshots.abandoned = map[string]bool{}
	tags, failure := s.snapshotTags()
	for _, tag := range tags {
		dir, err := s.findSnapshot(tag)
		if err == nil {
			err = dir.sync()
		} else if errors.Is(err, ErrNoSnapshot) {
			err = s.discardSnapshot(tag)
		}
		failure = errors.Join(failure, err)
	}
	if failure != nil {
		s.logger.Warn("cannot tidy the snapshots", "error", failure)
	}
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
			s.snapshots.abandoned[snapshot.Tag] = true
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(s.snapshots.abandoned)) {
		if err := s.discardSnapshot(tag); err != nil {
			return err
		}
	}
	s.snapshots.nextExpiry.Store(int64(next))
	return nil
}
