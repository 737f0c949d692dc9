package engine

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/reader"
	"github.com/mayfly-db/mayfly/memtable"
)

// ErrDropped is returned by every use of a table that has been dropped.
var ErrDropped = errors.New("the table has been dropped")

// Table is one table of a [Store].
type Table struct {
	store   *Store
	id      TableID
	config  atomic.Pointer[tableConfig]
	metrics tableMetrics

	follower  atomic.Pointer[Follower] // all the followers as one
	followers map[string]*Follower
	followMu  sync.Mutex // held to change followers, and to truncate

	mu       sync.Mutex
	memtable *memtable.Memtable
	version  *version // replaced under both mu and Store.manifestMu
	serial   uint64   // of the newest file
	dropped  bool     // set under both mu and Store.commitMu
	graves   []reader.Grave

	// steppedOver counts the hidden rows that reads may have met in the memtable.
	steppedOver int64

	// The memtable's first write is in segment; the table's last in lastSegment.
	segment, lastSegment uint64
	lastWrite            cell.Instant

	// compactMu is held by whatever removes files.
	compactMu sync.Mutex
	waiting   atomic.Int32 // for compactMu, in seize
	crowded   atomic.Bool  // see crowdedRuns
	activity  atomic.Pointer[activity]
	graveyard atomic.Pointer[reader.Range] // what reads want merged
	sweeper   sweeper

	mender   mender
	renewals renewals

	// survey is the latest long read for an operator, while it lasts.
	survey atomic.Pointer[activity]

	// planMu is held while the strategy is asked.
	planMu sync.Mutex

	// purgeHorizon is the newest timestamp that a running compaction may purge,
	// if purging. Both are guarded by Store.commitMu.
	purging      bool
	purgeHorizon int64
}

// frozenMemtable takes no more writes, and waits to be flushed.
type frozenMemtable struct {
	memtable.Snapshot
	segment     uint64
	size, cells int64
	deaths      cell.Timeline
	written     int64
}

func newTable(s *Store, config *tableConfig) *Table {
	t := &Table{store: s, id: config.ID, memtable: memtable.New(), version: newVersion(nil, nil)}
	t.config.Store(config)
	return t
}

// Name returns the name in the table's spec.
func (t *Table) Name() string { return t.config.Load().Name }

// ID returns the ID in the table's spec.
func (t *Table) ID() TableID { return t.id }

// Policy returns the policy in force, which the caller must not change.
func (t *Table) Policy() *cell.Policy { return &t.config.Load().policy }

// apply adds a logged mutation to the memtable. The caller holds t.mu, unless
// the store is still opening.
func (t *Table) apply(segment uint64, key cell.Key, value []byte) error {
	if t.memtable.Empty() {
		t.segment = segment
	}
	if t.lastSegment = segment; len(t.graves) > 0 {
		t.forgetGrave(key)
	}
	before := t.memtable.Size()
	err := t.memtable.Apply(key, value, t.Policy())
	if grown := t.memtable.Size() - before; grown > 0 {
		t.store.memory.active.Add(grown)
	}
	return err
}

// firstSegment returns the oldest log segment that the memtable depends on, or
// with frozen, that any memtable does.
func (t *Table) firstSegment(frozen bool) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case frozen && len(t.version.frozen) > 0:
		return t.version.frozen[0].segment
	case !t.memtable.Empty():
		return t.segment
	default:
		return math.MaxUint64
	}
}

// freeze replaces the memtable with an empty one. The caller holds
// Store.commitMu and Store.manifestMu.
func (t *Table) freeze() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.memtable.Empty() {
		return
	}
	frozen := &frozenMemtable{segment: t.segment, size: t.memtable.Size(), cells: t.memtable.Cells()}
	frozen.deaths, frozen.written = t.memtable.Deaths()
	t.memtable.Snapshot(&frozen.Snapshot)
	t.memtable, t.steppedOver = memtable.New(), 0
	t.install(t.version.files, append(t.version.frozen, frozen)).release()
	t.store.memory.frozen.Add(frozen.size)
	t.store.memory.active.Add(-frozen.size)
	t.metrics.memtableSwitches.Add(1)
}

// install makes a new version current, and returns the old one to be released.
func (t *Table) install(files []*file, frozen []*frozenMemtable) *version {
	for _, f := range files {
		if f.reader.Outdate(t.Policy()); f.serial == 0 {
			t.serial++
			f.serial = t.serial
		}
	}
	old := t.version
	t.version = newVersion(files, frozen)
	t.crowded.Store(areCrowded(files))
	return old
}

// commit shows readers a change that the manifest has taken.
func (t *Table) commit(c change) {
	for _, f := range c.removed {
		f.obsolete.Store(true)
	}
	t.carryShadows(c)
	t.mu.Lock()
	frozen := t.version.frozen
	if c.flushed > 0 {
		for _, m := range frozen {
			t.store.memory.frozen.Add(-m.size)
		}
		frozen = nil
		raise(&t.store.staleSegment, min(t.lastSegment, c.flushed-1))
	}
	old := t.install(t.version.filesAfter(c), frozen)
	t.mu.Unlock()
	old.release()
}

// currentFiles returns the table's files. They stay open only while the caller
// holds compactMu; their metadata stays valid regardless.
func (t *Table) currentFiles() []*file {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.version.files
}
