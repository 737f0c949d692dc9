package nodetool

import (
	"fmt"
	"io"
	"iter"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/inspect"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// columns lines text up in columns, as Cassandra's nodetool does.
type columns struct {
	writer *tabwriter.Writer
	indent string
}

func newColumns(out io.Writer, indent string) columns {
	return columns{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), indent}
}

// row adds a line. Its cells may hold stored text.
func (c columns) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = texttable.Escape(fmt.Sprint(cell))
	}
	fmt.Fprintln(c.writer, c.indent+strings.TrimRight(strings.Join(texts, "\t"), "\t"))
}

// end prints the lines. Reports are built in memory, where no write fails.
func (c columns) end() { _ = c.writer.Flush() }

// byTable yields the rows of each table in turn.
func byTable[R any](rows []R, name func(R) admin.TableName) iter.Seq[[]R] {
	return runs(rows, func(a, b R) bool { return name(a) == name(b) })
}

// runs yields each longest run of items that belong with its first.
func runs[R any](items []R, together func(a, b R) bool) iter.Seq[[]R] {
	return func(yield func([]R) bool) {
		for rest := items; len(rest) > 0; {
			n := 1
			for n < len(rest) && together(rest[0], rest[n]) {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func humanBytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// formatTime spells a time, or a dash for none.
func formatTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return inspect.FormatTime(t)
}

// formatWhen spells a time and its distance from now.
func formatWhen(t, now time.Time) string {
	if t.After(now) {
		return fmt.Sprintf("%s (in %s)", formatTime(t), formatWait(t.Sub(now)))
	}
	return formatTime(t)
}

// formatWait gives the two largest units of d, as 9d23h.
func formatWait(d time.Duration) string {
	units := []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}, {time.Millisecond, "ms"}}
	for len(units) > 2 && d < units[0].size {
		units = units[1:]
	}
	var text string
	for _, unit := range units[:2] {
		if d >= unit.size {
			text += fmt.Sprintf("%d%s", d/unit.size, unit.name)
		}
		d %= unit.size
	}
	return text
}

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

// count spells a number of things.
func count(n int64, thing string) string { return english.Plural(int(n), thing, "") }

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
