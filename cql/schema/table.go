package schema

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

// ColumnKind is a column's part in its table, in the words of system_schema.
type ColumnKind string

// The kinds of column.
const (
	PartitionKey ColumnKind = "partition_key"
	Clustering   ColumnKind = "clustering"
	Static       ColumnKind = "static"
	Regular      ColumnKind = "regular"
)

// columnKinds is in the order of SELECT *.
var columnKinds = []ColumnKind{PartitionKey, Clustering, Static, Regular}

// Column is a column of a table.
type Column struct {
	Name string
	Type *types.Type
	Kind ColumnKind

	// ID names the column's cells. It is positive, and unique in the table's
	// whole history.
	ID cell.ColumnID

	// Descending is the order of a clustering column.
	Descending bool

	// Index is the column's place in [Table.Columns]. Position is its place in
	// the partition key or the clustering key, and -1 for other columns.
	// [NewTable] sets both.
	Index, Position int
}

// IsKey reports whether c is part of the primary key.
func (c *Column) IsKey() bool { return c.Kind == PartitionKey || c.Kind == Clustering }

// DroppedColumn records a column that ALTER TABLE dropped.
type DroppedColumn struct {
	Column

	// Timestamp is when, in microseconds. It is only echoed: the column's ID
	// is what hides its cells.
	Timestamp int64
}

// Order returns ASC or DESC.
func (c *Column) Order() string {
	if c.Descending {
		return "DESC"
	}
	return "ASC"
}

// Definition is what a [Table] is made from.
type Definition struct {
	Keyspace, Name string

	// ID is the id that clients see. StorageID is the engine's, and is zero in
	// a virtual table.
	ID        uuid.UUID
	StorageID uint32

	// Columns has the key columns of each kind in the key's order.
	Columns []Column
	Dropped []DroppedColumn // oldest first
	Indexes []Index         // sorted by name
	Expiry  Expiry
	Options Options

	ExpiryLog ExpiryLog

	// Source gives the rows of a virtual table, and is nil in a stored one.
	Source Source
}

// Table is a stored or virtual table.
type Table struct {
	Keyspace, Name string
	ID             uuid.UUID
	StorageID      uint32
	Dropped        []DroppedColumn
	Indexes        []Index
	Expiry         Expiry
	ExpiryLog      ExpiryLog
	Options        Options
	Source         Source

	// Columns is in the order of SELECT *: partition key, clustering, static,
	// regular. The last two are each sorted by name.
	Columns []*Column

	// These four are consecutive slices of Columns.
	PartitionKey, Clustering, Static, Regular []*Column

	byName map[string]*Column

	encodeOnce sync.Once
	encoded    []byte
	encodeErr  error

	measureOnce sync.Once
	size        int
}

// NewTable returns the table that d defines. It checks none of CQL's rules.
func NewTable(d Definition) *Table {
	t := &Table{
		Keyspace: d.Keyspace, Name: d.Name, ID: d.ID, StorageID: d.StorageID,
		Dropped: d.Dropped, Indexes: d.Indexes, Expiry: d.Expiry, ExpiryLog: d.ExpiryLog, Options: d.Options, Source: d.Source,
		byName: make(map[string]*Column, len(d.Columns)),
	}
	columns := slices.Clone(d.Columns)
	slices.SortStableFunc(columns, selectOrder)
	count := map[ColumnKind]int{}
	for i := range columns {
		column := &columns[i]
		column.Index, column.Position = i, -1
		if column.IsKey() {
			column.Position = count[column.Kind]
		}
		count[column.Kind]++
		t.Columns = append(t.Columns, column)
		t.byName[column.Name] = column
	}
	rest := t.Columns
	for i, group := range []*[]*Column{&t.PartitionKey, &t.Clustering, &t.Static, &t.Regular} {
		n := count[columnKinds[i]]
		*group, rest = rest[:n:n], rest[n:]
	}
	return t
}

func selectOrder(a, b Column) int {
	if a.Kind != b.Kind || a.IsKey() {
		return cmp.Compare(slices.Index(columnKinds, a.Kind), slices.Index(columnKinds, b.Kind))
	}
	return strings.Compare(a.Name, b.Name)
}

// Definition returns t's definition, whose slices the caller may change.
func (t *Table) Definition() Definition {
	columns := make([]Column, len(t.Columns))
	for i, column := range t.Columns {
		columns[i] = *column
	}
	return Definition{
		Keyspace: t.Keyspace, Name: t.Name, ID: t.ID, StorageID: t.StorageID,
		Columns: columns, Dropped: slices.Clone(t.Dropped), Indexes: slices.Clone(t.Indexes),
		Expiry: t.Expiry, ExpiryLog: t.ExpiryLog, Options: t.Options, Source: t.Source,
	}
}

// String returns the table's qualified name in CQL's syntax.
func (t *Table) String() string { return types.QuoteName(t.Keyspace) + "." + types.QuoteName(t.Name) }

// Column returns the named column, or the error that a query naming it gets.
func (t *Table) Column(name string) (*Column, error) {
	if column := t.byName[name]; column != nil {
		return column, nil
	}
	return nil, cqlerr.Invalid.Errorf("Undefined column name %s in table %s%s",
		types.QuoteName(name), t, t.SuggestColumn(name))
}

// FindColumn returns the named column, or nil.
func (t *Table) FindColumn(name string) *Column { return t.byName[name] }

// SuggestColumn returns a hint that names the column nearest to name, if one is
// near.
func (t *Table) SuggestColumn(name string) string { return suggest(name, t.byName) }

// PrimaryKey returns the partition key columns, then the clustering columns.
func (t *Table) PrimaryKey() []*Column {
	n := len(t.PartitionKey) + len(t.Clustering)
	return t.Columns[:n:n]
}

// IsCounter reports whether t's columns, keys aside, are counters. They all are,
// or none is.
func (t *Table) IsCounter() bool {
	return t.Columns[len(t.Columns)-1].Type == types.Counter ||
		len(t.Dropped) > 0 && t.Dropped[0].Type == types.Counter
}

// LastDropped returns, sorted by name, the latest drop of each column name.
func (t *Table) LastDropped() []DroppedColumn {
	latest := map[string]DroppedColumn{}
	for _, column := range t.Dropped {
		latest[column.Name] = column
	}
	return byName(latest)
}

// LastColumnID returns the highest ID that a column of t has ever had.
func (t *Table) LastColumnID() cell.ColumnID {
	var last cell.ColumnID
	for _, column := range t.Columns {
		last = max(last, column.ID)
	}
	for _, column := range t.Dropped {
		last = max(last, column.ID)
	}
	return last
}
