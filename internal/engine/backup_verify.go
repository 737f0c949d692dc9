package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/mayfly-db/mayfly/internal/clock"
	"github.com/mayfly-db/mayfly/sstable"
)

// SnapshotVerdict is what reading a snapshot's files found.
type SnapshotVerdict struct {
	Tag    string
	Files  int // SSTables
	Damage []error
}

// VerifySnapshots reads the files of every snapshot from the disk.
func (s *Store) VerifySnapshots(ctx context.Context) (verdicts []SnapshotVerdict, err error) {
	err = s.perform(ctx, func(ctx context.Context) error {
		tags, err := s.snapshotTags()
		for _, tag := range tags {
			// The reading takes long and holds no lock, so the snapshot may go meanwhile.
			if s.hasSnapshot(tag) {
				if verdict := s.verifySnapshot(ctx, tag); s.hasSnapshot(tag) {
					verdicts = append(verdicts, verdict)
				}
			}
		}
		return errors.Join(err, ctx.Err())
	})
	return verdicts, err
}

func (s *Store) hasSnapshot(tag string) bool {
	s.snapshots.mu.Lock()
	defer s.snapshots.mu.Unlock()
	_, err := s.findSnapshot(tag)
	return !errors.Is(err, ErrNoSnapshot)
}

func (s *Store) verifySnapshot(ctx context.Context, tag string) SnapshotVerdict {
	dir, kept := s.dir.snapshot(tag), new(manifest)
	verdict := SnapshotVerdict{Tag: tag, Damage: []error{
		snapshotFormat.Read(dir.fs, dir.path(snapshotName), new(Snapshot)),
		manifestFormat.Read(dir.fs, dir.path(manifestName), kept),
		catalogFormat.Read(dir.fs, dir.path(catalogName), new(storedCatalog)),
		clock.Verify(dir.fs, dir.path(clockName)),
	}}
	for _, table := range kept.Tables {
		for _, f := range table.Files {
			verdict.Files++
			verdict.Damage = append(verdict.Damage, sstable.Verify(ctx, dir.fs, dir.sstablePath(f.Number), s.cache))
		}
	}
	verdict.Damage = slices.DeleteFunc(verdict.Damage, func(err error) bool { return err == nil })
	return verdict
}
