package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/sstable"
)

// damagedName is the directory in which scrubbing keeps the originals.
const damagedName = "damaged"

// Repair says what was done about one damaged file.
type Repair struct {
	File   string
	Damage error

	// Original is where the file was kept, unless it was missing.
	Original string

	// For an SSTable: the rows that it had, or -1 if that is unknown; those
	// saved; and where the others lay. Anything that they hid can reappear.
	Rows, RowsSaved int64
	Gaps            []sstable.Gap

	// LogBytesLost is, for a log segment, how much of it could not be replayed,
	// or -1 if that is unknown.
	LogBytesLost int64
}

// LostTime reports whether the store's time may have gone back.
func (r *Repair) LostTime() bool { return r.File == clockName }

// Verify reads all the table's files from the disk, and returns how many there
// are and what is wrong with any.
func (t *Table) Verify(ctx context.Context) (files int, damage []error, err error) {
	err = t.store.perform(ctx, func(ctx context.Context) error {
		var current snapshot
		if err := current.take(t); err != nil {
			return err
		}
		defer current.release()
		for _, f := range current.version.files {
			if found := f.verify(ctx); ctx.Err() != nil {
				return ctx.Err()
			} else if files++; found != nil {
				damage = append(damage, found)
			}
		}
		return nil
	})
	return files, damage, err
}

func (f *file) verify(ctx context.Context) error {
	if err := sstable.Verify(ctx, f.store.dir.fs, f.store.dir.sstablePath(f.Number), f.store.cache); err != nil {
		return err
	}
	return f.reader.Damage()
}

// VerifyState returns what is wrong with the files that belong to no one table.
func (s *Store) VerifyState(ctx context.Context) (damage []error, err error) {
	err = s.perform(ctx, func(context.Context) error {
		s.catalogMu.Lock()
		defer s.catalogMu.Unlock()
		s.flushMu.Lock()
		defer s.flushMu.Unlock()
		if _, err := s.freeze(nil); err != nil { // only an ended segment can be checked
			return err
		}
		s.manifestMu.Lock()
		defer s.manifestMu.Unlock()
		damage = slices.DeleteFunc(append(s.log.Verify(),
			manifestFormat.Read(s.dir.fs, s.dir.path(manifestName), new(manifest)),
			catalogFormat.Read(s.dir.fs, s.dir.path(catalogName), new(storedCatalog)),
			s.clock.Verify(),
		), func(err error) bool { return err == nil })
		return nil
	})
	return damage, err
}

// ScrubState rewrites, from memory, the files that belong to no one table. It
// returns those repairs, and the ones that Options.Salvage made at the start.
func (s *Store) ScrubState(ctx context.Context) (repairs []Repair, err error) {
	damage, err := s.VerifyState(ctx)
	if err != nil || len(damage) == 0 {
		return s.salvaged, err
	}
	repairs = slices.Clone(s.salvaged)
	for _, found := range damage {
		repairs = append(repairs, Repair{Damage: found})
	}
	return repairs, s.perform(ctx, s.rewriteState)
}

// rewriteState replaces the state files, and ends the need for the log.
func (s *Store) rewriteState(ctx context.Context) error {
	s.catalogMu.Lock()
	defer s.catalogMu.Unlock()
	if _, err := s.flush(ctx, s.allTables()); err != nil {
		return err
	}
	return errors.Join(s.commit(), s.writeState(catalogFormat, catalogName, s.catalog), s.clock.Rewrite())
}

// Scrub replaces each damaged file of the table with what can be read of it,
// and keeps the original.
func (t *Table) Scrub(ctx context.Context) (repairs []Repair, err error) {
	err = t.store.perform(ctx, func(ctx context.Context) error {
		defer t.store.background.wake()
		t.seize()
		defer t.compactMu.Unlock()
		for _, f := range t.currentFiles() {
			damage := f.verify(ctx)
			if damage == nil {
				continue
			}
			// A failure to read is no reason to give anything up.
			if f.reader.Damage() == nil && !isDamage(damage) {
				return damage
			}
			repair, err := t.scrub(ctx, f, damage)
			if err != nil {
				return err
			}
			repairs = append(repairs, repair)
		}
		return nil
	})
	return repairs, err
}

func isDamage(err error) bool {
	return errors.Is(err, cell.ErrCorrupt) || errors.Is(err, fs.ErrNotExist)
}

func (t *Table) scrub(ctx context.Context, f *file, damage error) (repair Repair, err error) {
	s := t.store
	repair = Repair{File: SSTableName(f.Number), Damage: damage, Rows: f.Rows}
	if f.Rows+f.Spans == 0 {
		repair.Rows = -1
	}
	if repair.Original, err = s.keepOriginal(repair.File); err != nil {
		return repair, err
	}
	now := s.Now()
	salvage, policy := &sstable.Salvage{Reader: f.reader}, t.Policy()
	job := compaction.Job{Inputs: []cell.Source{salvage}, Policy: policy, Now: policy.Horizon(now)}
	added, report, err := t.merge(ctx, job, layout{level: f.Level, run: f.Run})
	if err != nil {
		return repair, err
	}
	for _, saved := range added {
		repair.RowsSaved += saved.Rows
	}
	repair.Gaps = salvage.Gaps
	report.FilesIn, report.BytesIn = 1, f.Size
	record := newCompaction(t, "scrub", now, &report)
	if err = s.commit(change{table: t, added: added, removed: []*file{f}, compaction: &record}); err == nil {
		t.mu.Lock()
		t.graves = nil // what the lost rows hid is there again
		t.mu.Unlock()
	}
	return repair, err
}

// keepOriginal links a file into the directory of damaged ones, and returns its
// path there, or "" if the file is missing.
func (s *Store) keepOriginal(name string) (string, error) {
	if _, err := s.dir.fs.Stat(s.dir.path(name)); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	dir := directory{s.dir.fs, s.dir.path(damagedName)}
	if err := dir.create(); err != nil {
		return "", err
	}
	path := dir.path(name)
	for copies := 1; ; copies++ {
		if _, err := dir.fs.Stat(path); err != nil {
			break
		}
		path = dir.path(fmt.Sprint(name, ".", copies))
	}
	// A copy, unlike a link, does not change when the clock is rewritten in place.
	keep := vfs.LinkOrCopy
	if name == clockName {
		keep = vfs.Copy
	}
	if err := keep(dir.fs, s.dir.path(name), path); err != nil {
		return "", err
	}
	return path, dir.sync()
}

// salvage notes damage to one of the store's own files while it opens. Unless
// Options.Salvage allows going on, it returns the error to stop with.
func (s *Store) salvage(name string, damage error, logBytesLost int64) error {
	if !isDamage(damage) {
		return damage
	}
	if !s.options.Salvage {
		return fmt.Errorf("%w; nodetool scrub saves what it can", damage)
	}
	original, err := s.keepOriginal(name)
	s.salvaged = append(s.salvaged, Repair{File: name, Damage: damage, Original: original, LogBytesLost: logBytesLost})
	return err
}

// damageIn returns the damage met in any of the files, or nil.
func damageIn(files []*file) error {
	for _, f := range files {
		if err := f.reader.Damage(); err != nil {
			return err
		}
	}
	return nil
}
