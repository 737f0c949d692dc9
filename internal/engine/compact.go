package engine

import (
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/internal/reader"
)

// job is a compaction of some of a table's files.
type job struct {
	compaction.Task // its Files aside
	inputs          []*file
	urgency         urgency
	ignoreGrace     bool
}

// compact runs j, and returns its output. The caller holds compactMu.
func (t *Table) compact(ctx context.Context, j job) (added []*file, report compaction.Report, err error) {
	if len(j.inputs) == 0 {
		return nil, report, nil
	}
	merge := compaction.Job{Now: t.store.Now(), Purge: true, IgnoreGrace: j.ignoreGrace}
	before := t.currentFiles()
	outside, err := t.beginPurge(j.inputs, &merge)
	if err != nil {
		return nil, report, err
	}
	defer t.endPurge()
	merge.Outside = append(sourcesOf(outside.files), outside.memtables...)

	merge.Pace = t.startActivity(ctx, j)
	defer t.activity.Store(nil)
	var unread []*file
	if j.urgency != requested { // whoever asks gets exact counts
		if unread, err = deadFiles(ctx, j.inputs, outside.memtables, &merge); err != nil {
			return nil, report, err
		}
	}
	read := without(j.inputs, unread)
	merge.Inputs = sourcesOf(read)
	if j.DropHidden {
		var hiders reader.Reader
		hiders.Open(ctx, sourcesOf(outside.files), merge.Policy, merge.Now, nil)
		defer hiders.Close()
		merge.DropHidden = hiders.DropHidden
	}
	if added, report, err = t.merge(ctx, merge, t.layoutOf(j, read, merge.Now)); err != nil {
		return nil, report, err
	}
	if err := t.noteBlockers(ctx, added, report.Blockers, outside.files, before, &merge); err != nil {
		discardFiles(added, true)
		return nil, report, err
	}
	if merge.Policy.Hold != 0 { // rows may have been marked since the merge began
		raise(&t.mender.lastFile, t.store.lastFile.Load())
	}
	for _, f := range unread {
		census := f.Estimate(merge.Policy, merge.Now)
		report.Purged.Add(&census)
		report.Expired += f.Census.LiveCells
	}
	report.FilesIn, report.BytesIn = len(j.inputs), sizeOf(j.inputs)
	record := newCompaction(t, j.Reason, merge.Now, &report)
	return added, report, t.store.commit(change{table: t, added: added, removed: j.inputs, merged: true, compaction: &record})
}

// deadFiles returns the inputs that can go without being merged: all that they
// hold is past its grace, and hides nothing.
func deadFiles(ctx context.Context, inputs []*file, memtables []cell.Source, merge *compaction.Job) (dead []*file, err error) {
	all := append(sourcesOf(inputs), merge.Outside...)
	for _, f := range inputs {
		if f.reader.Stats().PurgeableAt(merge.Policy) > merge.Now {
			continue
		}
		others := all
		if f.shadow.ends() <= merge.Now {
			others = memtables
		}
		if hides, err := f.mayHideLive(ctx, others, merge.Now, merge.Pace); err != nil {
			return nil, err
		} else if !hides {
			dead = append(dead, f)
		}
	}
	return dead, nil
}

// mayHideLive reports whether f may hide a cell of the others that is live at an
// instant at which f is dead.
func (f *file) mayHideLive(ctx context.Context, others []cell.Source, at cell.Instant, pace func(int64) error) (bool, error) {
	live := slices.DeleteFunc(slices.Clone(others), func(other cell.Source) bool {
		return !compaction.MayHide(&f.Summary, other.Summary(), at)
	})
	if len(live) > 0 && f.hasWideDeletions() {
		return true, nil // only the merge can tell
	}
	sharing, err := compaction.SharingKeys(ctx, f.reader, live, pace)
	return len(sharing) > 0, err
}

// hasWideDeletions reports whether f can hide anything under a key that it lacks.
func (f *file) hasWideDeletions() bool {
	return f.HasSpans || f.Census.RowDeletions+f.Census.CollectionDeletions > 0
}

func (t *Table) layoutOf(j job, inputs []*file, now cell.Instant) layout {
	l := layout{fileSize: j.FileSize, level: j.Level}
	if len(inputs) > 0 && !slices.ContainsFunc(inputs, func(f *file) bool { return f.Run != inputs[0].Run }) {
		l.run = inputs[0].Run // rewriting part of a run makes no new one
	}
	if !j.Split {
		return l
	}
	var deaths cell.Timeline
	var size int64
	for _, f := range inputs {
		size += f.Bytes - f.ExpiredBytes(now)
		deaths.AddAll(now, f.Deaths)
		deaths.AddAll(now, slices.DeleteFunc(slices.Clone(f.Expiries), func(s cell.Step) bool { return s.Last <= now }))
	}
	l.cuts = t.cuts(deaths, size, now)
	return l
}

// outside is the sources, besides its inputs, that a purge must look into.
type outside struct {
	files     []*file
	memtables []cell.Source
}

// beginPurge gives a merge its policy, and returns what is outside it. Until
// endPurge, a write that comes too late for that is checked against the inputs.
func (t *Table) beginPurge(inputs []*file, merge *compaction.Job) (o outside, err error) {
	all := cell.Summary{Lifetime: cell.NoLifetime, First: cell.FirstKey, Last: cell.EndKey}
	for _, f := range inputs {
		all.Extend(f.Lifetime)
	}
	t.store.commitMu.Lock()
	defer t.store.commitMu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.dropped {
		return o, ErrDropped
	}
	t.purging, t.purgeHorizon = true, all.Newest
	merge.Policy, merge.Now = t.Policy(), t.Policy().Horizon(merge.Now)

	// Holding compactMu keeps the files open. A memtable is held only if it
	// matters, since that keeps it in memory after its flush.
	o.files = without(t.version.files, inputs)
	recent := new(frozenMemtable)
	t.memtable.Snapshot(&recent.Snapshot)
	for _, m := range append(t.version.frozen, recent) {
		if compaction.MayHide(&all, m.Summary(), merge.Now) {
			o.memtables = append(o.memtables, &m.Snapshot)
		}
	}
	return o, nil
}

func (t *Table) endPurge() {
	t.store.commitMu.Lock()
	defer t.store.commitMu.Unlock()
	t.purging = false
}

// noteBlockers records in a purge's output what kept it from purging more. A
// memtable that did is flushed, so that a strategy has a file to deal with.
func (t *Table) noteBlockers(ctx context.Context, added []*file, indexes []int, outside, before []*file, merge *compaction.Job) error {
	var blockers []uint64
	for _, i := range indexes {
		if i < len(outside) {
			blockers = append(blockers, outside[i].Number)
			continue
		}
		if _, err := t.store.flush(ctx, []*Table{t}); err != nil {
			return err
		}
		for _, f := range without(t.currentFiles(), before) {
			if f.reader.Summary().LiveUntil > merge.Now && !slices.Contains(blockers, f.Number) {
				blockers = append(blockers, f.Number)
			}
		}
	}
	for _, f := range added {
		f.Unpurged = f.PurgeableBytes(merge.Policy, merge.Now)
		if f.HasPurgeable(merge.Policy, merge.Now) {
			f.Blockers = blockers
		}
	}
	return nil
}
