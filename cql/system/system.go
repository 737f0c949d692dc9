// Package system defines the system keyspaces that Cassandra's drivers read.
//
// Their tables are virtual: rows are computed from the catalog and the
// request's context, and nothing in them is stored or can be changed.
package system

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Keyspaces returns system, system_schema and system_virtual_schema.
func Keyspaces() []*schema.Keyspace {
	return []*schema.Keyspace{nodeKeyspace(), schemaKeyspace(), virtualSchemaKeyspace()}
}

var (
	textList = types.ListOf(types.Text).Freeze()
	textMap  = types.MapOf(types.Text, types.Text).Freeze()
	textSet  = types.SetOf(types.Text)
)

// table defines a table. Each key is a list of names, which all have types in
// columns.
type table struct {
	name, comment         string
	partition, clustering string
	columns               columns

	// source is nil if the table is always empty.
	source schema.Source
}

// columns lists column names, parted by spaces, under their type.
type columns map[*types.Type]string

func (t table) build(keyspace string) *schema.Table {
	typeOf := map[string]*types.Type{}
	for columnType, names := range t.columns {
		for name := range strings.FieldsSeq(names) {
			typeOf[name] = columnType
		}
	}
	var fields []schema.Field
	take := func(names []string) int {
		for _, name := range names {
			fields = append(fields, schema.Field{Name: name, Type: typeOf[name]})
			delete(typeOf, name)
		}
		return len(names)
	}
	partitionKeys := take(strings.Fields(t.partition))
	clusterings := take(strings.Fields(t.clustering))
	take(slices.Sorted(maps.Keys(typeOf)))
	if t.source == nil {
		t.source = func(context.Context, schema.Scan, func([][]byte) bool) error { return nil }
	}
	return schema.NewVirtualTable(keyspace, t.name, t.comment, partitionKeys, clusterings, fields, t.source)
}

func newKeyspace(name string, kind schema.KeyspaceKind, tables ...table) *schema.Keyspace {
	keyspace := &schema.Keyspace{Name: name, Kind: kind}
	if kind == schema.SystemKeyspace {
		keyspace.Replication = map[string]string{"class": "org.apache.cassandra.locator.LocalStrategy"}
		keyspace.DurableWrites = true
	}
	for _, t := range tables {
		keyspace = keyspace.WithTable(t.build(name))
	}
	return keyspace
}
