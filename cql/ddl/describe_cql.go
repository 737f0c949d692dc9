package ddl

import (
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// The layout is Cassandra's to the space, because tools compare schemas as text.

const indent = "\n    "

func keyspaceCQL(keyspace *schema.Keyspace) string {
	name := types.QuoteName(keyspace.Name)
	if keyspace.Kind == schema.VirtualKeyspace {
		return forReference("Keyspace", "keyspace", name, "VIRTUAL KEYSPACE "+name+";")
	}
	settings := maps.Clone(keyspace.Replication)
	delete(settings, "class")
	class := "'class': " + types.QuoteString(strings.TrimPrefix(keyspace.Replication["class"], replicationPackage))
	replication := append([]string{class}, entries(settings, types.QuoteString)...)
	return fmt.Sprintf("CREATE KEYSPACE %s WITH replication = {%s}  AND durable_writes = %t;",
		name, strings.Join(replication, ", "), keyspace.DurableWrites)
}

// forReference comments out the structure of something that no statement creates.
func forReference(title, noun, name, structure string) string {
	return fmt.Sprintf("/*\nWarning: %s %s is a virtual %s and cannot be recreated with CQL.\nStructure, for reference:\n%s\n*/",
		title, name, noun, structure)
}

func typeCQL(t *types.Type) string {
	fields := make([]string, len(t.Elems))
	for i, field := range t.Elems {
		fields[i] = types.QuoteName(t.FieldNames[i]) + " " + field.String()
	}
	return "CREATE TYPE " + types.QuoteName(t.Keyspace) + "." + types.QuoteName(t.Name) + " " + block(fields) + ";"
}

func virtualTableCQL(table *schema.Table) string {
	clauses := append(clusteringOrder(table), "comment = "+types.QuoteString(table.Options.Comment))
	return forReference("Table", "table", table.String(), "VIRTUAL "+tableBody(table, declared(table), clauses))
}

// tableCQL with internals also gives the table's id, and replays its drops.
func tableCQL(table *schema.Table, internals bool) string {
	var clauses, history []string
	columns := declared(table)
	if internals {
		clauses = append(clauses, "ID = "+table.ID.String())
		columns, history = replayDrops(table)
	}
	clauses = append(clauses, clusteringOrder(table)...)
	for _, option := range table.Options.Standard() {
		clauses = append(clauses, option.Name+" = "+optionCQL(option.Field))
	}
	for _, option := range table.Options.Own() {
		if !reflect.ValueOf(option.Field).Elem().IsZero() {
			clauses = append(clauses, option.Name+" = "+optionCQL(option.Field))
		}
	}
	return "CREATE " + tableBody(table, columns, clauses) + strings.Join(history, "")
}

// declared returns the columns as DESCRIBE lists them: as SELECT * does, except
// that among the static and the regular ones, multi-cell columns come last.
func declared(table *schema.Table) []*schema.Column {
	columns := slices.Clone(table.PrimaryKey())
	for _, group := range [][]*schema.Column{table.Static, table.Regular} {
		for _, multiCell := range []bool{false, true} {
			for _, column := range group {
				if column.Type.IsMultiCell() == multiCell {
					columns = append(columns, column)
				}
			}
		}
	}
	return columns
}

// replayDrops returns the columns to create the table with, and the statements
// that then drop some and add some back.
func replayDrops(table *schema.Table) (columns []*schema.Column, history []string) {
	columns = declared(table)
	for _, gone := range table.LastDropped() {
		successor := table.FindColumn(gone.Name)
		if successor != nil && successor.IsKey() {
			continue // a key column was renamed to it, and cannot be dropped
		}
		history = append(history, fmt.Sprintf("\nALTER TABLE %s DROP %s USING TIMESTAMP %d;", table, types.QuoteName(gone.Name), gone.Timestamp))
		if successor == nil {
			columns = append(columns, &gone.Column)
		} else {
			history = append(history, fmt.Sprintf("\nALTER TABLE %s ADD %s;", table, columnCQL(successor)))
		}
	}
	return columns, history
}

func tableBody(table *schema.Table, columns []*schema.Column, clauses []string) string {
	lines := each(columns, columnCQL)
	if key := table.PrimaryKey(); len(key) == 1 {
		lines[0] += " PRIMARY KEY"
	} else {
		parts := each(key, func(c *schema.Column) string { return types.QuoteName(c.Name) })
		if n := len(table.PartitionKey); n > 1 {
			parts = slices.Replace(parts, 0, n, "("+strings.Join(parts[:n], ", ")+")")
		}
		lines = append(lines, "PRIMARY KEY ("+strings.Join(parts, ", ")+")")
	}
	return "TABLE " + table.String() + " " + block(lines) + " WITH " + strings.Join(clauses, indent+"AND ") + ";"
}

func columnCQL(column *schema.Column) string {
	text := types.QuoteName(column.Name) + " " + column.Type.String()
	if column.Kind == schema.Static {
		text += " static"
	}
	return text
}

// clusteringOrder returns one clause, or none if there is no clustering key.
func clusteringOrder(table *schema.Table) []string {
	if len(table.Clustering) == 0 {
		return nil
	}
	order := each(table.Clustering, func(c *schema.Column) string { return types.QuoteName(c.Name) + " " + c.Order() })
	return []string{"CLUSTERING ORDER BY (" + strings.Join(order, ", ") + ")"}
}

func optionCQL(field any) string {
	switch field := field.(type) {
	case *string:
		return types.QuoteString(*field)
	case *bool:
		return strconv.FormatBool(*field)
	case *int32:
		return strconv.Itoa(int(*field))
	case *float64:
		return formatDouble(*field)
	case *time.Duration:
		return types.QuoteString(types.PeriodSpan(*field).String())
	case *map[string]string:
		return types.QuoteMap(*field)
	case *map[string][]byte:
		return "{" + strings.Join(entries(*field, func(blob []byte) string { return "0x" + hex.EncodeToString(blob) }), ", ") + "}"
	}
	panic(fmt.Sprintf("table option of type %T", field))
}

// formatDouble writes x as Cassandra does: 1.0, 0.01, 1.0E-4.
func formatDouble(x float64) string {
	encoded, _ := types.Double.Encode(x) // every float64 is a double
	return types.Double.CQL(encoded)
}

func entries[T any](m map[string]T, format func(T) string) []string {
	return each(slices.Sorted(maps.Keys(m)), func(key string) string { return types.QuoteString(key) + ": " + format(m[key]) })
}

func block(lines []string) string { return "(" + indent + strings.Join(lines, ","+indent) + "\n)" }

func each[T any](items []T, format func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return texts
}
