package ddl

import (
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cql/index"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Restoration is what [Registry.Restore] did.
type Restoration struct {
	// Tables are the restored ones, and Replaced those that made way for them.
	Tables, Replaced []*schema.Table

	// Undo is the automatic snapshot of Replaced. It is empty if none was taken.
	Undo engine.Snapshot
}

// Saved returns a snapshot's schema, with only the tables whose data it has.
func (r *Registry) Saved(snapshot engine.Snapshot) (*schema.Catalog, error) {
	stored, err := r.store.SnapshotCatalog(snapshot.Tag)
	if err != nil {
		return nil, err
	}
	catalog, err := schema.Decode(stored.Schema)
	if err != nil {
		return nil, err
	}
	for _, keyspace := range catalog.Keyspaces() {
		for _, table := range keyspace.Tables() {
			if !slices.ContainsFunc(snapshot.Tables, func(t engine.SnapshotTable) bool { return t.ID == engine.TableID(table.StorageID) }) {
				keyspace = keyspace.WithoutTable(table.Name)
			}
		}
		if catalog = catalog.With(keyspace); len(keyspace.Tables()) == 0 {
			catalog = catalog.Without(keyspace.Name)
		}
	}
	return catalog, nil
}

// Restore brings back some tables of a snapshot, whose schema is saved: all of
// them or none. Each replaces the table of its name, if there is one.
func (r *Registry) Restore(ctx context.Context, tag string, saved *schema.Catalog, tables []*schema.Table) (done Restoration, err error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	if r.store.Drained() {
		return done, engine.ErrDrained
	}
	old := r.Catalog()
	plan := restorePlan{store: r.store, saved: saved, catalog: old, from: map[engine.TableID]engine.TableID{}}
	for _, table := range tables {
		if live := findTable(plan.catalog, table); live != nil {
			done.Replaced = append(done.Replaced, live)
			plan.catalog = plan.catalog.With(plan.catalog.FindKeyspace(live.Keyspace).WithoutTable(live.Name))
		}
	}
	for _, table := range tables {
		restored, err := plan.add(table)
		if err != nil {
			return done, err
		}
		done.Tables = append(done.Tables, restored)
	}
	if done.Undo, err = r.autoSnapshot(ctx, "replaced", done.Replaced); err != nil {
		return done, err
	}
	leaving, err := r.log.Prepare(ctx, plan.catalog)
	if err == nil {
		err = r.installRestored(ctx, tag, old, &plan, done, leaving)
	}
	for _, table := range done.Tables {
		if err == nil {
			err = index.Sweep(context.WithoutCancel(ctx), r.store, table)
		}
	}
	if err != nil {
		return done, err
	}
	r.pruneAutoSnapshots() // only now, as the oldest may be the one restored
	return done, nil
}

func (r *Registry) installRestored(
	ctx context.Context, tag string, old *schema.Catalog, plan *restorePlan, done Restoration, leaving []engine.TableSpec,
) (err error) {
	r.storing.Lock()
	defer r.storing.Unlock()
	if plan.catalog, err = r.carryRules(old, plan.catalog); err != nil {
		return err
	}
	encoded, err := plan.catalog.Encode()
	if err != nil {
		return err
	}
	for _, replaced := range done.Replaced {
		replaced = findTable(r.Catalog(), replaced) // with its rules as they are now
		leaving = append(append(leaving, tableSpec(replaced)), indexSpecs(replaced, replaced.Indexes)...)
	}
	// With its rules a table could be mended before it has its followers.
	specs := tableSpecs(plan.catalog)
	for i := range specs {
		if _, restored := plan.from[specs[i].ID]; restored {
			specs[i].Rules = nil
		}
	}
	if err := r.store.Restore(ctx, tag, plan.from, engine.Catalog{Tables: append(specs, leaving...), Schema: encoded}); err != nil {
		return err
	}
	r.log.Attach(plan.catalog)
	for _, table := range done.Tables {
		index.Attach(r.store, table)
		r.store.KeepRules([]engine.TableSpec{tableSpec(table)})
	}
	r.current.Store(plan.catalog)
	return r.save(plan.catalog)
}
