package engine

import (
	"context"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/sstable"
)

// output writes what a merge keeps to a run of files.
type output struct {
	store     *Store
	options   sstable.WriterOptions
	placement compaction.Placement

	writer *sstable.Writer
	number uint64
	files  []*file
}

// merge runs job into new files, which it returns open and durable.
func (t *Table) merge(ctx context.Context, job compaction.Job, level int) ([]*file, compaction.Report, error) {
	out := output{store: t.store, placement: compaction.Placement{Level: level}}
	out.options = sstable.WriterOptions{Policy: job.Policy, Now: job.Now, Uncompressed: t.config.Load().Uncompressed}
	report, err := compaction.Merge(ctx, job, &out)
	if err == nil {
		err = out.finishFile()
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

func (o *output) AddRow(key cell.Key, row *cell.Row) error {
	if err := o.makeRoom(); err != nil {
		return err
	}
	return o.writer.AddRow(key, row)
}

func (o *output) AddSpan(span *cell.Span) error {
	err := o.makeRoom()
	if err == nil {
		o.writer.AddSpan(span)
	}
	return err
}

// makeRoom leaves o with a writer that is not full.
func (o *output) makeRoom() error {
	limits := &o.store.options
	if o.writer != nil && o.writer.Size() < limits.FileLimit && o.writer.Memory() < limits.writerMemory() {
		return nil
	}
	if err := o.finishFile(); err != nil {
		return err
	}
	o.number = o.store.lastFile.Add(1)
	if o.placement.Run == 0 {
		o.placement.Run = o.number
	}
	created, err := o.store.dir.fs.Create(o.store.dir.sstablePath(o.number), vfs.WriteCategoryUnspecified)
	if err == nil {
		o.writer = sstable.NewWriter(created, o.options)
	}
	return err
}

func (o *output) finishFile() error {
	if o.writer == nil {
		return nil
	}
	writer := o.writer
	o.writer = nil
	if err := writer.Finish(); err != nil {
		return err
	}
	finished, err := o.store.openFile(fileEntry{Number: o.number, Placement: o.placement})
	if err == nil {
		o.files, o.number = append(o.files, finished), 0
	}
	return err
}

func (o *output) abort() {
	if o.writer != nil {
		o.writer.Abort()
	}
	if o.number != 0 {
		_ = o.store.dir.fs.Remove(o.store.dir.sstablePath(o.number)) // or the next start does
	}
	discardFiles(o.files, true)
}
