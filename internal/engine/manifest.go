package engine

import (
	"errors"
	"fmt"
	"maps"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/internal/statefile"
)

var manifestFormat = statefile.Format{Kind: "manifest", Version: 1}

// manifest says which files hold the store's data. It has no key or value of
// any table, so what is purged from the SSTables is not left behind here.
type manifest struct {
	// FirstSegment is the oldest segment of the log that any table needs.
	FirstSegment uint64 `json:"first_segment"`
	LastFile     uint64 `json:"last_file"`
	LastStamp    int64  `json:"last_stamp"`

	Tables map[TableID]tableEntry `json:"tables,omitempty"`
}

type tableEntry struct {
	// ReplayFrom is the first segment that is not in Files. Another table may
	// keep earlier ones alive; replaying them would bring back what this table
	// has since deleted and purged.
	ReplayFrom uint64      `json:"replay_from"`
	Purged     int64       `json:"purged,omitempty"`
	Files      []fileEntry `json:"files,omitempty"`
}

type fileEntry struct {
	Number uint64 `json:"number"`
	Size   int64  `json:"size"`
	compaction.Placement
}

// change is one step in a table's life, which the manifest takes whole.
type change struct {
	table          *Table
	added, removed []*file
	purged         int64

	// flushed is set if added now holds, or a truncation has discarded, all the
	// table's frozen memtables: that is, its part of the segments before flushed.
	flushed uint64
}

// commit makes changes durable and then visible. It owns the added files.
func (s *Store) commit(changes ...change) error {
	s.manifestMu.Lock()
	defer s.manifestMu.Unlock()

	next := s.manifest
	next.LastFile, next.LastStamp = s.lastFile.Load(), s.lastStamp.Load()
	next.Tables = map[TableID]tableEntry{}
	maps.Copy(next.Tables, s.manifest.Tables)
	files := make([][]*file, len(changes))
	for i, c := range changes {
		files[i] = c.table.version.filesAfter(c)
		next.Tables[c.table.id] = next.Tables[c.table.id].after(c, files[i])
	}
	maps.DeleteFunc(next.Tables, func(id TableID, _ tableEntry) bool { return s.Table(id) == nil })
	next.FirstSegment = s.firstNeededSegment(changes)

	err := s.writeState(manifestFormat, manifestName, next)
	for i, c := range changes {
		if err == nil {
			c.table.commit(c, files[i])
		} else {
			discardFiles(c.added, !errors.Is(err, statefile.ErrInDoubt))
		}
	}
	if err != nil {
		return err
	}
	s.manifest = next
	if err := s.log.Trim(next.FirstSegment); err != nil {
		s.logger.Warn("cannot remove a commit log segment", "error", err)
	}
	return nil
}

func (e tableEntry) after(c change, files []*file) tableEntry {
	next := tableEntry{ReplayFrom: max(e.ReplayFrom, c.flushed), Purged: e.Purged + c.purged}
	for _, f := range files {
		next.Files = append(next.Files, fileEntry{f.Number, f.Size, f.Placement})
	}
	return next
}

// firstNeededSegment returns the oldest segment that a memtable will depend on
// once changes are committed.
func (s *Store) firstNeededSegment(changes []change) uint64 {
	flushed := map[*Table]bool{}
	for _, c := range changes {
		flushed[c.table] = c.flushed > 0
	}
	// This is read first: a write that is in the log but not yet in a memtable
	// holds commitMu, so its segment cannot have been sealed.
	first := s.log.Current()
	for _, table := range *s.tables.Load() {
		first = min(first, table.firstSegment(!flushed[table]))
	}
	return first
}

// writeState replaces one of the store's state files.
func (s *Store) writeState(format statefile.Format, name string, value any) error {
	if err := s.doubt(); err != nil {
		return err
	}
	err := format.Write(s.dir.fs, s.dir.path(name), value)
	if errors.Is(err, statefile.ErrInDoubt) {
		s.inDoubt.Store(new(fmt.Errorf("writes are refused until the store is reopened: %s", err.Error())))
	}
	return err
}

func (s *Store) doubt() error {
	if err := s.inDoubt.Load(); err != nil {
		return *err
	}
	return nil
}
