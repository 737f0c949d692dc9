package shell

import (
	"bufio"
	"fmt"
	"strings"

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

func (sh *Shell) newPrinter(statement string, columns []session.Column) printer {
	switch {
	case sh.format == JSON:
		return newJSONPrinter(sh.out, columns)
	case strings.HasPrefix(strings.ToUpper(statement), "DESC"):
		return &describePrinter{out: sh.out, headings: sh.keyspace == ""}
	default:
		return newTablePrinter(sh.out, columns)
	}
}

type tablePrinter struct {
	out   *bufio.Writer
	table *texttable.Table
	rows  int
}

func newTablePrinter(out *bufio.Writer, columns []session.Column) *tablePrinter {
	header := make([]string, len(columns))
	for i, column := range columns {
		header[i] = texttable.Escape(column.Name)
	}
	fmt.Fprintln(out)
	return &tablePrinter{out: out, table: texttable.New(out, header)}
}

func (p *tablePrinter) print(page *session.Result) error {
	rows := make([][]string, page.Len())
	for i := range rows {
		rows[i] = make([]string, len(page.Columns))
		for j, value := range page.Row(i) {
			rows[i][j] = texttable.Escape(page.Columns[j].Type.Display(value))
		}
	}
	p.rows += len(rows)
	if err := p.table.Print(rows); err != nil || page.PagingState != nil {
		return err
	}
	if p.rows == 0 {
		fmt.Fprintln(p.out)
	}
	_, err := fmt.Fprintf(p.out, "\n(%d rows)\n", p.rows)
	return err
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
