package engine

import (
	"context"
	"fmt"
	"maps"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// SnapshotCatalog returns the catalog as it was when a snapshot was taken.
func (s *Store) SnapshotCatalog(tag string) (Catalog, error) {
	s.snapshots.mu.Lock()
	defer s.snapshots.mu.Unlock()
	dir, err := s.findSnapshot(tag)
	var stored storedCatalog
	if err == nil {
		err = s.readSaved(dir, catalogFormat, catalogName, &stored)
	}
	return stored.Catalog, err
}

// Restore is [Store.SetCatalog], except that some of the catalog's new tables
// start with the data of a snapshot: from maps their IDs to the IDs there. It
// happens whole or not at all, and the snapshot stays.
func (s *Store) Restore(ctx context.Context, tag string, from map[TableID]TableID, catalog Catalog) error {
	return s.perform(ctx, func(context.Context) error {
		s.catalogMu.Lock()
		defer s.catalogMu.Unlock()
		// Until the catalog lists them, the new tables' files are orphans that a
		// restart removes.
		staged, err := s.stage(catalog.Tables, from)
		if err == nil {
			err = s.fill(tag, staged, from)
		}
		if err == nil {
			err = s.setCatalog(catalog)
		}
		if err != nil && s.doubt() == nil {
			for _, abandoned := range s.adopt(s.catalog.Tables, nil) {
				abandoned.drop()
			}
		}
		return err
	})
}

// stage adds empty tables that the catalog does not list yet.
func (s *Store) stage(specs []TableSpec, wanted map[TableID]TableID) (staged []*Table, err error) {
	tables := maps.Clone(*s.tables.Load())
	for _, spec := range specs {
		if _, restored := wanted[spec.ID]; !restored {
			continue
		}
		config, err := newTableConfig(spec)
		if err != nil {
			return nil, err
		}
		if tables[spec.ID] != nil {
			return nil, fmt.Errorf("table %s must have a new ID to be restored", spec.Name)
		}
		tables[spec.ID] = newTable(s, config)
		staged = append(staged, tables[spec.ID])
	}
	s.tables.Store(&tables)
	return staged, nil
}

// fill gives staged tables links to a snapshot's files.
func (s *Store) fill(tag string, staged []*Table, from map[TableID]TableID) error {
	s.snapshots.mu.Lock()
	defer s.snapshots.mu.Unlock()
	dir, err := s.findSnapshot(tag)
	if err != nil {
		return err
	}
	var kept manifest
	if err := s.readSaved(dir, manifestFormat, manifestName, &kept); err != nil {
		return err
	}
	// A snapshot from another store may be ahead of this one's stamps.
	if err := s.shiftPast(kept.LastStamp+kept.PositionShift, s.stamp(kept.LastStamp)); err != nil {
		return err
	}
	for _, t := range staged {
		entry, has := kept.Tables[from[t.id]]
		if !has {
			return fmt.Errorf("snapshot %s does not have table %s", tag, t.Name())
		}
		files, err := s.linkBack(dir, entry.Files)
		if err == nil {
			err = s.commit(change{table: t, added: files})
		}
		if err != nil {
			return fmt.Errorf("restore %s from snapshot %s: %w", t.Name(), tag, err)
		}
	}
	return nil
}

// linkBack links a snapshot's files into the store, under new numbers.
func (s *Store) linkBack(dir directory, entries []fileEntry) (files []*file, err error) {
	runs := map[uint64]uint64{}
	for _, entry := range entries {
		source := dir.sstablePath(entry.Number)
		if entry.Number = s.lastFile.Add(1); runs[entry.Run] == 0 {
			runs[entry.Run] = entry.Number
		}
		entry.Run, entry.Blockers, entry.Unpurged = runs[entry.Run], nil, 0
		var linked *file
		if err = vfs.LinkOrCopy(s.dir.fs, source, s.dir.sstablePath(entry.Number)); err == nil {
			linked, err = s.openFile(entry)
		}
		if err != nil {
			_ = s.dir.fs.Remove(s.dir.sstablePath(entry.Number)) // or the next start does
			break
		}
		files = append(files, linked)
	}
	if err == nil {
		err = s.dir.sync()
	}
	if err != nil {
		discardFiles(files, true)
		return nil, err
	}
	return files, nil
}
