package system_test

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/system"
)

func TestRows(t *testing.T) {
	catalog := new(schema.Catalog).With(system.Keyspaces()...)
	ctx := system.WithEndpoint(t.Context(), netip.MustParseAddrPort("127.0.0.2:9999"))
	values := map[string][]string{}
	for _, keyspace := range catalog.Keyspaces() {
		for _, table := range keyspace.Tables() {
			err := table.Source(ctx, schema.Scan{Catalog: catalog, Table: table}, func(row [][]byte) bool {
				for i, column := range table.Columns {
					name := table.String() + "." + column.Name
					values[name] = append(values[name], column.Type.CQL(row[i]))
				}
				return true
			})
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	for name, want := range map[string][]string{
		"system.local.rpc_address":                {"'127.0.0.2'"},
		"system.local.rpc_port":                   {"9999"},
		"system.local.schema_version":             {catalog.Version().String()},
		"system_schema.keyspaces.keyspace_name":   {"'system_schema'", "'system'"},
		"system_virtual_schema.tables.table_name": {"'columns'", "'keyspaces'", "'tables'"},
	} {
		if !slices.Equal(values[name], want) {
			t.Errorf("%s = %v, want %v", name, values[name], want)
		}
	}
}
