package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// DumpOptions are those of Cassandra's sstabledump.
type DumpOptions struct {
	// SSTable names the one file to dump. With none, each is dumped in turn.
	SSTable string `cql:"sstable"`

	// Keys, if any, are the only partitions to dump. See [ParseKey].
	Keys    []string `cql:"keys"`
	Exclude []string `cql:"exclude_keys"`

	KeysOnly bool `cql:"keys_only"`
	RawTimes bool `cql:"raw_times"`
	Lines    bool `cql:"json_lines"` // a partition to a line, and no array
}

// DumpCursor is how far a dump has come. The zero DumpCursor is at the start.
// It is all that one piece leaves to the next, and survives a trip through JSON.
type DumpCursor struct {
	Started   bool
	Remaining []uint64 // the files that are not yet finished
	At        cell.Key // in the first of them; all before it has been written

	// Done and Total are bytes, before compression.
	Done, Total int64

	// The JSON objects that are open, and what each has so far.
	Partition, Row                   cell.Key
	Marker                           *cell.Cell
	InRange                          bool
	HasPartitions, HasRows, HasCells bool
}

// Finished reports whether the dump is complete.
func (c *DumpCursor) Finished() bool { return c.Started && len(c.Remaining) == 0 }

// Dump returns the next piece of JSON text, of about size bytes, and moves the
// cursor past it. A piece may end within a row, so that a collection of any size
// can pass.
func (t *Table) Dump(ctx context.Context, options DumpOptions, cursor *DumpCursor, size int) (_ []byte, err error) {
	d := dumper{dumpWriter: dumpWriter{Table: t, DumpOptions: options, DumpCursor: cursor}}
	if d.wanted, err = t.parseKeys(options.Keys); err != nil {
		return nil, err
	}
	if d.excluded, err = t.parseKeys(options.Exclude); err != nil {
		return nil, err
	}
	if !d.Started {
		if err := d.start(); err != nil {
			return nil, err
		}
	} else if d.At.Before(cell.FirstKey) {
		return nil, cqlerr.Invalid.Errorf("Invalid cursor: give the one that came with the last piece")
	}
	for !d.Finished() && len(d.out) < size {
		if err := d.dumpFile(ctx, size); err != nil {
			return nil, err
		}
	}
	if d.Finished() {
		d.endDump()
	}
	return d.out, nil
}

func (t *Table) parseKeys(texts []string) (keys []cell.Key, err error) {
	keys = make([]cell.Key, len(texts))
	for i, text := range texts {
		if keys[i], err = ParseKey(t.Schema, text); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(keys, cell.Key.Compare)
	return keys, nil
}

// dumper walks the rows and spans of a file together.
type dumper struct {
	dumpWriter
	wanted, excluded []cell.Key

	entries cell.Finder
	spans   cell.SpanCursor
	entry   cell.Row
}

func (d *dumper) start() error {
	d.Started, d.At = true, cell.FirstKey
	for _, f := range d.Files {
		if d.SSTable == "" || d.SSTable == engine.SSTableName(f.Number) {
			d.Remaining, d.Total = append(d.Remaining, f.Number), d.Total+f.Bytes
		}
	}
	if d.SSTable != "" && len(d.Remaining) == 0 {
		return cqlerr.Invalid.Errorf("The table has no SSTable %s; nodetool sstables lists them", d.SSTable)
	}
	return nil
}

// dumpFile goes on with the first unfinished file, until it or the piece ends.
func (d *dumper) dumpFile(ctx context.Context, size int) error {
	number := d.Remaining[0]
	d.file = engine.SSTableName(number)
	i := slices.IndexFunc(d.Files, func(f *compaction.File) bool { return f.Number == number })
	if i < 0 {
		return cqlerr.Invalid.Errorf("%s was compacted away during the dump; run nodetool disableautocompaction first", d.file)
	}
	d.entries.Open(d.SSTables[i], cell.Filter{})
	defer d.entries.Close()
	d.spans.Open(d.SSTables[i])
	defer d.spans.Close()
	for len(d.out) < size {
		more, err := d.step()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if !more {
			d.endPartition()
			d.Remaining, d.At = d.Remaining[1:], cell.FirstKey
			break
		}
	}
	return nil
}

// step writes whatever comes next, a bound or an entry, if anything does.
func (d *dumper) step() (more bool, err error) {
	span, err := d.spans.After(d.At)
	if err != nil {
		return false, err
	}
	var next cell.Key
	if d.At.Before(cell.EndKey) && d.entries.Seek(d.At) {
		next = d.entries.Key()
	} else if err := d.entries.Err(); err != nil {
		return false, err
	}
	isBound := false
	if span != nil {
		bound := span.Start
		if d.InRange {
			bound = span.End
		}
		if isBound = next == nil || !next.Before(bound); isBound {
			next = bound
		}
	}
	switch {
	case next == nil:
		return false, nil
	case !next.Partition().Equal(d.Partition):
		return d.enter(slices.Clone(next.Partition()), span)
	case isBound:
		return true, d.passBound(span)
	}
	if err := d.entry.Decode(d.entries.Value()); err != nil {
		return false, err
	}
	d.At, d.Done = slices.Clone(next).AppendNext(), d.Done+int64(len(next)+len(d.entries.Value()))
	return true, d.writeEntry(next, &d.entry)
}

// enter starts on a partition, or skips it. Span is the first that is to come.
func (d *dumper) enter(partition cell.Key, span *cell.Span) (more bool, err error) {
	d.endPartition()
	past := slices.Clone(partition).AppendEnd()
	if i, found := slices.BinarySearchFunc(d.wanted, partition, cell.Key.Compare); !found && len(d.wanted) > 0 {
		if i == len(d.wanted) {
			return false, nil
		}
		d.At = d.wanted[i]
		return true, nil
	}
	if _, found := slices.BinarySearchFunc(d.excluded, partition, cell.Key.Compare); found {
		d.At = past
		return true, nil
	}
	if d.KeysOnly {
		d.At = past
		return true, d.writeKeyOnly(partition)
	}
	// A range never covers the static row, so a partition's deletion comes first.
	var deletion cell.Deletion
	if span != nil && span.Scope == cell.PartitionScope && partition.SamePartition(span.Start) {
		deletion = span.Deletion
	}
	return true, d.startPartition(partition, deletion)
}

// passBound moves into span, or out of it and into one that adjoins it.
func (d *dumper) passBound(span *cell.Span) error {
	var ended, started cell.Deletion
	if !d.InRange {
		d.At, d.InRange, started = slices.Clone(span.Start), true, span.Deletion
	} else {
		d.At, ended = slices.Clone(span.End), span.Deletion
		next, err := d.spans.Covering(d.At)
		if err != nil {
			return err
		}
		if d.InRange = next != nil; d.InRange {
			started = next.Deletion
		}
	}
	return d.writeBound(d.At, started, ended)
}
