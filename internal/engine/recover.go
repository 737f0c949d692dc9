package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/clock"
	"github.com/mayfly-db/mayfly/internal/commitlog"
	"github.com/mayfly-db/mayfly/internal/statefile"
	"github.com/mayfly-db/mayfly/sstable"
)

// recover takes the directory and rebuilds the store from it. It removes
// nothing until everything has been read, so a store that it refuses is intact.
func (s *Store) recover() error {
	found, err := s.claimDirectory()
	if err != nil {
		return err
	}
	stored := new(manifest)
	if err := s.readState(manifestFormat, manifestName, stored); err != nil {
		return err
	}
	s.manifest.Store(stored)
	if err := s.openClock(); err != nil {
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
	last := slices.Max(append(found.segments, 0))
	if s.log, err = commitlog.Open(s.dir.fs, s.dir.segmentPath, stored.FirstSegment, last, replayer{s}); err != nil {
		return err
	}
	s.lastWrite.Store(s.lastStamp.Load() / 1000)
	s.recoverSnapshots()
	if err := s.removeOrphans(found); err != nil || len(s.salvaged) == 0 {
		return err
	}
	return s.rewriteState(context.Background())
}

func (s *Store) readState(format statefile.Format, name string, value any) error {
	err := format.Read(s.dir.fs, s.dir.path(name), value)
	if errors.Is(err, statefile.ErrSpare) {
		return s.salvage(name, err, 0)
	}
	return err
}

func (s *Store) openClock() (err error) {
	path := s.dir.path(clockName)
	if s.clock, err = clock.Open(s.dir.fs, path, s.options.WallClock, s.logger); err == nil {
		return nil
	}
	if err := s.salvage(clockName, err, 0); err != nil {
		return err
	}
	// The last flush's stamp is the latest time that is known for certain.
	stored := s.manifest.Load()
	if err := clock.Create(s.dir.fs, path, stored.TestClock, time.UnixMicro(stored.LastStamp+1000)); err != nil {
		return err
	}
	s.clock, err = clock.Open(s.dir.fs, path, s.options.WallClock, s.logger)
	return err
}

// claimDirectory locks the directory, and creates a store if it has none.
func (s *Store) claimDirectory() (found listing, err error) {
	exists, err := s.dir.hasStore()
	switch {
	case err != nil:
		return found, err
	case exists && s.dir.isSnapshot():
		return found, errors.New("it is a snapshot, which opening would change: restore it, or copy it elsewhere and open the copy")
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
	first, start := manifest{FirstSegment: 1, TestClock: s.options.TestClock}, time.Unix(0, 0)
	if first.TestClock {
		start, first.LastStamp = s.options.TestClockStart, s.options.TestClockStart.UnixMilli()*1000-1
	}
	if err := clock.Create(s.dir.fs, s.dir.path(clockName), first.TestClock, start); err != nil {
		return err
	}
	if _, err := s.dir.fs.Stat(s.dir.path(catalogName)); err != nil {
		if err := catalogFormat.Write(s.dir.fs, s.dir.path(catalogName), storedCatalog{}); err != nil {
			return err
		}
	}
	return manifestFormat.Write(s.dir.fs, s.dir.path(manifestName), first)
}

func (s *Store) openTables() error {
	if err := s.readState(catalogFormat, catalogName, &s.catalog); err != nil {
		return err
	}
	for id := range s.manifest.Load().Tables {
		if id < FirstFixedID {
			s.catalog.LastTable = max(s.catalog.LastTable, id) // an interrupted restore took it
		}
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
		if isDamage(err) || err != nil && s.options.Salvage && !errors.Is(err, sstable.ErrVersion) {
			// Only the reads that need the file fail, and it can be scrubbed.
			s.logger.Error("an SSTable is damaged; nodetool scrub saves what it can", "error", err)
			opened, err = s.newFile(entry, sstable.Unreadable(s.dir.fs, s.dir.sstablePath(entry.Number), s.cache, err)), nil
		}
		if err != nil {
			discardFiles(files, false)
			return nil, err
		}
		files = append(files, opened)
	}
	return files, nil
}

// replayer rebuilds a store's memtables from its log.
type replayer struct{ *Store }

func (s replayer) Damaged(damage commitlog.Damage) error {
	return s.salvage(s.dir.fs.PathBase(s.dir.segmentPath(damage.Segment)), damage.Err, damage.BytesLost)
}

// Replay applies one log record to the tables that have not flushed it. The log
// is bounded by the memtables that wrote it, so this fits the budget too.
func (s replayer) Replay(segment uint64, record []byte) error {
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
	return s.dir.remove(orphans...)
}
