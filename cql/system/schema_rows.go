package system

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql/schema"
)

// perKeyspace returns the source of a table with a partition for each keyspace
// of the given kinds.
func perKeyspace(kinds []schema.KeyspaceKind, list func(schema.Scan, *schema.Keyspace) []schema.Record) schema.Source {
	return schema.Listed(func(_ context.Context, scan schema.Scan) ([]schema.Record, error) {
		var records []schema.Record
		for _, keyspace := range scan.Catalog.Keyspaces() {
			if slices.Contains(kinds, keyspace.Kind) && scan.Wants(keyspace.Name) {
				records = appendKeyed(records, "keyspace_name", keyspace.Name, list(scan, keyspace))
			}
		}
		return records, nil
	})
}

// perTable is perKeyspace for a table whose clustering key starts with table_name.
func perTable(kinds []schema.KeyspaceKind, list func(*schema.Table) []schema.Record) schema.Source {
	return perKeyspace(kinds, func(scan schema.Scan, keyspace *schema.Keyspace) []schema.Record {
		var records []schema.Record
		for _, table := range keyspace.Tables() {
			if scan.Wants(keyspace.Name, table.Name) {
				records = appendKeyed(records, "table_name", table.Name, list(table))
			}
		}
		return records
	})
}

func appendKeyed(records []schema.Record, column, value string, more []schema.Record) []schema.Record {
	for _, record := range more {
		record[column] = value
	}
	return append(records, more...)
}

func keyspaceRecords(_ schema.Scan, keyspace *schema.Keyspace) []schema.Record {
	return []schema.Record{{"durable_writes": keyspace.DurableWrites, "replication": keyspace.Replication}}
}

func virtualKeyspaceRecords(schema.Scan, *schema.Keyspace) []schema.Record {
	return []schema.Record{{}}
}

func typeRecords(_ schema.Scan, keyspace *schema.Keyspace) []schema.Record {
	var records []schema.Record
	for _, t := range keyspace.Types() {
		fieldTypes := make([]string, len(t.Elems))
		for i, field := range t.Elems {
			fieldTypes[i] = field.String()
		}
		records = append(records, schema.Record{"type_name": t.Name, "field_names": t.FieldNames, "field_types": fieldTypes})
	}
	return records
}

func indexRecords(table *schema.Table) []schema.Record {
	var records []schema.Record
	for _, x := range table.Indexes {
		kind, options := "COMPOSITES", map[string]string{"target": x.Target()}
		if maps.Copy(options, x.Options); x.IsSAI() {
			kind, options["class_name"] = "CUSTOM", x.Class
		}
		records = append(records, schema.Record{"index_name": x.Name, "kind": kind, "options": options})
	}
	return records
}

func tableRecords(table *schema.Table) []schema.Record {
	// Without "compound", drivers take the table for compact storage.
	flags := []string{"compound"}
	if table.IsCounter() {
		flags = append(flags, "counter")
	}
	record := schema.Record{"id": table.ID, "flags": flags, "dclocal_read_repair_chance": 0.0, "read_repair_chance": 0.0}
	for _, option := range table.Options.Standard() {
		value := reflect.ValueOf(option.Field).Elem()
		if value.Kind() == reflect.Map && value.IsNil() {
			value = reflect.MakeMap(value.Type()) // drivers expect no null here
		}
		record[option.Name] = value.Interface()
	}
	// Cassandra leaves its newest options null while they are at their defaults.
	for name, unset := range map[string]any{"allow_auto_snapshot": true, "cdc": false, "incremental_backups": true, "memtable": "default"} {
		if record[name] == unset {
			delete(record, name)
		}
	}
	return []schema.Record{record}
}

func virtualTableRecords(table *schema.Table) []schema.Record {
	return []schema.Record{{"comment": table.Options.Comment}}
}

func columnRecords(table *schema.Table) []schema.Record {
	records := make([]schema.Record, len(table.Columns))
	for i, column := range table.Columns {
		order := "none"
		if column.Kind == schema.Clustering {
			order = strings.ToLower(column.Order())
		}
		records[i] = schema.Record{
			"column_name": column.Name, "column_name_bytes": []byte(column.Name), "clustering_order": order,
			"kind": string(column.Kind), "position": int32(column.Position), "type": column.Type.String(),
		}
	}
	return records
}

func droppedRecords(table *schema.Table) []schema.Record {
	var records []schema.Record
	for _, column := range table.LastDropped() {
		records = append(records, schema.Record{
			"column_name": column.Name, "dropped_time": time.UnixMicro(column.Timestamp),
			"kind": string(column.Kind), "type": column.Type.String(),
		})
	}
	return records
}
