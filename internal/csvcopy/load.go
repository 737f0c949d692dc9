package csvcopy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/cassandra"
	"github.com/mayfly-db/mayfly/internal/cqlshrc"
)

// A store syncs once a batch, so its batches are large. By default, Cassandra
// refuses one of more than 50 KiB.
const (
	storeBatchRows, storeBatchBytes     = 2000, 512 << 10
	clusterBatchRows, clusterBatchBytes = 100, 16 << 10
)

// origin is where a row came from.
type origin struct {
	line int
	raw  string
}

type rejection struct {
	origin
	reason error
}

// batch is consecutive rows of one file.
type batch struct {
	file       string
	statements []session.BatchStatement
	origins    []origin // one for each statement
	unreadable []rejection
	empty      int // rows that have fields, all of them empty

	values []session.Value // backs the statements
	bytes  int
}

// feeder reads files into batches, while the batch before is being written.
type feeder struct {
	*job
	full, empty         chan *batch
	batchRows, maxBytes int

	batch *batch
	seen  map[uint64]uint64
}

func (j *job) load(ctx context.Context) error {
	paths, err := j.inputPaths()
	if err != nil {
		return err
	}
	f := &feeder{job: j, full: make(chan *batch, 1), empty: make(chan *batch, 3), seen: map[uint64]uint64{}}
	f.batchRows, f.maxBytes = storeBatchRows, storeBatchBytes
	if _, ok := j.Session.(*cassandra.Session); ok {
		f.batchRows, f.maxBytes = clusterBatchRows, clusterBatchBytes
	}
	f.batchRows = cmp.Or(j.maxBatchSize, f.batchRows)
	f.batchRows = min(f.batchRows, cmp.Or(j.ingestRate, f.batchRows))
	for range cap(f.empty) {
		f.empty <- new(batch)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Nothing waits for the feeder after a failure: it may be stuck on a quiet pipe.
	fed := make(chan error, 1)
	go func() {
		fed <- f.feed(ctx, paths)
		close(f.full)
	}()
	w := &inserter{job: j}
	if err = w.drain(ctx, f.full, f.empty); err == nil {
		err = <-fed
	}
	return w.finish(err)
}

// inputPaths expands a list of names and patterns. An empty path is STDIN.
func (j *job) inputPaths() (paths []string, err error) {
	if _, err := os.Stat(cqlshrc.ExpandHome(j.path)); err == nil || j.path == "" {
		return []string{cqlshrc.ExpandHome(j.path)}, nil
	}
	for pattern := range strings.SplitSeq(j.path, ",") {
		matches, err := filepath.Glob(cqlshrc.ExpandHome(strings.TrimSpace(pattern)))
		if err != nil || len(matches) == 0 {
			return nil, fmt.Errorf("there is no file '%s'", pattern)
		}
		paths = append(paths, matches...)
	}
	return paths, nil
}

func (f *feeder) feed(ctx context.Context, paths []string) error {
	for _, path := range paths {
		if err := f.feedFile(ctx, path); err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("%s: %w", cmp.Or(path, "STDIN"), err)
		}
	}
	return nil
}

func (f *feeder) feedFile(ctx context.Context, path string) error {
	in := f.Stdin
	if path != "" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	r := newReader(&f.options, in)
	defer r.close()
	r.untilMark = path == ""
	l, err := f.readLayout(r)
	if err != nil {
		return err
	}
	b, err := f.newBinder(ctx, r, l)
	if err != nil {
		return err
	}
	if err := f.begin(ctx, cmp.Or(path, "STDIN")); err != nil {
		return err
	}
	err = f.feedRows(ctx, b)
	for err == nil && f.Inline && r.untilMark { // the rows past MAXROWS are no statements
		_, err = r.next()
	}
	return cmp.Or(f.send(ctx), err)
}

func (f *feeder) feedRows(ctx context.Context, b *binder) error {
	values := make([]session.Value, len(b.bound))
	for first := true; f.maxRows == unlimited || f.rowsRead-f.skipRows < f.maxRows; {
		rec, err := b.reader.next()
		if err != nil {
			return err
		}
		if rec.isBlank(len(b.layout.columns)) {
			if isRow, err := b.isRow(rec, values); err != nil {
				return err
			} else if !isRow {
				f.batch.empty += min(len(strings.TrimSpace(rec.raw)), 1)
				continue
			}
		}
		if f.rowsRead++; f.rowsRead > f.skipRows {
			if first && !f.given["HEADER"] {
				if _, err := f.layoutByName(rec); err == nil {
					return fmt.Errorf("line %d looks like a header: use HEADER = true, or HEADER = false to load it as a row", rec.line)
				}
			}
			if err := f.add(ctx, b, rec, values); err != nil {
				return err
			}
		}
		first = false
	}
	return nil
}

// add puts a record into the batch. Values is scratch space.
func (f *feeder) add(ctx context.Context, b *binder, rec *record, values []session.Value) error {
	s, flaw := b.bind(rec, values)
	size := len(rec.raw) + 32*len(values)
	full := len(f.batch.origins)+len(f.batch.unreadable) >= f.batchRows || f.batch.bytes+size > f.maxBytes
	if full || flaw == nil && !b.claim(f.seen, values) {
		file := f.batch.file
		if err := f.send(ctx); err != nil {
			return err
		}
		if err := f.begin(ctx, file); err != nil {
			return err
		}
		if flaw == nil {
			b.claim(f.seen, values)
		}
	}
	to, at := f.batch, origin{rec.line, rec.raw}
	if to.bytes += size; flaw != nil {
		to.unreadable = append(to.unreadable, rejection{at, flaw})
		return nil
	}
	to.values = append(to.values, s.Values...)
	s.Values = to.values[len(to.values)-len(s.Values):]
	to.statements, to.origins = append(to.statements, s), append(to.origins, at)
	return nil
}

func (f *feeder) begin(ctx context.Context, file string) error {
	select {
	case b := <-f.empty:
		// Clearing lets go of the large rows of earlier batches.
		clear(b.origins)
		clear(b.values)
		*b = batch{file: file, statements: b.statements[:0], origins: b.origins[:0], values: b.values[:0]}
		f.batch = b
		clear(f.seen)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *feeder) send(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case f.full <- f.batch:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
