package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/sstable"
)

// layout says how a merge's output is divided into runs and files.
type layout struct {
	cuts     []cell.Instant // see compaction.Splitter
	fileSize int64          // 0 for the store's limit
	level    int
	run      uint64 // 0 for a new one
	retiming *retiming
	compare  *comparison // of a flush
}

// output writes what a merge keeps to files.
type output struct {
	layout
	store   *Store
	options sstable.WriterOptions
	runs    []runWriter // one more than cuts
	files   []*file
}

// runWriter writes the files of one run.
type runWriter struct {
	writer      *sstable.Writer
	run, number uint64
}

// merge runs job into new files, which it returns open and durable.
func (t *Table) merge(ctx context.Context, job compaction.Job, l layout) ([]*file, compaction.Report, error) {
	l.fileSize = cmp.Or(l.fileSize, t.store.options.FileLimit)
	out := output{layout: l, store: t.store, runs: make([]runWriter, len(l.cuts)+1)}
	out.options = sstable.WriterOptions{Policy: job.Policy, Now: job.Now, Uncompressed: t.config.Load().Uncompressed}
	out.runs[len(l.cuts)].run = l.run
	report, err := compaction.Merge(ctx, job, &out)
	for i := 0; i < len(out.runs) && err == nil; i++ {
		err = out.finishFile(&out.runs[i])
	}
	if err == nil && len(out.files) > 0 {
		err = t.store.dir.sync()
	}
	if err != nil {
		out.abort()
		return nil, report, err
	}
	report.FilesOut, report.BytesOut = len(out.files), sizeOf(out.files)
	for _, f := range out.files {
		report.Kept.Add(&f.Census)
	}
	return out.files, report, nil
}

// cuts asks the table's strategy where to divide rows that die as described.
func (t *Table) cuts(deaths cell.Timeline, totalBytes int64, now cell.Instant) []cell.Instant {
	config := t.config.Load()
	if splitter, splits := config.strategy.(compaction.Splitter); splits {
		return splitter.Cuts(t.view(config, now), deaths, totalBytes)
	}
	return nil
}

func (o *output) AddRow(key cell.Key, row *cell.Row) error {
	if o.retiming != nil {
		o.retiming.row(row)
	}
	index := 0
	if len(o.cuts) > 0 {
		index, _ = slices.BinarySearch(o.cuts, o.options.Policy.Lifetime(row).LiveUntil)
	}
	if err := o.makeRoom(&o.runs[index]); err != nil {
		return err
	}
	return o.runs[index].writer.AddRow(key, row)
}

func (o *output) AddSpan(span *cell.Span) error {
	if o.retiming != nil {
		span = new(*span) // the merge goes on using the original
		o.retiming.deletion(&span.Deletion)
	}
	err := o.makeRoom(&o.runs[0])
	if err == nil {
		o.runs[0].writer.AddSpan(span)
	}
	return err
}

// makeRoom leaves r with a writer that is not full.
func (o *output) makeRoom(r *runWriter) error {
	if r.writer != nil && r.writer.Size() < o.fileSize && r.writer.Memory() < o.store.options.writerMemory() {
		return nil
	}
	if err := o.finishFile(r); err != nil {
		return err
	}
	r.number = o.store.lastFile.Add(1)
	r.run = cmp.Or(r.run, r.number)
	created, err := o.store.dir.fs.Create(o.store.dir.sstablePath(r.number), vfs.WriteCategoryUnspecified)
	if err == nil {
		r.writer = sstable.NewWriter(created, o.options)
	}
	return err
}

func (o *output) finishFile(r *runWriter) error {
	if r.writer == nil {
		return nil
	}
	writer := r.writer
	r.writer = nil
	if err := writer.Finish(); err != nil {
		return err
	}
	origin := compaction.Origin{Run: r.run, Level: o.level, DroppedColumns: len(o.options.Policy.Dropped)}
	finished, err := o.store.openFile(fileEntry{Number: r.number, Origin: origin})
	if err != nil {
		return err
	}
	if o.files, r.number = append(o.files, finished), 0; o.compare != nil {
		o.compare.add(finished, writer.Tokens())
	}
	return nil
}

func (o *output) abort() {
	for _, r := range o.runs {
		if r.writer != nil {
			r.writer.Abort()
		}
		if r.number != 0 {
			_ = o.store.dir.fs.Remove(o.store.dir.sstablePath(r.number)) // or the next start does
		}
	}
	discardFiles(o.files, true)
}
