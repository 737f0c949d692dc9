package shell

import (
	"bufio"
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// Format is a way to print query results.
type Format string

// The formats.
const (
	Table Format = "table" // as cqlsh prints them
	JSON  Format = "json"  // one object per row and line
)

// printer prints the pages of one result, in order.
type printer interface {
	print(page *session.Result) error
}

func (sh *Shell) newPrinter(statement string, columns []session.Column, lives lives) printer {
	switch {
	case sh.format == JSON:
		return newJSONPrinter(sh.out, columns)
	case isDescribe(statement):
		return &describePrinter{out: sh.out, headings: sh.keyspace == ""}
	}
	p := &tablePrinter{out: sh.out, expand: sh.expand, lives: lives, style: &sh.Style, paint: palette(sh.Color && sh.capture == nil)}
	for _, column := range columns[:len(columns)-len(lives.of)] {
		p.header = append(p.header, p.paint.in(headerStyle, texttable.Escape(column.Name)))
	}
	p.table = texttable.New(sh.out, p.header)
	fmt.Fprintln(sh.out)
	return p
}

type tablePrinter struct {
	out    *bufio.Writer
	header []string
	table  *texttable.Table
	expand bool
	lives  lives
	style  *types.Style
	paint  palette
	rows   int

	page [][]string // its memory serves each page in turn
}

func (p *tablePrinter) print(page *session.Result) (err error) {
	p.page = slices.Grow(p.page[:0], page.Len())[:page.Len()]
	rows := p.page
	for i := range rows {
		rows[i] = p.cells(rows[i], page.Columns, page.Row(i))
	}
	last := page.PagingState == nil
	if p.expand && (p.rows+len(rows) > 0 || !last) {
		err = texttable.PrintExpanded(p.out, p.header, rows, p.rows+1)
	} else {
		err = p.table.Print(rows)
	}
	if p.rows += len(rows); err != nil || !last {
		return err
	}
	if page.Columns[0].Name == "[applied]" { // a verdict, whose rows cqlsh does not count
		return nil
	}
	if p.rows == 0 {
		fmt.Fprintln(p.out)
	}
	_, err = fmt.Fprintf(p.out, "\n(%d rows)\n", p.rows)
	return err
}

func (p *tablePrinter) cells(cells []string, columns []session.Column, row [][]byte) []string {
	cells = slices.Grow(cells[:0], len(p.header))[:len(p.header)]
	for i := range cells {
		t := columns[i].Type
		cells[i] = p.paint.in(valueStyle(t, row[i]), texttable.Escape(p.style.Display(t, row[i])))
	}
	for i, column := range p.lives.of {
		at := len(cells) + i
		if life := p.lives.describe(columns[at].Type, row[at]); life != "" {
			cells[column] += " " + p.paint.in(faintStyle, "("+life+")")
		}
	}
	return cells
}

type jsonPrinter struct {
	out *bufio.Writer

	// keys holds what precedes each column's value. It is nil for SELECT JSON,
	// whose one column is the object already.
	keys [][]byte
}

func newJSONPrinter(out *bufio.Writer, columns []session.Column) *jsonPrinter {
	p := &jsonPrinter{out: out}
	if len(columns) == 1 && columns[0].Name == "[json]" {
		return p
	}
	separator := "{"
	for _, column := range columns {
		key := types.AppendJSONString([]byte(separator), column.Name)
		p.keys = append(p.keys, append(key, ": "...))
		separator = ", "
	}
	return p
}

func (p *jsonPrinter) print(page *session.Result) error {
	for i := range page.Len() {
		line := p.appendRow(p.out.AvailableBuffer(), page.Columns, page.Row(i))
		if _, err := p.out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return nil
}

func (p *jsonPrinter) appendRow(dst []byte, columns []session.Column, row [][]byte) []byte {
	if p.keys == nil {
		return append(dst, row[0]...)
	}
	for i, value := range row {
		dst = columns[i].Type.AppendJSON(append(dst, p.keys[i]...), value)
	}
	return append(dst, '}')
}
