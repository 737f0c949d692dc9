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

// dropUnnamed removes the tables that a failed change has left behind.
func (r *Registry) dropUnnamed() error {
	if catalog := r.Catalog(); len(r.store.Catalog().Tables) > len(tableSpecs(catalog)) {
		return r.save(catalog)
	}
	return nil
}

// install makes catalog the current one, and does what that asks of indexes and
// of the expiry log.
func (r *Registry) install(ctx context.Context, catalog *schema.Catalog) error {
	changes := indexedChanges(r.Catalog(), catalog)
	leaving, err := r.log.Prepare(ctx, catalog)
	if err != nil {
		return err
	}
	for _, c := range changes {
		leaving = append(leaving, indexSpecs(c.old, c.dropped)...)
		if err := r.prepare(ctx, c); err != nil {
			return errors.Join(err, r.abandon(changes))
		}
	}
	if err := r.save(catalog, leaving...); err != nil {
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
		} else if err := index.Sweep(context.WithoutCancel(ctx), r.store, c.next); err != nil {
			return err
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
	if err := r.save(r.Catalog(), indexSpecs(c.next, c.added)...); err != nil {
		return err
	}
	index.Attach(r.store, c.next)
	for i := range c.added {
		if err := index.Build(ctx, r.store, c.next, &c.added[i]); err != nil {
			return fmt.Errorf("build index %s: %w", c.added[i].Name, err)
		}
	}
	return nil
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
