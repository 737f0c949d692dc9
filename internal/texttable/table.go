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
	return &Table{header: header, look: &look{out: bufio.NewWriterSize(w, 64<<10), widths: make([]int, len(header))}}
}

// Print prints a page of rows, under the header if it is the first.
func (t *Table) Print(rows [][]string) error {
	if t.header == nil {
		t.look.continueWith(rows)
	} else if err := t.begin(rows); err != nil {
		return err
	}
	return t.look.out.Flush()
}

// begin has tablewriter lay the table out. Later pages go straight to its
// renderer, as wrapping and merging cells, which they do not need, costs ten
// times what reading them does.
func (t *Table) begin(rows [][]string) error {
	page := tablewriter.NewTable(t.look.out,
		tablewriter.WithRenderer(t.look),
		tablewriter.WithPadding(tw.PaddingNone),
		tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithTrimLine(tw.Off),
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
	)
	page.Header(t.header)
	t.header = nil
	if err := page.Bulk(rows); err != nil {
		return err
	}
	return page.Render()
}
