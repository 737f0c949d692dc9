package schema

import (
	"context"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Source computes the rows of a virtual table, and yields them until yield
// returns false. They come in a stored table's order: by token, partition key,
// then clustering. A row has a value for each of the table's Columns, and is
// borrowed until yield returns.
type Source func(ctx context.Context, scan Scan, yield func(row [][]byte) bool) error

// Scan is a read of a virtual table.
type Scan struct {
	Catalog *Catalog
	Table   *Table

	// Role is who reads; empty means the store's owner.
	Role string

	// Key holds, by [Column.Index], the values that the query requires of key
	// columns. A nil or missing one is not restricted. It only saves work: a
	// Source may yield other rows too, and the caller filters them out.
	Key [][]byte
}

// Wants reports whether the scan has a use for rows whose leading key columns,
// serialized, have these values.
func (s Scan) Wants(key ...string) bool {
	for i, value := range key[:min(len(key), len(s.Key))] {
		if s.Key[i] != nil && string(s.Key[i]) != value {
			return false
		}
	}
	return true
}

// NewVirtualTable returns a table whose rows come from source. The first
// partitionKeys of the columns are its partition key, and the next clusterings
// its clustering key.
func NewVirtualTable(keyspace, name, comment string, partitionKeys, clusterings int, fields []Field, source Source) *Table {
	d := Definition{
		Keyspace: keyspace, Name: name, Options: DefaultOptions(), Source: source,
		ID: uuid.NewMD5(uuid.Nil, []byte(keyspace+"."+name)),
	}
	d.Options.Comment, d.Options.GraceSeconds = comment, 0
	for i, field := range fields {
		column := Column{Name: field.Name, Type: field.Type, Kind: Regular, ID: cell.ColumnID(i + 1)}
		switch {
		case i < partitionKeys:
			column.Kind = PartitionKey
		case i < partitionKeys+clusterings:
			column.Kind = Clustering
		}
		d.Columns = append(d.Columns, column)
	}
	return NewTable(d)
}

// Field is the name and type of a virtual table's column.
type Field struct {
	Name string
	Type *types.Type
}

// NewVirtualKeyspace returns a [VirtualKeyspace] that holds the tables.
func NewVirtualKeyspace(name string, tables ...*Table) *Keyspace {
	keyspace := &Keyspace{Name: name, Kind: VirtualKeyspace}
	for _, table := range tables {
		keyspace = keyspace.WithTable(table)
	}
	return keyspace
}
