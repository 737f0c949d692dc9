package ddl

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/mayfly-db/mayfly/cql/access"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// What is about to be dropped, truncated or replaced is first kept in an automatic
// snapshot. Its tag has the event, a number that grows, and what it is of.
const (
	autoSnapshotTTL  = 24 * time.Hour
	autoSnapshotKeep = 100
)

var autoTag = regexp.MustCompile(`^(?:dropped|truncated|replaced)-(\d{1,18})-`)

// autoNumber returns the number in an automatic snapshot's tag, or 0 for any other.
func autoNumber(tag string) (number int64) {
	if match := autoTag.FindStringSubmatch(tag); match != nil {
		number, _ = strconv.ParseInt(match[1], 10, 64) // 18 digits always fit
	}
	return number
}

// Snapshot keeps tables under a tag, with their indexes and schedules, until ttl
// has passed if that is not zero.
func (r *Registry) Snapshot(ctx context.Context, tag string, ttl time.Duration, tables []*schema.Table) (engine.Snapshot, error) {
	if autoTag.MatchString(tag) {
		return engine.Snapshot{}, cqlerr.Invalid.Errorf("The tag %s has the form of an automatic snapshot's; choose another", tag)
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	return r.snapshot(ctx, engine.SnapshotOptions{Tag: tag, TTL: ttl}, tables)
}

// snapshot needs r.changing held, so that no index is half built.
func (r *Registry) snapshot(ctx context.Context, options engine.SnapshotOptions, tables []*schema.Table) (engine.Snapshot, error) {
	r.storing.Lock() // or a change to a rule would keep writers out while it waited
	defer r.storing.Unlock()
	stored := make([]*engine.Table, len(tables))
	for i, table := range tables {
		if stored[i] = r.store.Table(engine.TableID(table.StorageID)); stored[i] == nil {
			return engine.Snapshot{}, engine.ErrDropped
		}
	}
	return r.store.TakeSnapshot(ctx, options, stored...)
}

// Truncate removes all of a table's data, after logging what has expired in it and
// taking an automatic snapshot.
func (r *Registry) Truncate(ctx context.Context, table *schema.Table) error {
	stored := r.store.Table(engine.TableID(table.StorageID))
	if stored == nil {
		return engine.ErrDropped
	}
	if err := r.log.CatchUp(ctx, table); err != nil {
		return err
	}
	r.changing.Lock()
	err := r.keep(ctx, "truncated", []*schema.Table{table}, nil)
	r.changing.Unlock()
	if err != nil {
		return err
	}
	return stored.Truncate(ctx)
}

// keepDropped takes an automatic snapshot of the tables that next lacks, with the
// grants that go with them.
func (r *Registry) keepDropped(ctx context.Context, next *schema.Catalog) error {
	gone := slices.DeleteFunc(userTables(r.Catalog()), func(t *schema.Table) bool { return findTable(next, t) != nil })
	grants, err := json.Marshal(access.Lapsed(r.Catalog(), next))
	if err != nil {
		return err
	}
	return r.keep(ctx, "dropped", gone, grants)
}

// keep is autoSnapshot, and then makes room for what that took.
func (r *Registry) keep(ctx context.Context, event string, tables []*schema.Table, grants json.RawMessage) error {
	taken, err := r.autoSnapshot(ctx, event, tables, grants)
	if taken.Tag != "" {
		r.pruneAutoSnapshots()
	}
	return err
}

// findTable returns the table that has the name of another in a catalog, or nil.
func findTable(catalog *schema.Catalog, namesake *schema.Table) *schema.Table {
	if keyspace := catalog.FindKeyspace(namesake.Keyspace); keyspace != nil {
		return keyspace.Table(namesake.Name)
	}
	return nil
}

// autoSnapshot returns the snapshot that it took, which has no tag if there was
// nothing that may be kept. The caller holds r.changing.
func (r *Registry) autoSnapshot(ctx context.Context, event string, tables []*schema.Table, grants json.RawMessage) (taken engine.Snapshot, err error) {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *schema.Table) bool {
		return t.Options.PurgeWithin != 0 || !t.Options.AllowAutoSnapshot
	})
	if r.store.Options().InMemory || !slices.ContainsFunc(tables, r.hasData) {
		return taken, nil
	}
	for _, table := range tables {
		// Otherwise a restore would log these expiries a second time.
		if err := r.log.CatchUp(ctx, table); err != nil {
			return taken, err
		}
	}
	number, subject := max(int64(r.store.Now()), 1), tables[0].Keyspace
	if earlier := r.autoSnapshots(); len(earlier) > 0 {
		number = max(number, autoNumber(earlier[len(earlier)-1].Tag)+1)
	}
	if len(tables) == 1 {
		subject = tables[0].Name
	}
	tag := fmt.Sprintf("%s-%d-%.100s", event, number, subject)
	if taken, err = r.snapshot(ctx, engine.SnapshotOptions{Tag: tag, TTL: autoSnapshotTTL, Note: grants}, tables); err != nil {
		return engine.Snapshot{}, fmt.Errorf("take an automatic snapshot: %w; to go on without one, ALTER TABLE WITH allow_auto_snapshot = false", err)
	}
	return taken, nil
}

func (r *Registry) hasData(table *schema.Table) bool {
	stored := r.store.Table(engine.TableID(table.StorageID))
	if stored == nil {
		return false
	}
	usage := stored.Usage()
	return usage.Files > 0 || usage.MemtableCells > 0
}

// autoSnapshots returns the automatic snapshots, oldest first.
func (r *Registry) autoSnapshots() []engine.Snapshot {
	found, _ := r.store.Snapshots() // one that is unreadable need not stop a statement
	found = slices.DeleteFunc(found, func(s engine.Snapshot) bool { return autoNumber(s.Tag) == 0 })
	slices.SortFunc(found, func(a, b engine.Snapshot) int { return cmp.Compare(autoNumber(a.Tag), autoNumber(b.Tag)) })
	return found
}

func (r *Registry) pruneAutoSnapshots() {
	found := r.autoSnapshots()
	for _, old := range found[:max(len(found)-autoSnapshotKeep, 0)] {
		if err := r.store.ClearSnapshot(old.Tag); err != nil {
			r.store.Logger().Warn("cannot remove an old automatic snapshot", "tag", old.Tag, "error", err)
		}
	}
}
