// Package schema describes a store's keyspaces, tables, user types and roles.
//
// A [Catalog] and all that it points to are immutable, so readers share them
// without locks. A change makes a new Catalog that shares whatever it left
// alone: while a lookup returns the same *[Table], a plan made for that table
// is still good.
package schema

import (
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// Catalog is the whole schema at one moment. The zero Catalog is empty.
type Catalog struct {
	hostID    uuid.UUID
	keyspaces map[string]*Keyspace
	roles     map[string]*Role

	versionOnce sync.Once
	version     uuid.UUID
}

// Keyspace returns the named keyspace, or the error that a statement naming it
// gets.
func (c *Catalog) Keyspace(name string) (*Keyspace, error) {
	if keyspace := c.keyspaces[name]; keyspace != nil {
		return keyspace, nil
	}
	if name == "" {
		return nil, ErrNoKeyspace
	}
	return nil, cqlerr.Invalid.Errorf("keyspace %s does not exist%s", name, c.SuggestKeyspace(name))
}

// ErrNoKeyspace refuses a name that needs a current keyspace when there is none.
var ErrNoKeyspace = cqlerr.Invalid.Errorf(
	"No keyspace has been specified. USE a keyspace, or explicitly specify keyspace.tablename")

// Table returns the named table, or the error that a query naming it gets.
func (c *Catalog) Table(keyspace, name string) (*Table, error) {
	k, err := c.Keyspace(keyspace)
	if err != nil {
		return nil, err
	}
	if table := k.Table(name); table != nil {
		return table, nil
	}
	return nil, cqlerr.Invalid.Errorf("table %s does not exist%s", name, k.SuggestTable(name))
}

// FindKeyspace returns the named keyspace, or nil.
func (c *Catalog) FindKeyspace(name string) *Keyspace { return c.keyspaces[name] }

// Keyspaces returns every keyspace, system ones included, sorted by name.
func (c *Catalog) Keyspaces() []*Keyspace { return byName(c.keyspaces) }

// SuggestKeyspace returns a hint that names the keyspace nearest to name, if
// one is near.
func (c *Catalog) SuggestKeyspace(name string) string { return suggest(name, c.keyspaces) }

// With returns c with the keyspaces added, or replacing those of their names.
func (c *Catalog) With(keyspaces ...*Keyspace) *Catalog {
	all := c.keyspaces
	for _, keyspace := range keyspaces {
		all = with(all, keyspace.Name, keyspace)
	}
	return &Catalog{hostID: c.hostID, keyspaces: all, roles: c.roles}
}

// Without returns c without the named keyspace.
func (c *Catalog) Without(name string) *Catalog {
	return &Catalog{hostID: c.hostID, keyspaces: without(c.keyspaces, name), roles: c.roles}
}

// HostID tells the store from all others.
func (c *Catalog) HostID() uuid.UUID { return c.hostID }

// WithHostID returns c with that host id.
func (c *Catalog) WithHostID(id uuid.UUID) *Catalog {
	return &Catalog{hostID: id, keyspaces: c.keyspaces, roles: c.roles}
}

// Version identifies the stored keyspaces by their content, so a restart keeps
// it. Anyone may read it, so it must not depend on password hashes.
func (c *Catalog) Version() uuid.UUID {
	c.versionOnce.Do(func() {
		// A catalog that cannot be encoded is never stored, and so never served.
		encoded, _ := (&Catalog{keyspaces: c.keyspaces}).Encode()
		c.version = uuid.NewMD5(uuid.Nil, encoded)
	})
	return c.version
}

func with[T any](old map[string]T, name string, value T) map[string]T {
	changed := make(map[string]T, len(old)+1)
	maps.Copy(changed, old)
	changed[name] = value
	return changed
}

func without[T any](old map[string]T, name string) map[string]T {
	changed := maps.Clone(old)
	delete(changed, name)
	return changed
}

func byName[T any](named map[string]T) []T {
	sorted := make([]T, 0, len(named))
	for _, name := range slices.Sorted(maps.Keys(named)) {
		sorted = append(sorted, named[name])
	}
	return sorted
}

func suggest[T any](name string, named map[string]T) string {
	return cqlerr.Suggest(name, slices.Collect(maps.Keys(named)))
}
