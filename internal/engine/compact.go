package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// CompactOptions configures [Table.Compact].
type CompactOptions struct {
	// IgnoreGrace purges tombstones without waiting for their grace.
	IgnoreGrace bool
}

// job is a compaction of some of a table's files.
type job struct {
	inputs      []*file
	level       int
	reason      string
	ignoreGrace bool
}

// Compact flushes the table and merges all its files.
func (t *Table) Compact(ctx context.Context, options CompactOptions) (report compaction.Report, err error) {
	err = t.store.perform(ctx, func(ctx context.Context) error {
		t.seize()
		defer t.compactMu.Unlock()
		flushed, err := t.store.flush(ctx, []*Table{t})
		if err != nil {
			return err
		}
		report, err = t.compact(ctx, job{inputs: t.currentFiles(), reason: "major compaction", ignoreGrace: options.IgnoreGrace})
		report.Expired += flushed.Expired
		report.Shadowed += flushed.Shadowed
		return err
	})
	return report, err
}

// compact runs j. The caller holds compactMu.
func (t *Table) compact(ctx context.Context, j job) (compaction.Report, error) {
	if len(j.inputs) == 0 {
		return compaction.Report{}, nil
	}
	merge := compaction.Job{
		Inputs: sourcesOf(j.inputs), Policy: &t.config.Load().Policy,
		Now: t.store.Now(), Purge: true, IgnoreGrace: j.ignoreGrace,
	}
	outside, err := t.beginPurge(j.inputs, merge.Now)
	if err != nil {
		return compaction.Report{}, err
	}
	defer t.endPurge()
	merge.Outside = outside

	added, report, err := t.merge(ctx, merge, j.level)
	if err != nil {
		return report, err
	}
	report.FilesIn, report.BytesIn = len(j.inputs), sizeOf(j.inputs)
	return report, t.store.commit(change{table: t, added: added, removed: j.inputs, purged: report.Purged.Tombstones()})
}

// beginPurge returns the sources, besides inputs, that a purge must look into.
// Until endPurge, a write that they miss is checked against the inputs instead.
func (t *Table) beginPurge(inputs []*file, now cell.Instant) ([]cell.Source, error) {
	all := cell.Summary{Lifetime: cell.NoLifetime, First: cell.FirstKey, Last: cell.EndKey}
	for _, f := range inputs {
		all.Extend(f.Lifetime)
	}
	t.store.commitMu.Lock()
	defer t.store.commitMu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.dropped {
		return nil, ErrDropped
	}
	t.purging, t.purgeHorizon = true, all.Newest

	// Holding compactMu keeps the files open. A memtable is held only if it
	// matters, since that keeps it in memory after its flush.
	outside := sourcesOf(without(t.version.files, inputs))
	recent := new(frozenMemtable)
	t.memtable.Snapshot(&recent.Snapshot)
	for _, m := range append(t.version.frozen, recent) {
		if compaction.MayHide(&all, m.Summary(), now) {
			outside = append(outside, &m.Snapshot)
		}
	}
	return outside, nil
}

func (t *Table) endPurge() {
	t.store.commitMu.Lock()
	defer t.store.commitMu.Unlock()
	t.purging = false
}

// compactDue runs the table's most useful automatic compaction, and reports
// whether there was one.
func (t *Table) compactDue(ctx context.Context) (worked bool, err error) {
	config := t.config.Load()
	if !compaction.Enabled(config.Compaction) {
		return false, nil
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t.interrupt.Store(&stop)
	defer t.interrupt.Store(nil)

	j, err := t.pick(ctx, config)
	if err == nil && len(j.inputs) > 0 {
		_, err = t.compact(ctx, j)
		worked = true
	}
	if errors.Is(err, ErrDropped) || errors.Is(context.Cause(ctx), errInterrupted) {
		return false, nil
	}
	return worked, err
}

func (t *Table) pick(ctx context.Context, config *tableConfig) (job, error) {
	if j, err := t.pickGraveyard(ctx); err != nil || len(j.inputs) > 0 {
		return j, err
	}
	files := t.currentFiles()
	view := compaction.Table{Policy: &config.Policy, Now: t.store.planningTime()}
	for _, f := range files {
		view.Files = append(view.Files, &f.File)
	}
	task := config.strategy.Pick(&view)
	if task == nil {
		return job{}, nil
	}
	inputs := slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return !slices.Contains(task.Files, &f.File) })
	return job{inputs: inputs, level: task.Level, reason: task.Reason}, nil
}
