package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

	// Note is from [SnapshotOptions].
	Note json.RawMessage `json:"note,omitempty"`
}

// SnapshotOptions configures [Store.TakeSnapshot].
type SnapshotOptions struct {
	Tag string

	// TTL, if set, is how long the snapshot is kept.
	TTL time.Duration

	// Note is stored with the snapshot, and means nothing here.
	Note json.RawMessage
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

	// abandoned has the tags of those that could not be removed yet.
	abandoned map[string]bool
}

func (d directory) snapshot(tag string) directory {
	return directory{d.fs, d.fs.PathJoin(d.root, snapshotsName, tag)}
}

func (d directory) isSnapshot() bool {
	_, err := d.fs.Stat(d.path(snapshotName))
	absolute, _ := filepath.Abs(d.root)
	return err == nil && filepath.Base(filepath.Dir(absolute)) == snapshotsName
}

// TakeSnapshot keeps the given tables, and those that follow them: with every
// write acknowledged so far, and each other write whole or not at all.
func (s *Store) TakeSnapshot(ctx context.Context, options SnapshotOptions, tables ...*Table) (taken Snapshot, err error) {
	tag := options.Tag
	err = s.perform(ctx, func(ctx context.Context) error {
		s.catalogMu.Lock()
		defer s.catalogMu.Unlock()
		s.snapshots.mu.Lock()
		defer s.snapshots.mu.Unlock()
		dir := s.dir.snapshot(tag)
		if !validTag.MatchString(tag) {
			return fmt.Errorf("%w %q: a tag is up to 200 letters, digits and the signs _ . - and starts with no . or -", ErrSnapshotTag, tag)
		}
		if _, err := s.findSnapshot(tag); err == nil {
			return fmt.Errorf("%w: Snapshot %s already exists", ErrSnapshotTag, tag)
		} else if !errors.Is(err, ErrNoSnapshot) {
			return err
		}
		if err := s.discardSnapshot(tag); err != nil {
			return err
		}
		taken = Snapshot{Tag: tag, Created: s.Now(), Note: options.Note}
		if options.TTL > 0 {
			taken.Expires = taken.Created.Add(options.TTL)
		}
		if err := s.writeSnapshot(ctx, dir, &taken, withDerived(tables)); err != nil {
			_ = s.discardSnapshot(tag) // which is retried
			return err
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
	if err := dir.create(); err != nil {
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
		PositionShift: current.PositionShift, TestClock: current.TestClock, Tables: map[TableID]tableEntry{},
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
