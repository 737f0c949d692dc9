package ddl

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cql/access"
	"github.com/mayfly-db/mayfly/cql/index"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Restoration is what [Registry.Restore] did.
type Restoration struct {
	// Tables are the restored ones, and Replaced those that made way for them.
	Tables, Replaced []*schema.Table

	// Undo is the automatic snapshot of Replaced. It is empty if none was taken.
	Undo engine.Snapshot

	// Changes is what the restore did to the schema.
	Changes []session.SchemaChange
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
func (r *Registry) Restore(ctx context.Context, snapshot engine.Snapshot, saved *schema.Catalog, tables []*schema.Table) (done Restoration, err error) {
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
	if len(snapshot.Note) > 0 && saved.HostID() == old.HostID() { // another store has other roles
		var lapsed []schema.Role
		if err := json.Unmarshal(snapshot.Note, &lapsed); err != nil {
			return done, fmt.Errorf("read the grants in snapshot %s: %w", snapshot.Tag, err)
		}
		plan.catalog = access.Regrant(old, plan.catalog, lapsed)
	}
	done.Changes = restoredChanges(old, plan.catalog)
	if done.Undo, err = r.autoSnapshot(ctx, "replaced", done.Replaced, nil); err != nil {
		return done, err
	}
	leaving, err := r.log.Prepare(ctx, plan.catalog)
	if err == nil {
		err = r.installRestored(ctx, snapshot.Tag, old, &plan, done, leaving)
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

// restoredChanges lists what next has and old lacks, or has in another form.
func restoredChanges(old, next *schema.Catalog) (changes []session.SchemaChange) {
	for _, keyspace := range next.Keyspaces() {
		note := func(verb, target, name string) {
			changes = append(changes, session.SchemaChange{Change: verb, Target: target, Keyspace: keyspace.Name, Name: name})
		}
		before := old.FindKeyspace(keyspace.Name)
		if before == nil {
			note(created, keyspaceTarget, "")
		}
		for _, t := range keyspace.Types() {
			if before == nil || before.Type(t.Name) == nil {
				note(created, typeTarget, t.Name)
			}
		}
		for _, table := range keyspace.Tables() {
			if replaced := findTable(old, table); replaced == nil {
				note(created, tableTarget, table.Name)
			} else if replaced != table {
				note(updated, tableTarget, table.Name)
			}
		}
	}
	return changes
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
