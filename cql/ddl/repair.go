package ddl

import (
	"context"
	"errors"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/expirylog"
	"github.com/mayfly-db/mayfly/cql/index"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/clock"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// salvage scrubs the expiry log's own tables, which opening a store reads, if the
// store's options allow that. If writes were lost from the commit log, later ones
// changed the indexes on a false premise, so it has them all rebuilt.
func (r *Registry) salvage() error {
	if !r.store.Options().Salvage {
		return nil
	}
	ctx := context.Background()
	state, err := r.store.ScrubState(ctx)
	if slices.ContainsFunc(state, func(repair engine.Repair) bool { return repair.LogBytesLost != 0 }) {
		for _, table := range userTables(r.Catalog()) {
			err = errors.Join(err, index.NoteDoubt(ctx, r.store, table))
		}
	}
	r.salvaged = map[engine.TableID][]engine.Repair{}
	for _, spec := range expirylog.Specs() {
		if stored := r.store.Table(spec.ID); stored != nil && err == nil {
			r.salvaged[spec.ID], err = stored.Scrub(ctx)
		}
	}
	return err
}

// Scrub is [engine.Table.Scrub], and also returns what was done to the table
// while the store opened.
func (r *Registry) Scrub(ctx context.Context, stored *engine.Table) ([]engine.Repair, error) {
	repairs, err := stored.Scrub(ctx)
	return slices.Concat(r.salvaged[stored.ID()], repairs), err
}

// Reindexing runs work, which changes the files of some tables, and then rebuilds
// their indexes. If that is cut short, the store's next start finishes it. The
// schema does not change meanwhile.
func (r *Registry) Reindexing(ctx context.Context, changes func(*schema.Table) bool, work func() error) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	return r.reindexing(ctx, changes, work)
}

func (r *Registry) reindexing(ctx context.Context, changes func(*schema.Table) bool, work func() error) error {
	tables := slices.DeleteFunc(userTables(r.Catalog()), func(t *schema.Table) bool { return !changes(t) })
	for _, table := range tables {
		if err := index.NoteDoubt(ctx, r.store, table); err != nil {
			return err
		}
	}
	err := work()
	for _, table := range tables {
		// Until this is done, a query may miss rows.
		err = errors.Join(err, index.Rebuild(context.WithoutCancel(ctx), r.store, table))
	}
	return err
}

// ResetClock is [engine.Store.ResetClock], and also brings back all that the schema
// dates in the future. If it fails, calling it again finishes it.
func (r *Registry) ResetClock(ctx context.Context) (reset engine.ClockReset, err error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	status := r.store.Clock()
	if status.Test {
		return reset, clock.ErrTestClock
	}
	// An entry may have been purged whose cell is live again.
	err = r.reindexing(ctx, func(*schema.Table) bool { return true }, func() (err error) {
		if reset, err = r.rewind(ctx, status.Now.Add(-status.Ahead)); err != nil {
			return err
		}
		return r.reschedule(context.WithoutCancel(ctx), reset)
	})
	return reset, err
}

// rewind resets the store's clock. The rules go first, so that the rewritten files
// are summarized under them.
func (r *Registry) rewind(ctx context.Context, wall cell.Instant) (engine.ClockReset, error) {
	r.storing.Lock()
	defer r.storing.Unlock()
	for _, table := range userTables(r.Catalog()) {
		if d := table.Definition(); rewindRules(&d, wall) {
			if err := r.replaceTable(schema.NewTable(d)); err != nil {
				return engine.ClockReset{}, err
			}
		}
	}
	return r.store.ResetClock(ctx)
}

func rewindRules(d *schema.Definition, to cell.Instant) (changed bool) {
	d.Expiry.History = slices.Clone(d.Expiry.History)
	for i := range d.Expiry.History {
		if version := &d.Expiry.History[i]; version.From > to {
			version.From, changed = to, true
		}
	}
	return changed
}

// reschedule starts the expiry log's schedules afresh, as deadlines have moved
// and the logger is past them.
func (r *Registry) reschedule(ctx context.Context, reset engine.ClockReset) error {
	now, old := r.store.Now(), r.Catalog()
	catalog := old
	for _, table := range userTables(old) {
		if d := table.Definition(); d.ExpiryLog.StorageID != 0 && (reset.From != reset.To || d.ExpiryLog.Since > now) {
			d.ExpiryLog = schema.ExpiryLog{StorageID: uint32(r.store.NewTableID()), Since: now}
			catalog = catalog.With(catalog.FindKeyspace(d.Keyspace).WithTable(schema.NewTable(d)))
		}
	}
	if catalog == old {
		return nil
	}
	return r.install(ctx, old, catalog)
}

func userTables(catalog *schema.Catalog) (tables []*schema.Table) {
	for _, keyspace := range catalog.Keyspaces() {
		if keyspace.Kind == schema.UserKeyspace {
			tables = append(tables, keyspace.Tables()...)
		}
	}
	return tables
}
