package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/internal/statefile"
)

var manifestFormat = statefile.Format{Kind: "manifest", Version: 1}

// manifest says which files hold the store's data. It has no key or value of
// any table, so what is purged from the SSTables is not left behind here. A
// published manifest never changes.
type manifest struct {
	// FirstSegment is the oldest segment of the log that any table needs.
	FirstSegment uint64 `json:"first_segment"`
	LastFile     uint64 `json:"last_file"`
	LastStamp    int64  `json:"last_stamp"`

	// PositionShift is how far a [Write.Position] is ahead of its timestamp.
	PositionShift int64 `json:"position_shift,omitempty"`

	// TestClock repeats what the clock's file says, in case that is lost.
	TestClock bool `json:"test_clock,omitempty"`

	Tables   map[TableID]tableEntry `json:"tables,omitempty"`
	Settings Settings               `json:"settings,omitzero"`
	History  []Compaction           `json:"history,omitempty"`
}

type tableEntry struct {
	// ReplayFrom is the first segment that is not in Files. Another table may
	// keep earlier ones alive; replaying them would bring back what this table
	// has since deleted and purged.
	ReplayFrom uint64      `json:"replay_from"`
	Files      []fileEntry `json:"files,omitempty"`
	Totals
}

// Totals counts the work done on a table since it was created.
type Totals struct {
	Purged int64 `json:"purged,omitempty"` // tombstones

	// The bytes of the SSTables that flushes and compactions have written.
	FlushedBytes   int64 `json:"flushed_bytes,omitempty"`
	CompactedBytes int64 `json:"compacted_bytes,omitempty"`
}

type fileEntry struct {
	Number uint64 `json:"number"`
	Size   int64  `json:"size"`
	compaction.Origin
}

// change is one step in a store's life, which the manifest takes whole.
type change struct {
	table          *Table
	added, removed []*file

	// flushed is set if added now holds, or a truncation has discarded, all the
	// table's frozen memtables: that is, its part of the segments before flushed.
	flushed uint64

	// What is known of the added files' shadows: a flush has compared them, or
	// they are merged from the removed ones and so hide no more than those did.
	compared *comparison
	merged   bool

	// compaction is set if the change is one.
	compaction *Compaction

	// adjust, in a change with no table, changes what belongs to none.
	adjust func(*manifest)
}

// commit makes changes durable and then visible. It owns the added files.
func (s *Store) commit(changes ...change) error {
	s.manifestMu.Lock()
	defer s.manifestMu.Unlock()

	next := *s.manifest.Load()
	next.LastFile, next.LastStamp = s.lastFile.Load(), s.lastStamp.Load()
	if next.Tables = maps.Clone(next.Tables); next.Tables == nil {
		next.Tables = map[TableID]tableEntry{}
	}
	for _, c := range changes {
		next.apply(c)
	}
	maps.DeleteFunc(next.Tables, func(id TableID, _ tableEntry) bool { return s.Table(id) == nil })
	next.FirstSegment = s.firstNeededSegment(changes)

	if err := s.writeState(manifestFormat, manifestName, &next); err != nil {
		for _, c := range changes {
			discardFiles(c.added, !errors.Is(err, statefile.ErrInDoubt))
		}
		return err
	}
	s.manifest.Store(&next)
	for _, c := range changes {
		if c.table != nil {
			c.table.observe(c)
			c.table.commit(c)
		}
	}
	if err := s.log.Trim(next.FirstSegment); err != nil {
		s.logger.Warn("cannot remove a commit log segment", "error", err)
	}
	return nil
}

func (m *manifest) apply(c change) {
	if c.table == nil {
		c.adjust(m)
		return
	}
	entry := m.Tables[c.table.id]
	entry.ReplayFrom, entry.Files = max(entry.ReplayFrom, c.flushed), nil
	for _, f := range c.table.version.filesAfter(c) {
		entry.Files = append(entry.Files, fileEntry{f.Number, f.Size, f.Origin})
	}
	if done := c.compaction; done == nil {
		entry.FlushedBytes += sizeOf(c.added)
	} else {
		entry.Purged += done.Purged
		entry.CompactedBytes += done.BytesOut
		if done.Sequence = 1; len(m.History) > 0 {
			done.Sequence += m.History[len(m.History)-1].Sequence
		}
		m.History = append(slices.Clip(m.History[max(len(m.History)+1-historyLength, 0):]), *done)
	}
	m.Tables[c.table.id] = entry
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
