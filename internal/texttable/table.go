// Package texttable prints tables as cqlsh does, and makes stored text safe to
// show on a terminal.
package texttable

import (
	"bufio"
	"io"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"
)

// Table prints rows a page at a time under one header, so that its memory does
// not depend on their number. A later page may widen a column, never narrow it.
type Table struct {
	header []string
	look   *look
}

// New returns a table that prints to w. Its cells, the header's too, must hold
// no control characters: see [Escape].
func New(w io.Writer, header []string) *Table {
	return &Table{header: header, look: &look{out: bufio.NewWriter(w), widths: make([]int, len(header))}}
}

// Print prints a page of rows, under the header if it is the first.
func (t *Table) Print(rows [][]string) error {
	page := tablewriter.NewTable(t.look.out,
		tablewriter.WithRenderer(t.look),
		tablewriter.WithPadding(tw.PaddingNone),
		tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithTrimLine(tw.Off),
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
	)
	if t.header != nil {
		page.Header(t.header)
		t.header = nil
	}
	for _, row := range rows {
		if err := page.Append(row); err != nil {
			return err
		}
	}
	if err := page.Render(); err != nil {
		return err
	}
	return t.look.out.Flush()
}
