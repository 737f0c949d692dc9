package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/types"
)

// The stored form is documented in docs/format/schema.md. T is a storedTable
// when reading, and a table's cached encoding when writing.
type storedCatalog[T any] struct {
	HostID    uuid.UUID           `json:"host_id,omitzero"`
	Keyspaces []storedKeyspace[T] `json:"keyspaces"`
	Roles     []*Role             `json:"roles,omitempty"`
}

type storedKeyspace[T any] struct {
	Name          string            `json:"name"`
	Replication   map[string]string `json:"replication"`
	DurableWrites bool              `json:"durable_writes"`
	Types         []storedType      `json:"types,omitempty"`
	Tables        []T               `json:"tables,omitempty"`
}

type storedTable struct {
	Name      string         `json:"name"`
	ID        uuid.UUID      `json:"id"`
	StorageID uint32         `json:"storage_id"`
	Columns   []storedColumn `json:"columns"`
	Dropped   []storedColumn `json:"dropped,omitempty"`
	Indexes   []Index        `json:"indexes,omitempty"`
	Expiry    Expiry         `json:"expiry,omitzero"`
	ExpiryLog ExpiryLog      `json:"expiry_log,omitzero"`
	Options   Options        `json:"options"`
}

type storedColumn struct {
	ID         cell.ColumnID `json:"id"`
	Name       string        `json:"name"`
	Kind       ColumnKind    `json:"kind"`
	Type       storedType    `json:"type"`
	Descending bool          `json:"descending,omitempty"`
	DroppedAt  int64         `json:"dropped_at,omitempty"`
}

// Encode returns the stored form of c, which has no system keyspaces. A table
// is encoded once, however many catalogs it is part of.
func (c *Catalog) Encode() ([]byte, error) {
	stored := storedCatalog[json.RawMessage]{HostID: c.hostID, Roles: c.Roles()}
	for _, k := range c.Keyspaces() {
		if k.Kind != UserKeyspace {
			continue
		}
		keyspace := storedKeyspace[json.RawMessage]{
			Name: k.Name, Replication: k.Replication, DurableWrites: k.DurableWrites, Types: storeTypes(k.Types()),
		}
		for _, t := range k.Tables() {
			encoded, err := t.encode()
			if err != nil {
				return nil, fmt.Errorf("encode table %s: %w", t, err)
			}
			keyspace.Tables = append(keyspace.Tables, encoded)
		}
		stored.Keyspaces = append(stored.Keyspaces, keyspace)
	}
	return json.Marshal(stored)
}

func (t *Table) encode() ([]byte, error) {
	t.encodeOnce.Do(func() { t.encoded, t.encodeErr = json.Marshal(storeTable(t)) })
	return t.encoded, t.encodeErr
}

func storeTable(t *Table) storedTable {
	stored := storedTable{
		Name: t.Name, ID: t.ID, StorageID: t.StorageID,
		Indexes: t.Indexes, Expiry: t.Expiry, ExpiryLog: t.ExpiryLog, Options: t.Options,
	}
	for _, column := range t.Columns {
		stored.Columns = append(stored.Columns, storeColumn(column, 0))
	}
	for _, dropped := range t.Dropped {
		stored.Dropped = append(stored.Dropped, storeColumn(&dropped.Column, dropped.Timestamp))
	}
	return stored
}

func storeColumn(c *Column, droppedAt int64) storedColumn {
	return storedColumn{
		ID: c.ID, Name: c.Name, Kind: c.Kind, Type: storeType(c.Type), Descending: c.Descending, DroppedAt: droppedAt,
	}
}

// Decode reads what [Catalog.Encode] wrote. It refuses a field or a value that
// it does not know: to ignore what a later version meant could change answers.
func Decode(encoded []byte) (*Catalog, error) {
	var stored storedCatalog[storedTable]
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&stored); err != nil {
		return nil, fmt.Errorf("read schema: %w", err)
	}
	catalog := &Catalog{hostID: stored.HostID, keyspaces: map[string]*Keyspace{}}
	for _, k := range stored.Keyspaces {
		keyspace, err := loadKeyspace(k)
		if err != nil {
			return nil, fmt.Errorf("read schema: keyspace %s: %w", k.Name, err)
		}
		catalog.keyspaces[k.Name] = keyspace
	}
	return loadRoles(catalog, stored.Roles)
}

func loadRoles(catalog *Catalog, roles []*Role) (*Catalog, error) {
	if slices.Contains(roles, nil) {
		return nil, errors.New("read schema: a role is null")
	}
	catalog = catalog.WithRoles(roles...)
	for _, role := range roles {
		for _, name := range role.MemberOf {
			if catalog.Role(name) == nil {
				return nil, fmt.Errorf("read schema: role %s: member of unknown role %s", role.Name, name)
			}
		}
		for _, grant := range role.Grants {
			if !slices.Contains(resourceKinds, grant.On.Kind) {
				return nil, fmt.Errorf("read schema: role %s: unknown kind of resource %q", role.Name, grant.On.Kind)
			}
		}
	}
	return catalog, nil
}

func loadKeyspace(stored storedKeyspace[storedTable]) (*Keyspace, error) {
	k := &Keyspace{
		Name: stored.Name, Replication: stored.Replication, DurableWrites: stored.DurableWrites,
		tables: map[string]*Table{}, types: map[string]*types.Type{},
	}
	for _, t := range stored.Types {
		userType, err := t.load(k.Name)
		if err != nil {
			return nil, fmt.Errorf("type %s: %w", t.Name, err)
		}
		k.types[t.Name] = userType
	}
	for _, t := range stored.Tables {
		table, err := t.load(k.Name)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", t.Name, err)
		}
		k.tables[t.Name] = table
	}
	return k, nil
}

func (s *storedTable) load(keyspace string) (*Table, error) {
	d := Definition{
		Keyspace: keyspace, Name: s.Name, ID: s.ID, StorageID: s.StorageID,
		Indexes: s.Indexes, Expiry: s.Expiry, ExpiryLog: s.ExpiryLog, Options: s.Options,
	}
	for i, c := range slices.Concat(s.Columns, s.Dropped) {
		columnType, err := c.Type.load(keyspace)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", c.Name, err)
		}
		if !slices.Contains(columnKinds, c.Kind) {
			return nil, fmt.Errorf("column %s: unknown kind %q", c.Name, c.Kind)
		}
		column := Column{Name: c.Name, Type: columnType, Kind: c.Kind, ID: c.ID, Descending: c.Descending}
		if i < len(s.Columns) {
			d.Columns = append(d.Columns, column)
		} else {
			d.Dropped = append(d.Dropped, DroppedColumn{Column: column, Timestamp: c.DroppedAt})
		}
	}
	table := NewTable(d)
	if len(table.PartitionKey) == 0 {
		return nil, fmt.Errorf("none of its %d columns is a partition key", len(s.Columns))
	}
	return table, errors.Join(table.checkIndexes(), table.checkRules())
}
