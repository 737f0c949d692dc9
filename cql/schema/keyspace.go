package schema

import (
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

// KeyspaceKind says who made a keyspace, and where drivers find it described.
type KeyspaceKind uint8

// The kinds of keyspace. Only a UserKeyspace is stored, or can be changed.
const (
	UserKeyspace    KeyspaceKind = iota
	SystemKeyspace               // described in system_schema
	VirtualKeyspace              // described in system_virtual_schema
)

// Keyspace is a namespace of tables and user types.
type Keyspace struct {
	Name string
	Kind KeyspaceKind

	// Replication and DurableWrites are only echoed.
	Replication   map[string]string
	DurableWrites bool

	tables map[string]*Table
	types  map[string]*types.Type
}

// Table returns the named table, or nil.
func (k *Keyspace) Table(name string) *Table { return k.tables[name] }

// Tables returns the tables, sorted by name.
func (k *Keyspace) Tables() []*Table { return byName(k.tables) }

// SuggestTable returns a hint that names the table nearest to name, if one is
// near.
func (k *Keyspace) SuggestTable(name string) string { return suggest(name, k.tables) }

// Type returns the named user type, not frozen, or nil.
func (k *Keyspace) Type(name string) *types.Type { return k.types[name] }

// Types returns the user types, sorted by name.
func (k *Keyspace) Types() []*types.Type { return byName(k.types) }

// SuggestType returns a hint that names the user type nearest to name, if one
// is near.
func (k *Keyspace) SuggestType(name string) string { return suggest(name, k.types) }

// CheckModifiable refuses any change to a system keyspace or to its data.
func (k *Keyspace) CheckModifiable() error {
	if k.Kind != UserKeyspace {
		return cqlerr.Unauthorized.Errorf("%s keyspace is not user-modifiable.", k.Name)
	}
	return nil
}

// WithTable returns k with table added, or replacing the one of its name.
func (k *Keyspace) WithTable(table *Table) *Keyspace {
	changed := *k
	changed.tables = with(k.tables, table.Name, table)
	return &changed
}

// WithoutTable returns k without the named table.
func (k *Keyspace) WithoutTable(name string) *Keyspace {
	changed := *k
	changed.tables = without(k.tables, name)
	return &changed
}

// WithType returns k with a user type added, or replacing the one of its name.
// The caller updates the tables and types that use it.
func (k *Keyspace) WithType(userType *types.Type) *Keyspace {
	changed := *k
	changed.types = with(k.types, userType.Name, userType)
	return &changed
}

// WithoutType returns k without the named user type.
func (k *Keyspace) WithoutType(name string) *Keyspace {
	changed := *k
	changed.types = without(k.types, name)
	return &changed
}
