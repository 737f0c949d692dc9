package system

import (
	"maps"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// describedInSchema is the kinds of keyspace that system_schema describes.
var describedInSchema = []schema.KeyspaceKind{schema.UserKeyspace, schema.SystemKeyspace}

func schemaKeyspace() *schema.Keyspace {
	return newKeyspace("system_schema", schema.SystemKeyspace,
		schemaTable("keyspaces", "Keyspaces", "", perKeyspace(describedInSchema, keyspaceRecords),
			columns{types.Boolean: "durable_writes", textMap: "replication"}),
		schemaTable("tables", "Tables", "table_name", perTable(describedInSchema, tableRecords),
			withOptions(columns{textSet.Freeze(): "flags"})),
		columnsTable(describedInSchema),
		schemaTable("dropped_columns", "Dropped columns", "table_name column_name", perTable(describedInSchema, droppedRecords),
			columns{types.Timestamp: "dropped_time", types.Text: "kind type"}),
		schemaTable("types", "User types", "type_name", perKeyspace(describedInSchema, typeRecords),
			columns{textList: "field_names field_types"}),
		schemaTable("indexes", "Secondary indexes", "table_name index_name", perTable(describedInSchema, indexRecords),
			columns{types.Text: "kind", textMap: "options"}),

		// Drivers read these whether or not there can be anything in them.
		schemaTable("triggers", "Triggers", "table_name trigger_name", nil, columns{textMap: "options"}),
		schemaTable("views", "Materialized views", "view_name", nil, withOptions(columns{
			types.UUID: "base_table_id", types.Text: "base_table_name where_clause", types.Boolean: "include_all_columns",
		})),
		schemaTable("column_masks", "Column masks", "table_name column_name", nil, columns{
			types.Text:                           "function_keyspace function_name",
			textList:                             "function_argument_types function_argument_values",
			types.ListOf(types.Boolean).Freeze(): "function_argument_nulls",
		}),
		table{
			name: "functions", comment: "User functions", partition: "keyspace_name", clustering: "function_name argument_types",
			columns: columns{
				types.Text:    "keyspace_name function_name body language return_type",
				textList:      "argument_types argument_names",
				types.Boolean: "called_on_null_input",
			},
		},
		table{
			name: "aggregates", comment: "User aggregates", partition: "keyspace_name", clustering: "aggregate_name argument_types",
			columns: columns{
				types.Text: "keyspace_name aggregate_name final_func initcond return_type state_func state_type",
				textList:   "argument_types",
			},
		},
	)
}

func virtualSchemaKeyspace() *schema.Keyspace {
	kinds := []schema.KeyspaceKind{schema.VirtualKeyspace}
	return newKeyspace("system_virtual_schema", schema.VirtualKeyspace,
		schemaTable("keyspaces", "Virtual keyspaces", "", perKeyspace(kinds, virtualKeyspaceRecords), columns{}),
		schemaTable("tables", "Virtual tables", "table_name", perTable(kinds, virtualTableRecords), columns{types.Text: "comment"}),
		columnsTable(kinds),
	)
}

// schemaTable is partitioned by keyspace_name, and its clustering key is text.
func schemaTable(name, comment, clustering string, source schema.Source, others columns) table {
	all := maps.Clone(others)
	all[types.Text] += " keyspace_name " + clustering
	return table{name: name, comment: comment, partition: "keyspace_name", clustering: clustering, columns: all, source: source}
}

func columnsTable(kinds []schema.KeyspaceKind) table {
	return schemaTable("columns", "Columns", "table_name column_name", perTable(kinds, columnRecords),
		columns{types.Text: "clustering_order kind type", types.Blob: "column_name_bytes", types.Int: "position"})
}

// withOptions adds the columns that tables and views share.
func withOptions(all columns) columns {
	all[types.UUID] += " id"
	all[types.Double] += " dclocal_read_repair_chance read_repair_chance"
	for _, option := range new(schema.Options).Standard() {
		all[optionType(option)] += " " + option.Name
	}
	return all
}

func optionType(option schema.Option) *types.Type {
	switch option.Field.(type) {
	case *bool:
		return types.Boolean
	case *int32:
		return types.Int
	case *float64:
		return types.Double
	case *map[string]string:
		return textMap
	case *map[string][]byte:
		return types.MapOf(types.Text, types.Blob).Freeze()
	default:
		return types.Text
	}
}
