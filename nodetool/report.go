package nodetool

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/internal/choice"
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
	switch f {
	case formatJSON:
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(document)
	case formatYAML:
		encoder := yaml.NewEncoder(out)
		encoder.SetIndent(2)
		return errors.Join(encoder.Encode(document), encoder.Close())
	default:
		var text strings.Builder
		describe(&text)
		_, err := io.WriteString(out, text.String())
		return err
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
	}
	return fmt.Sprint(field.Value)
}

func humanBytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
