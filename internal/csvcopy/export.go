package csvcopy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/cqlshrc"
)

// exporter writes pages to one file after another.
type exporter struct {
	*job
	format     *formatter
	headerLine []byte
	buffer     []byte

	out        io.Writer
	closers    []io.Closer
	files      int
	rowsInFile int
}

func (j *job) export(ctx context.Context) error {
	if j.path == "" {
		if j.Terminal = nil; j.maxOutputSize != unlimited {
			return errors.New("MAXOUTPUTSIZE needs a file, not STDOUT")
		}
	}
	e := &exporter{job: j}
	query, err := e.plan()
	if err != nil {
		return err
	}
	// One page is fetched while the other is formatted.
	fetched := make(chan *session.Result)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(fetched)
		return j.fetch(ctx, query, fetched)
	})
	group.Go(func() error {
		for page := range fetched {
			if err := e.writePage(page); err != nil {
				return err
			}
		}
		return nil
	})
	if err := errors.Join(group.Wait(), e.closeFile()); err != nil {
		if e.files > 0 {
			j.say("The export is incomplete: it stopped after %s.", counted(j.rows, "row"))
		}
		return err
	}
	if j.path != "" {
		j.say("%s exported to %s in %.3f seconds.", counted(j.rows, "row"), counted(e.files, "file"), time.Since(j.started).Seconds())
	}
	return nil
}

// plan sets the formats up, and returns the query.
func (e *exporter) plan() (string, error) {
	var columns []*schema.Column
	var valueTypes, nameTypes []*types.Type
	var names [][]byte
	for _, name := range e.columnNames() {
		column, err := e.table.Column(name)
		if err != nil {
			return "", err
		}
		columns, valueTypes = append(columns, column), append(valueTypes, column.Type)
		names, nameTypes = append(names, []byte(name)), append(nameTypes, types.Text)
	}
	if e.format = newFormatter(&e.options, valueTypes); e.header {
		e.headerLine = newFormatter(&e.options, nameTypes).appendRow(nil, names)
	}
	query := fmt.Sprintf("SELECT %s FROM %s", joinNames(columns, "%", ", "), e.name)
	token, link := joinNames(e.table.PartitionKey, "%", ", "), "WHERE"
	if e.given["BEGINTOKEN"] {
		query, link = fmt.Sprintf("%s WHERE token(%s) > %d", query, token, e.beginToken), "AND"
	}
	if e.given["ENDTOKEN"] {
		query = fmt.Sprintf("%s %s token(%s) <= %d", query, link, token, e.endToken)
	}
	return query, nil
}

// fetch reuses a page once the one after it has been received.
func (j *job) fetch(ctx context.Context, query string, fetched chan<- *session.Result) error {
	request := session.Request{CQL: query, PageSize: j.pageSize}
	for page, other := new(session.Result), new(session.Result); ; page, other = other, page {
		if err := j.execute(ctx, &request, page, j.maxAttempts); err != nil {
			return err
		}
		select {
		case fetched <- page:
		case <-ctx.Done():
			return ctx.Err()
		}
		if request.PagingState = page.PagingState; page.PagingState == nil {
			return nil
		}
	}
}

// writePage creates the first file, so that a refused query overwrites nothing.
func (e *exporter) writePage(page *session.Result) error {
	if e.files == 0 {
		if err := e.nextFile(); err != nil {
			return err
		}
	}
	for i := range page.Len() {
		if e.rowsInFile == e.maxOutputSize {
			if err := e.nextFile(); err != nil {
				return err
			}
		}
		e.buffer = e.format.appendRow(e.buffer, page.Row(i))
		e.rowsInFile++
	}
	if err := e.flush(); err != nil {
		return err
	}
	e.advance(page.Len())
	return nil
}

func (e *exporter) flush() error {
	if len(e.buffer) == 0 {
		return nil
	}
	_, err := e.out.Write(e.buffer)
	e.buffer = e.buffer[:0]
	return err
}

func (e *exporter) nextFile() error {
	if err := e.closeFile(); err != nil {
		return err
	}
	if e.out = e.Stdout; e.path != "" {
		path := cqlshrc.ExpandHome(e.path)
		if e.files > 0 {
			path += "." + strconv.Itoa(e.files)
		}
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		e.out, e.closers = file, []io.Closer{file}
	}
	if e.encoding != nil {
		encoder := transform.NewWriter(e.out, e.encoding.NewEncoder())
		e.out, e.closers = encoder, append([]io.Closer{encoder}, e.closers...)
		if name, _ := htmlindex.Name(e.encoding); strings.HasPrefix(name, "utf-16") {
			e.buffer = append(e.buffer, byteOrderMark...)
		}
	}
	e.files, e.rowsInFile, e.buffer = e.files+1, 0, append(e.buffer, e.headerLine...)
	return nil
}

func (e *exporter) closeFile() error {
	err := e.flush()
	for _, closer := range e.closers {
		err = errors.Join(err, closer.Close())
	}
	e.closers = nil
	return err
}
