package nodetool

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/inspect"
	"github.com/mayfly-db/mayfly/internal/choice"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// format is a way to print a report.
type format string

const (
	formatText  format = "text"
	formatJSON  format = "json"
	formatYAML  format = "yaml"
	formatTable format = "table"
)

// formatFlag adds -F to cmd. Every report has text, JSON and YAML.
func formatFlag(cmd *cobra.Command, others ...format) *format {
	chosen := formatText
	all := append([]format{formatText, formatJSON, formatYAML}, others...)
	cmd.Flags().VarP(choice.Of(&chosen, all...), "format", "F", "how to print the report")
	return &chosen
}

// print writes document as JSON or YAML if f says so, and otherwise the text
// that describe makes.
func (f format) print(out io.Writer, document any, describe func(io.Writer)) error {
	var text strings.Builder
	if f == formatText {
		describe(&text)
		_, err := io.WriteString(out, texttable.EscapeLines(text.String()))
		return err
	}
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	safe := texttable.EscapeJSON(text.String())
	if f == formatYAML {
		return printYAML(out, safe)
	}
	_, err := io.WriteString(out, safe)
	return err
}

// printYAML starts from JSON, so that the two have the same names.
func printYAML(out io.Writer, jsonText string) error {
	var document any
	if err := yaml.Unmarshal([]byte(jsonText), &document); err != nil {
		return err
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(document), encoder.Close())
}

// documents returns the document of each row.
func documents[R any](rows []R) any {
	all := make([]map[string]any, len(rows))
	for i, row := range rows {
		all[i] = document(admin.Fields(row))
	}
	return all
}

// silent describes the result of a command that prints nothing if it succeeds.
func silent[R any](io.Writer, R) {}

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

// document returns the fields by column name, for JSON and YAML.
func document(fields []admin.Field) map[string]any {
	named := make(map[string]any, len(fields))
	for _, field := range fields {
		named[field.Column] = field.Value
	}
	return named
}

// formatValue spells a field's value as Cassandra's nodetool does.
func formatValue(field admin.Field, human bool) string {
	switch value := field.Value.(type) {
	case float64:
		if field.Tag.Get("unit") == "ms" {
			return fmt.Sprintf("%.3f ms", value)
		}
		return fmt.Sprintf("%.5f", value)
	case int64:
		if human && field.Tag.Get("unit") == "bytes" {
			return humanBytes(value)
		}
	case []int64:
		texts := make([]string, len(value))
		for i, n := range value {
			texts[i] = formatValue(admin.Field{Value: n, Tag: field.Tag}, human)
		}
		return "[" + strings.Join(texts, ", ") + "]"
	case time.Time:
		return formatTime(value)
	case nil:
		return ""
	}
	return fmt.Sprint(field.Value)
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
