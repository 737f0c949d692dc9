package ddl

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cql/index"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// An index is in the stored schema only while it is complete and every write
// keeps it so. Before and after, its entries are in a table that the schema does
// not name, and which therefore goes if a crash comes between.

// openIndexes attaches every index, and finishes what a crash interrupted.
func (r *Registry) openIndexes(ctx context.Context) error {
	if err := r.dropUnnamed(); err != nil {
		return err
	}
	for _, keyspace := range r.Catalog().Keyspaces() {
		for _, table := range keyspace.Tables() {
			if len(table.Indexes) == 0 {
				continue
			}
			index.Attach(r.store, table)
			if err := index.Sweep(ctx, r.store, table); err != nil {
				// Stale entries change no answer, so a full disk need not keep the store shut.
				r.store.Logger().Warn("stale index entries are left", "table", table.String(), "error", err)
			}
		}
	}
	return nil
}

// dropUnnamed removes the tables that a failed change has left behind. The caller
// holds r.storing.
func (r *Registry) dropUnnamed() error {
	if catalog := r.Catalog(); r.building == nil && len(r.store.Catalog().Tables) > len(tableSpecs(catalog)) {
		return r.save(catalog)
	}
	return nil
}

// install makes catalog the successor of old, and does what that asks of indexes
// and of the expiry log. The caller holds r.changing.
func (r *Registry) install(ctx context.Context, old, catalog *schema.Catalog) error {
	changes := indexedChanges(old, catalog)
	leaving, err := r.log.Prepare(ctx, catalog)
	for _, c := range changes {
		if leaving = append(leaving, indexSpecs(c.old, c.dropped)...); err == nil {
			err = r.prepare(ctx, c)
		}
	}
	if err := r.finish(err, old, catalog, changes, leaving); err != nil {
		return err
	}
	for _, c := range changes {
		if c.dropped == nil {
			if err := index.Sweep(context.WithoutCancel(ctx), r.store, c.next); err != nil {
				return err
			}
		}
	}
	return nil
}

// finish stores catalog and makes it current, or abandons it if preparing it failed.
func (r *Registry) finish(err error, old, catalog *schema.Catalog, changes []indexedChange, leaving []engine.TableSpec) error {
	r.storing.Lock()
	defer r.storing.Unlock()
	if r.building = nil; err == nil {
		catalog, err = r.carryRules(old, catalog)
	}
	if err == nil {
		err = r.save(catalog, leaving...)
	}
	if err != nil {
		return errors.Join(err, r.abandon(changes))
	}
	// Writes must know a table's new types before any client does, and must
	// keep an index until no new query can choose it.
	for _, c := range changes {
		if c.dropped == nil {
			index.Attach(r.store, c.next)
		}
	}
	r.log.Attach(catalog)
	r.current.Store(catalog)
	for _, c := range changes {
		if c.dropped != nil {
			index.Attach(r.store, c.next)
		}
	}
	if leaving == nil {
		return nil
	}
	return r.save(catalog)
}

// indexedChange is a change to a table that has or gets indexes.
type indexedChange struct {
	old, next      *schema.Table
	added, dropped []schema.Index
}

func indexedChanges(from, to *schema.Catalog) (changes []indexedChange) {
	for _, keyspace := range to.Keyspaces() {
		before := from.FindKeyspace(keyspace.Name)
		if before == nil || before == keyspace {
			continue
		}
		for _, next := range keyspace.Tables() {
			if old := before.Table(next.Name); old != nil && old != next && len(old.Indexes)+len(next.Indexes) > 0 {
				changes = append(changes, indexedChange{old, next, indexesOnlyIn(next, old), indexesOnlyIn(old, next)})
			}
		}
	}
	return changes
}

func indexesOnlyIn(table, other *schema.Table) (indexes []schema.Index) {
	for _, x := range table.Indexes {
		if !slices.ContainsFunc(other.Indexes, func(y schema.Index) bool { return y.StorageID == x.StorageID }) {
			indexes = append(indexes, x)
		}
	}
	return indexes
}

// prepare does what must be durable before a change is.
func (r *Registry) prepare(ctx context.Context, c indexedChange) error {
	if len(c.next.Dropped) > len(c.old.Dropped) {
		return index.NoteDroppedColumn(ctx, r.store, c.old)
	}
	if c.added == nil {
		return nil
	}
	if err := r.startBuilding(c); err != nil {
		return err
	}
	for i := range c.added {
		if err := index.Build(ctx, r.store, c.next, &c.added[i]); err != nil {
			return fmt.Errorf("build index %s: %w", c.added[i].Name, err)
		}
	}
	return nil
}

func (r *Registry) startBuilding(c indexedChange) error {
	r.storing.Lock()
	defer r.storing.Unlock()
	d := c.next.Definition()
	d.Indexes = c.added
	r.building = schema.NewTable(d)
	err := r.save(r.Catalog())
	if err == nil {
		index.Attach(r.store, c.next)
	}
	return err
}

// abandon removes the indexes that were being added.
func (r *Registry) abandon(changes []indexedChange) error {
	for _, c := range changes {
		if c.added != nil {
			index.Attach(r.store, c.old)
			return r.save(r.Catalog())
		}
	}
	return nil
}

func indexSpecs(table *schema.Table, indexes []schema.Index) (specs []engine.TableSpec) {
	for i := range indexes {
		specs = append(specs, index.Spec(tableSpec(table), &indexes[i]))
	}
	return specs
}
