package ddl

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Registry holds a store's schema. It is safe for concurrent use, and a store
// has only one.
type Registry struct {
	store   *engine.Store
	current atomic.Pointer[schema.Catalog]

	changing sync.Mutex // held from reading current until its successor is in place
}

// Open reads the schema of store, and adds the built-in keyspaces to it.
func Open(store *engine.Store, builtin ...*schema.Keyspace) (*Registry, error) {
	catalog := new(schema.Catalog)
	if stored := store.Catalog().Schema; len(stored) > 0 {
		var err error
		if catalog, err = schema.Decode(stored); err != nil {
			return nil, err
		}
	}
	for _, keyspace := range builtin {
		// To hide the stored keyspace would drop its tables at the next change.
		if catalog.FindKeyspace(keyspace.Name) != nil {
			return nil, fmt.Errorf("read schema: keyspace %s has the name of a system keyspace", keyspace.Name)
		}
	}
	r := &Registry{store: store}
	r.current.Store(catalog.With(builtin...))
	return r, nil
}

// Catalog returns the current schema, without waiting.
func (r *Registry) Catalog() *schema.Catalog { return r.current.Load() }

// Execute runs a statement that [Handles] accepts. Its change is durable
// before anyone can see it.
func (r *Registry) Execute(stmt cql.Statement, keyspace string) (Outcome, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	catalog, outcome, err := Apply(r.Catalog(), stmt, Env{
		Keyspace:    keyspace,
		Timestamp:   int64(r.store.Now()) * int64(time.Millisecond/time.Microsecond),
		NewTableIDs: func() (uuid.UUID, uint32) { return uuid.New(), uint32(r.store.NewTableID()) },
	})
	if err != nil || outcome.Change == nil {
		return outcome, err
	}
	encoded, err := catalog.Encode()
	if err != nil {
		return Outcome{}, err
	}
	if err := r.store.SetCatalog(engine.Catalog{Tables: tableSpecs(catalog), Schema: encoded}); err != nil {
		return Outcome{}, fmt.Errorf("store schema: %w", err)
	}
	r.current.Store(catalog)
	return outcome, nil
}

func tableSpecs(catalog *schema.Catalog) []engine.TableSpec {
	var specs []engine.TableSpec
	for _, keyspace := range catalog.Keyspaces() {
		if keyspace.Kind != schema.UserKeyspace {
			continue
		}
		for _, table := range keyspace.Tables() {
			specs = append(specs, tableSpec(table))
		}
	}
	return specs
}

// tableSpec returns what storage needs to know of table.
func tableSpec(table *schema.Table) engine.TableSpec {
	policy := cell.Policy{
		Grace:        time.Duration(table.Options.GraceSeconds) * time.Second,
		MarkerIsCell: len(table.PrimaryKey()) == len(table.Columns),
	}
	for _, column := range table.Dropped {
		policy.Dropped = append(policy.Dropped, column.ID)
	}
	slices.Sort(policy.Dropped)
	return engine.TableSpec{
		ID:           engine.TableID(table.StorageID),
		Name:         table.Keyspace + "." + table.Name,
		Policy:       policy,
		Compaction:   table.Options.Compaction,
		Uncompressed: !table.Options.Compressed(),
	}
}
