package nodetool

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/mayfly-db/mayfly/cql/admin"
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
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(jsonText), &document); err != nil {
		return err
	}
	useBlockStyle(&document)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(&document), encoder.Close()); err != nil {
		return err
	}
	_, err := io.WriteString(out, texttable.EscapeJSON(text.String()))
	return err
}

// useBlockStyle leaves in double quotes only the text that needs escapes, which
// are then the same as JSON's.
func useBlockStyle(node *yaml.Node) {
	if texttable.Escape(node.Value) == node.Value {
		node.Style = 0
	}
	for _, child := range node.Content {
		useBlockStyle(child)
	}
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
