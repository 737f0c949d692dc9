package ddl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/expiry"
	"github.com/mayfly-db/mayfly/cql/expirylog"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Registry holds a store's schema. It is safe for concurrent use, and a store
// has only one.
type Registry struct {
	store   *engine.Store
	current atomic.Pointer[schema.Catalog]

	wakeMender func()
	log        expirylog.Logger

	// salvaged has the repairs without which the store could not have opened.
	salvaged map[engine.TableID][]engine.Repair

	// changing is held from reading current until its successor is in place, which
	// may take an index build. Changes to expiry rules must not wait for that, so
	// they take only storing, and the other changes carry them over.
	changing sync.Mutex

	// storing is held to store a catalog and make it current, and guards building:
	// the table whose new indexes are being filled, with only those.
	storing  sync.Mutex
	building *schema.Table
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
	r.current.Store(r.withLogTables(catalog.With(builtin...)))
	store.KeepRules(tableSpecs(catalog))
	if err := r.salvage(); err != nil {
		return nil, err
	}
	if err := r.log.Start(store, catalog); err != nil {
		return nil, err
	}
	if err := r.openIndexes(context.Background()); err != nil {
		return nil, err
	}
	if err := r.Update(withHostID); err != nil {
		return nil, err
	}
	r.wakeMender = store.StartMending(r.rulesApplied)
	r.log.Run(r.Update)
	store.AddDuty("forget old versions of expiry rules", func() time.Duration { return forgetInterval }, r.forgetRules)
	return r, nil
}

// withHostID gives a new store its host id.
func withHostID(catalog *schema.Catalog) (*schema.Catalog, error) {
	if catalog.HostID() != uuid.Nil {
		return catalog, nil
	}
	return catalog.WithHostID(uuid.New()), nil
}

// Catalog returns the current schema, without waiting.
func (r *Registry) Catalog() *schema.Catalog { return r.current.Load() }

// Execute runs a statement that [Handles] accepts, for a role that may run it.
func (r *Registry) Execute(ctx context.Context, stmt cql.Statement, keyspace, role string) (outcome Outcome, err error) {
	for {
		if err := r.awaitRules(ctx, stmt, keyspace); err != nil {
			return outcome, err
		}
		if outcome, err = r.execute(ctx, stmt, keyspace, role); !errors.Is(err, errRulePending) {
			return outcome, err
		} else if r.store.Drained() {
			return outcome, engine.ErrDrained
		}
	}
}

func (r *Registry) execute(ctx context.Context, stmt cql.Statement, keyspace, role string) (outcome Outcome, err error) {
	err = r.update(ctx, func(old *schema.Catalog) (next *schema.Catalog, err error) {
		next, outcome, err = Apply(old, stmt, Env{
			Keyspace:    keyspace,
			Role:        role,
			Timestamp:   int64(r.store.Now()) * int64(time.Millisecond/time.Microsecond),
			NewTableIDs: func() (uuid.UUID, uint32) { return uuid.New(), uint32(r.store.NewTableID()) },
		})
		if err == nil && outcome.Change != nil && outcome.Change.Change == dropped {
			err = r.keepDropped(ctx, next)
		}
		return next, err
	})
	return outcome, err
}

// Update replaces the catalog with what change makes of it, which is durable
// before anyone can see it. No other update comes between, but for expiry rules.
func (r *Registry) Update(change func(*schema.Catalog) (*schema.Catalog, error)) error {
	return r.update(context.Background(), change)
}

func (r *Registry) update(ctx context.Context, change func(*schema.Catalog) (*schema.Catalog, error)) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	old := r.Catalog()
	catalog, err := change(old)
	if err != nil || catalog == old {
		return err
	}
	return r.install(ctx, old, catalog)
}

// save gives the engine a catalog, and some tables that it does not name.
// The caller holds r.storing.
func (r *Registry) save(catalog *schema.Catalog, unnamed ...engine.TableSpec) error {
	encoded, err := catalog.Encode()
	if err != nil {
		return err
	}
	if b := r.building; b != nil {
		unnamed = append(unnamed, indexSpecs(findTable(catalog, b), b.Indexes)...)
	}
	if err := r.store.SetCatalog(engine.Catalog{Tables: append(tableSpecs(catalog), unnamed...), Schema: encoded}); err != nil {
		return fmt.Errorf("store schema: %w", err)
	}
	return nil
}

func tableSpecs(catalog *schema.Catalog) []engine.TableSpec {
	specs := expirylog.Specs()
	for _, keyspace := range catalog.Keyspaces() {
		if keyspace.Kind != schema.UserKeyspace {
			continue
		}
		for _, table := range keyspace.Tables() {
			specs = append(append(specs, tableSpec(table)), indexSpecs(table, table.Indexes)...)
			if table.ExpiryLog.StorageID != 0 {
				specs = append(specs, expirylog.ScheduleSpec(tableSpec(table), table.ExpiryLog))
			}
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
	rules := expiry.Configure(table, &policy)
	if since := table.ExpiryLog.Since; since != 0 {
		policy.Keep(since)
	}
	return engine.TableSpec{
		ID:           engine.TableID(table.StorageID),
		Name:         table.Keyspace + "." + table.Name,
		Policy:       policy,
		Rules:        rules,
		Compaction:   table.Options.Compaction,
		Uncompressed: !table.Options.Compressed(),
		PurgeWithin:  table.Options.PurgeWithin,
	}
}
