package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/clock"
	"github.com/mayfly-db/mayfly/internal/commitlog"
)

// recover takes the directory and rebuilds the store from it. It removes
// nothing until everything has been read, so a store that it refuses is intact.
func (s *Store) recover() error {
	found, err := s.claimDirectory()
	if err != nil {
		return err
	}
	stored := new(manifest)
	if err := manifestFormat.Read(s.dir.fs, s.dir.path(manifestName), stored); err != nil {
		return err
	}
	s.manifest.Store(stored)
	if s.clock, err = clock.Open(s.dir.fs, s.dir.path(clockName), s.options.WallClock, s.logger); err != nil {
		return err
	}
	if s.options.TestClock && !s.clock.IsTest() {
		return clock.ErrRealTime
	}
	s.lastStamp.Store(stored.LastStamp)
	s.lastFile.Store(slices.Max(append(found.sstables, stored.LastFile)))
	if err := s.openTables(); err != nil {
		return err
	}
	// After a process kill, what was just read may still be only in the page
	// cache; it must not vanish after files have been removed on its word.
	if err := s.dir.sync(); err != nil {
		return err
	}
	needed := slices.DeleteFunc(slices.Clone(found.segments), func(n uint64) bool { return n < stored.FirstSegment })
	if s.log, err = commitlog.Open(s.dir.fs, s.dir.segmentPath, stored.FirstSegment, needed, s.replay); err != nil {
		return err
	}
	s.lastWrite.Store(s.lastStamp.Load() / 1000)
	return s.removeOrphans(found)
}

// claimDirectory locks the directory, and creates a store if it has none.
func (s *Store) claimDirectory() (found listing, err error) {
	exists, err := s.dir.hasStore()
	switch {
	case err != nil:
		return found, err
	case !exists && s.options.MustExist:
		return found, ErrNoStore
	case !exists:
		if err := s.dir.create(); err != nil {
			return found, err
		}
	}
	if s.lock, err = s.dir.lock(); err != nil {
		return found, err
	}
	if found, err = s.dir.list(); err != nil {
		return found, err
	}
	if exists, err = s.dir.hasStore(); err != nil || exists {
		return found, err
	}
	if len(found.segments)+len(found.sstables) > 0 {
		return found, fmt.Errorf("it has data files but no %s: either it is not a Mayfly store, or that file was lost", manifestName)
	}
	found.temporary = nil // create overwrites them
	return found, s.create()
}

// create writes a new store. The manifest comes last, and makes it one.
func (s *Store) create() error {
	if err := clock.Create(s.dir.fs, s.dir.path(clockName), s.options.TestClockStart); err != nil {
		return err
	}
	if _, err := s.dir.fs.Stat(s.dir.path(catalogName)); err != nil {
		if err := catalogFormat.Write(s.dir.fs, s.dir.path(catalogName), storedCatalog{}); err != nil {
			return err
		}
	}
	return manifestFormat.Write(s.dir.fs, s.dir.path(manifestName), manifest{FirstSegment: 1})
}

func (s *Store) openTables() error {
	if err := catalogFormat.Read(s.dir.fs, s.dir.path(catalogName), &s.catalog); err != nil {
		return err
	}
	tables := *s.tables.Load()
	for _, spec := range s.catalog.Tables {
		config, err := newTableConfig(spec)
		if err != nil {
			return err
		}
		table := newTable(s, config)
		tables[spec.ID] = table
		files, err := s.openFiles(s.manifest.Load().Tables[spec.ID].Files)
		if err != nil {
			return err
		}
		table.install(files, nil)
	}
	return nil
}

func (s *Store) openFiles(entries []fileEntry) (files []*file, err error) {
	for _, entry := range entries {
		opened, err := s.openFile(entry)
		if err != nil {
			discardFiles(files, false)
			return nil, err
		}
		files = append(files, opened)
	}
	return files, nil
}

// replay applies one log record to the tables that have not flushed it. The log
// is bounded by the memtables that wrote it, so this fits the budget too.
func (s *Store) replay(segment uint64, record []byte) error {
	stamp, mutations, err := splitRecord(record)
	if err != nil {
		return err
	}
	s.lastStamp.Store(max(s.lastStamp.Load(), stamp))
	return eachMutation(mutations, func(id TableID, key cell.Key, value []byte) error {
		switch table := s.Table(id); {
		case table == nil:
			raise(&s.overdueSegment, segment) // it may have had a deadline
		case segment < s.manifest.Load().Tables[id].ReplayFrom:
			raise(&s.staleSegment, segment)
			table.lastSegment = segment
		default:
			table.lastWrite = cell.Instant(stamp / 1000)
			return table.apply(segment, key, value)
		}
		return nil
	})
}

// removeOrphans removes what an interrupted flush, compaction or drop left.
func (s *Store) removeOrphans(found listing) error {
	inUse := map[uint64]bool{}
	for _, table := range s.allTables() {
		for _, file := range table.version.files {
			inUse[file.Number] = true
		}
	}
	orphans := found.temporary
	for _, number := range found.sstables {
		if !inUse[number] {
			orphans = append(orphans, s.dir.sstablePath(number))
		}
	}
	for _, number := range found.segments {
		if number < s.manifest.Load().FirstSegment {
			orphans = append(orphans, s.dir.segmentPath(number))
		}
	}
	var errs []error
	for _, path := range orphans {
		errs = append(errs, s.dir.fs.Remove(path))
	}
	return errors.Join(errs...)
}
