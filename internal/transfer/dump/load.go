package dump

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/valyala/fastjson"
	"golang.org/x/sync/errgroup"

	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/transfer"
)

// pagesInFlight lets a page be written while another waits for its sync.
const pagesInFlight = 3

// Loaded counts what a load has read.
type Loaded struct{ Tables, Rows int }

// Load adds a dump to a store. Edited says that its checksums are not to be
// checked. If it fails, rows from before the failing line may have been loaded.
func Load(ctx context.Context, into transfer.Endpoint, in io.Reader, edited bool) (Loaded, error) {
	if into.Cluster() != nil {
		return Loaded{}, errors.New("a dump goes into Cassandra by way of a store: load it into one, then migrate that")
	}
	l := loader{into: into, lines: newLineReader(in, edited), rows: rowReader{values: valueReader{arena: []byte{}}}}
	imports, importing := errgroup.WithContext(ctx)
	imports.SetLimit(pagesInFlight)
	l.imports = imports
	err := l.run(importing)
	if err != nil {
		err = fmt.Errorf("line %d: %w", max(l.lines.number, 1), err)
	}
	err = cmp.Or(imports.Wait(), err)
	return l.Loaded, err
}

type loader struct {
	Loaded
	into    transfer.Endpoint
	lines   *lineReader
	rows    rowReader
	imports *errgroup.Group

	schema transfer.Schema
	tables []*schema.Table
	// created is set once the schema has all been read.
	created bool

	// The page began at firstLine. Its last row is still open, and has key.
	page      bulk.Builder
	firstLine int
	key       [][]byte
}

func (l *loader) run(ctx context.Context) error {
	if _, err := l.lines.next(); errors.Is(err, io.EOF) {
		return errors.New("the dump is empty")
	} else if err != nil {
		return err
	}
	for ctx.Err() == nil {
		line, err := l.lines.next()
		switch {
		case errors.Is(err, io.EOF):
			return errTruncated
		case err != nil:
		case line.Exists("key") && l.rows.table != nil:
			err = l.addCells(ctx, line)
		case line.Exists("schema") && !l.created:
			var statement transfer.Statement
			statement, err = transfer.ParseStatement(string(line.GetStringBytes("schema")))
			l.schema = append(l.schema, statement)
		case line.Exists("table"):
			err = l.beginTable(ctx, string(line.GetStringBytes("keyspace")), string(line.GetStringBytes("table")))
		case line.GetBool("end"):
			return l.end(ctx)
		default:
			err = errors.New("this line does not belong here: a dump has its schema, then each table's name and rows, then its end")
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// endSection sends the last rows of a table, or creates the schema.
func (l *loader) endSection(ctx context.Context) (err error) {
	if l.created {
		l.send(ctx)
		return nil
	}
	l.created = true
	if l.tables, err = l.schema.Rehearse(ctx); err != nil {
		return err
	}
	existing, err := l.into.Existing(ctx, l.schema, l.tables)
	if err != nil {
		return err
	}
	return l.into.Create(ctx, l.schema, existing)
}

func (l *loader) beginTable(ctx context.Context, keyspace, name string) error {
	if err := l.endSection(ctx); err != nil {
		return err
	}
	i := slices.IndexFunc(l.tables, func(t *schema.Table) bool { return t.Keyspace == keyspace && t.Name == name })
	if i < 0 {
		return fmt.Errorf("the dump's schema has no table %s.%s", keyspace, name)
	}
	l.rows.table, l.key = l.tables[i], nil
	l.Tables++
	return nil
}

func (l *loader) end(ctx context.Context) error {
	if err := l.endSection(ctx); err != nil {
		return err
	}
	if _, err := l.lines.next(); !errors.Is(err, io.EOF) {
		return errors.New("the dump has ended, and more follows: load each dump by itself")
	}
	return nil
}

// addCells keeps the lines of a row together. Under an expiry rule, a part that
// was written alone would lack the column that the row expires by.
func (l *loader) addCells(ctx context.Context, line *fastjson.Value) error {
	row, err := l.rows.read(line.GetObject())
	if err != nil {
		return err
	}
	sameRow := slices.EqualFunc(row.Key, l.key, bytes.Equal)
	if size := len(l.page.Page); size >= bulk.MaxPageSize || size >= bulk.PageSize && !sameRow {
		l.send(ctx)
	}
	switch {
	case len(l.page.Page) == 0:
		l.firstLine = l.lines.number
		l.page.Begin(row.Key)
	case !sameRow:
		l.page.End()
		l.page.Begin(row.Key)
	}
	for i := range row.Cells {
		l.page.Add(&row.Cells[i])
	}
	if !sameRow {
		l.Rows++
		l.key = slices.Grow(l.key[:0], len(row.Key))[:len(row.Key)]
		for i, value := range row.Key {
			l.key[i] = append(l.key[i][:0], value...)
		}
	}
	return nil
}

func (l *loader) send(ctx context.Context) {
	if len(l.page.Page) == 0 {
		return
	}
	l.page.End()
	table, page, first, last := l.rows.table, l.page.Page, l.firstLine, l.lines.number-1
	l.page.Page = make(bulk.Page, 0, bulk.PageSize+bulk.PageSize/8)
	l.imports.Go(func() error {
		if err := l.into.Import(ctx, table, page); err != nil {
			return fmt.Errorf("lines %d to %d: %w", first, last, err)
		}
		return nil
	})
}
