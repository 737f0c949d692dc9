package texttable

import (
	"bufio"
	"io"
	"strings"

	"github.com/olekukonko/ll"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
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
		gap := l.startCell(i, name, ctx)
		_, _ = l.out.WriteString(name)
		if i < len(l.widths)-1 {
			l.pad(gap)
		}
		rules[i] = strings.Repeat("-", l.widths[i]+2)
	}
	_, _ = l.out.WriteString("\n" + strings.Join(rules, "+") + "\n")
}

func (l *look) Row(cells []string, ctx tw.Formatting) {
	for i, text := range cells {
		l.pad(l.startCell(i, text, ctx))
		_, _ = l.out.WriteString(text)
	}
	_ = l.out.WriteByte('\n')
}

// startCell writes what precedes a column, and returns the room that text
// leaves in it.
func (l *look) startCell(column int, text string, ctx tw.Formatting) int {
	if column > 0 {
		_, _ = l.out.WriteString(" |")
	}
	l.pad(1)
	l.widths[column] = max(l.widths[column], ctx.Row.Widths.Get(column))
	return l.widths[column] - twwidth.Width(text)
}

func (l *look) pad(n int) {
	for range n {
		_ = l.out.WriteByte(' ')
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
