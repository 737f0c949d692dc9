package texttable

import (
	"bufio"
	"io"
	"strings"

	"github.com/olekukonko/ll"
	"github.com/olekukonko/tablewriter/tw"
)

// look is a tablewriter renderer. Unlike the stock ones it keeps its widths
// from page to page, rules off a header that has no rows, and ends no line of
// values with a space. Write errors surface when out is flushed.
type look struct {
	out    *bufio.Writer
	widths []int
}

func (l *look) Header(lines [][]string, ctx tw.Formatting) {
	rules := make([]string, len(l.widths))
	for i, name := range lines[0] {
		l.widths[i] = ctx.Row.Widths.Get(i)
		if l.writeCell(i, 0, name); i < len(l.widths)-1 {
			l.pad(l.widths[i] - Width(name))
		}
		rules[i] = strings.Repeat("-", l.widths[i]+2)
	}
	_, _ = l.out.WriteString("\n" + strings.Join(rules, "+") + "\n")
}

func (l *look) Row(cells []string, _ tw.Formatting) {
	for i, text := range cells {
		l.writeCell(i, l.widths[i]-Width(text), text)
	}
	_ = l.out.WriteByte('\n')
}

// continueWith adds rows to a table that has been rendered.
func (l *look) continueWith(rows [][]string) {
	for _, row := range rows {
		for i, text := range row {
			if len(text) > l.widths[i] { // no character is wider than its bytes
				l.widths[i] = max(l.widths[i], Width(text))
			}
		}
	}
	for _, row := range rows {
		l.Row(row, tw.Formatting{})
	}
}

func (l *look) writeCell(column, indent int, text string) {
	if column > 0 {
		_, _ = l.out.WriteString(" |")
	}
	l.pad(1 + indent)
	_, _ = l.out.WriteString(text)
}

func (l *look) pad(n int) {
	const spaces = "                                "
	for ; n > 0; n -= len(spaces) {
		_, _ = l.out.WriteString(spaces[:min(n, len(spaces))])
	}
}

func (*look) Config() tw.Rendition {
	return tw.Rendition{Borders: tw.BorderNone, Symbols: tw.NewSymbols(tw.StyleASCII)}
}

func (*look) Start(io.Writer) error            { return nil }
func (*look) Line(tw.Formatting)               {}
func (*look) Footer([][]string, tw.Formatting) {}
func (*look) Logger(*ll.Logger)                {}
func (*look) Close() error                     { return nil }
