package texttable

import (
	"fmt"
	"io"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// Width returns how many columns of a terminal text takes. Colour takes none.
func Width(text string) int {
	if isPlain(text) {
		return len(text)
	}
	return twwidth.WidthNoCache(text)
}

// PrintExpanded prints each row as a list of names and values, under its
// number. The first row's is first.
func PrintExpanded(w io.Writer, header []string, rows [][]string, first int) error {
	nameWidth, valueWidth := widest(header), 0
	for _, row := range rows {
		valueWidth = max(valueWidth, widest(row))
	}
	rule := strings.Repeat("-", nameWidth+2) + "+" + strings.Repeat("-", valueWidth+2)
	for i, row := range rows {
		text := fmt.Appendf(nil, "@ Row %d\n%s\n", first+i, rule)
		for j, value := range row {
			text = fmt.Appendf(text, " %s | %s\n", padded(header[j], nameWidth), value)
		}
		if _, err := w.Write(append(text, '\n')); err != nil {
			return err
		}
	}
	return nil
}

// Columns lays names out from top to bottom, in as many columns as fit in width.
func Columns(names []string, width int) []string {
	each := widest(names) + 2
	perLine := max(1, width/each)
	lines := make([]string, (len(names)+perLine-1)/perLine)
	for i, name := range names {
		if i+len(lines) < len(names) {
			name = padded(name, each)
		}
		lines[i%len(lines)] += name
	}
	return lines
}

func widest(texts []string) (width int) {
	for _, text := range texts {
		width = max(width, Width(text))
	}
	return width
}

func padded(text string, width int) string { return text + strings.Repeat(" ", width-Width(text)) }
