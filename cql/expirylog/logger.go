package expirylog

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Logger keeps the expiry log of a store. It is safe for concurrent use, except
// that the calls that take a catalog must come one at a time.
type Logger struct {
	store  *engine.Store
	tables atomic.Pointer[[]*logged]
	wake   atomic.Pointer[[]func()]

	// mu is held through each batch, so that entries appear in their order.
	mu       sync.Mutex
	sequence atomic.Int64
}

// logged is a table that has the option.
type logged struct {
	*Logger
	base, schedule *engine.Table
	definition     atomic.Pointer[schema.Table]
	hasElements    atomic.Bool

	// adopting is set until the rows that were live at since are all scheduled.
	since    cell.Instant
	adopting atomic.Bool
	adoptMu  sync.Mutex

	// The round in progress, if any, and the one before. Logger.mu guards them.
	round, last *round

	// behindSince is the oldest deadline that may be waiting, or zero once caught up.
	behindSince atomic.Int64
}

const (
	followerName = "expiry log"

	// pollInterval is how long the logger sleeps once it has caught up.
	pollInterval = 100 * time.Millisecond
	idleInterval = time.Hour
)

// Update changes a store's catalog, and then gives it to [Logger.Attach].
type Update func(change func(*schema.Catalog) (*schema.Catalog, error)) error

// Start attaches the tables of a store that is being opened, before any write.
func (l *Logger) Start(store *engine.Store, catalog *schema.Catalog) error {
	l.store = store
	last, err := l.readState(context.Background(), sequenceKey)
	if err != nil {
		return err
	} else if last != nil {
		l.sequence.Store(int64(binary.BigEndian.Uint64(last)))
	}
	l.Attach(catalog)
	for _, t := range l.all() {
		if t.adopting.Load() {
			from, err := t.adoptedUpTo(context.Background())
			if err != nil {
				return err
			}
			t.adopting.Store(!from.Equal(cell.EndKey))
		}
	}
	return nil
}

// Run starts the background work, after Start.
func (l *Logger) Run(update Update) {
	interval := func() time.Duration {
		if len(l.all()) == 0 {
			return idleInterval
		}
		return pollInterval
	}
	l.wake.Store(&[]func(){
		l.store.AddDuty("schedule existing rows for the expiry log", interval, func(ctx context.Context) error { return l.adopt(ctx, update) }),
		l.store.AddDuty("write the expiry log", interval, func(ctx context.Context) error { return l.logDue(ctx, l.all()) }),
	})
}

func (l *Logger) all() []*logged {
	if tables := l.tables.Load(); tables != nil {
		return *tables
	}
	return nil
}

// Attach makes the tables that have the option in catalog, and no others, keep
// their schedules. The store must have the schedules of both those and the old.
func (l *Logger) Attach(catalog *schema.Catalog) {
	var tables []*logged
	for _, keyspace := range catalog.Keyspaces() {
		for _, table := range keyspace.Tables() {
			if table.ExpiryLog.StorageID != 0 {
				tables = append(tables, l.attach(table))
			}
		}
	}
	for _, t := range l.all() {
		if !slices.ContainsFunc(tables, func(next *logged) bool { return next.base == t.base }) {
			t.base.Follow(followerName, nil)
		}
	}
	l.tables.Store(&tables)
	if duties := l.wake.Load(); duties != nil && tables != nil {
		for _, wake := range *duties {
			wake()
		}
	}
}

func (l *Logger) attach(table *schema.Table) *logged {
	schedule := l.store.Table(engine.TableID(table.ExpiryLog.StorageID))
	t := &logged{
		Logger: l, base: l.store.Table(engine.TableID(table.StorageID)), schedule: schedule,
		since: table.ExpiryLog.Since, last: &round{policy: new(cell.Policy)},
	}
	i := slices.IndexFunc(l.all(), func(t *logged) bool { return t.schedule == schedule })
	if i >= 0 {
		t = l.all()[i]
	}
	t.definition.Store(table)
	t.hasElements.Store(slices.ContainsFunc(table.Regular, func(c *schema.Column) bool { return c.Type.IsMultiCell() }))
	if i < 0 {
		t.adopting.Store(t.since != 0)
		t.base.Follow(followerName, &engine.Follower{Tables: []*engine.Table{schedule}, Update: t.follow})
	}
	return t
}

// Prepare logs what is due in the tables that lose data or the option in catalog.
// It returns the schedules that go, which must outlast the next [Logger.Attach].
func (l *Logger) Prepare(ctx context.Context, catalog *schema.Catalog) (leaving []engine.TableSpec, err error) {
	for _, t := range l.all() {
		old := t.definition.Load()
		next, err := catalog.Table(old.Keyspace, old.Name)
		if err != nil || next.ExpiryLog.StorageID != old.ExpiryLog.StorageID {
			leaving = append(leaving, ScheduleSpec(engine.TableSpec{Name: t.base.Name()}, old.ExpiryLog))
		} else if len(next.Dropped) == len(old.Dropped) {
			continue
		}
		if err := l.CatchUp(ctx, old); err != nil {
			return nil, err
		}
	}
	return leaving, nil
}

// CatchUp logs all that has expired in a table, if it has the option. That takes
// finishing its first pass, and the marking of its rows for any new rule.
func (l *Logger) CatchUp(ctx context.Context, table *schema.Table) error {
	found := l.find(table)
	for _, t := range found {
		if err := t.finishStarting(ctx); err != nil {
			return err
		}
	}
	return l.logDue(ctx, found)
}

func (t *logged) finishStarting(ctx context.Context) error {
	return errors.Join(t.adoptAll(ctx), t.base.Mend(ctx))
}

// LeaveStart comes before a rule's period changes. A row that the change ended at
// the very instant at which the option was turned on would look to the first pass
// as if it had ended before. So that instant must be over or, on a test clock, the pass.
func (l *Logger) LeaveStart(ctx context.Context, table *schema.Table) error {
	for _, t := range l.find(table) {
		if t.since < l.store.Now() {
			continue
		}
		if time.Sleep(time.Millisecond); t.since >= l.store.Now() {
			return t.adoptAll(ctx)
		}
	}
	return nil
}

// find returns a list of the table, which is empty if it lacks the option.
func (l *Logger) find(table *schema.Table) []*logged {
	return slices.DeleteFunc(slices.Clone(l.all()), func(t *logged) bool { return t.base.ID() != engine.TableID(table.StorageID) })
}

// logDue logs what has expired by now. The tables take turns, a batch each.
func (l *Logger) logDue(ctx context.Context, tables []*logged) (failure error) {
	if len(tables) == 0 {
		return nil
	}
	now, stamp := l.store.Now(), l.store.LastStamp()
	for tables = slices.Clone(tables); len(tables) > 0 && ctx.Err() == nil; {
		tables = slices.DeleteFunc(tables, func(t *logged) bool {
			caughtUp, err := t.step(ctx, now, stamp)
			if err != nil && !errors.Is(err, engine.ErrDropped) {
				failure = errors.Join(failure, fmt.Errorf("%s: %w", t.base.Name(), err))
			}
			return caughtUp || err != nil
		})
	}
	return errors.Join(failure, ctx.Err())
}

func (t *logged) step(ctx context.Context, now cell.Instant, stamp int64) (caughtUp bool, err error) {
	if t.adopting.Load() {
		return true, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	finished, err := t.logBatch(ctx)
	return finished && t.last.through >= now && t.last.stamp >= stamp && t.last.policy.Version() == t.base.Policy().Version(), err
}

// adopt finishes each table's first pass, and then lifts its Policy.Hold.
func (l *Logger) adopt(ctx context.Context, update Update) (failure error) {
	for _, t := range l.all() {
		if t.definition.Load().ExpiryLog.Since == 0 {
			continue
		}
		err := t.adoptAll(ctx)
		if err == nil {
			err = update(t.withoutHold)
		}
		if err == nil {
			err = t.commit(ctx, func(w *writer) error {
				w.remove(t.state(), t.progressKey())
				return nil
			})
		}
		if err != nil && !errors.Is(err, engine.ErrDropped) {
			failure = errors.Join(failure, fmt.Errorf("%s: %w", t.base.Name(), err))
		}
	}
	return failure
}

func (t *logged) withoutHold(catalog *schema.Catalog) (*schema.Catalog, error) {
	if !slices.Contains(t.all(), t) {
		return catalog, nil
	}
	d := t.definition.Load().Definition()
	d.ExpiryLog = schema.ExpiryLog{StorageID: d.ExpiryLog.StorageID}
	return catalog.With(catalog.FindKeyspace(d.Keyspace).WithTable(schema.NewTable(d))), nil
}

// commit makes a write that needs no partition's lock.
func (l *Logger) commit(ctx context.Context, fill func(*writer) error) error {
	write, err := l.store.BeginWrite(ctx)
	if err != nil {
		return err
	}
	defer write.Close()
	if err := fill(&writer{Write: write}); err != nil {
		return err
	}
	return write.Commit()
}

func (l *Logger) state() *engine.Table { return l.store.Table(stateID) }

func (l *Logger) readState(ctx context.Context, key cell.Key) ([]byte, error) {
	if l.state() == nil {
		return nil, nil // the store is being created
	}
	r, err := l.state().Read(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	row, err := r.Get(key)
	if row == nil {
		return nil, err
	}
	return slices.Clone(row.Cells[0].Value), nil
}

// StatusTable returns system_mayfly.expiry_log_status.
func (l *Logger) StatusTable() *schema.Table {
	fields := []schema.Field{
		{Name: "keyspace_name", Type: types.Text}, {Name: "table_name", Type: types.Text},
		{Name: "lag_ms", Type: types.BigInt}, {Name: "last_sequence", Type: types.BigInt}, {Name: "starting", Type: types.Boolean},
	}
	list := func(context.Context, schema.Scan) (records []schema.Record, _ error) {
		for _, t := range l.all() {
			table := t.definition.Load()
			records = append(records, schema.Record{
				"keyspace_name": table.Keyspace, "table_name": table.Name,
				"lag_ms": t.lag(), "last_sequence": l.sequence.Load(), "starting": t.startingSince() != 0,
			})
		}
		return records, nil
	}
	return schema.NewVirtualTable(schema.AdminKeyspace, schema.ExpiryLogStatusTable, "how far the expiry log is behind", 1, 1, fields, schema.Listed(list))
}

// startingSince returns from when expiries wait for a pass over the rows, or zero.
func (t *logged) startingSince() cell.Instant {
	if t.adopting.Load() {
		return t.since
	}
	if rules, _ := t.base.Rules(); rules.HasPending() {
		return rules.Pending[0].Created
	}
	return 0
}

// lag returns how many milliseconds ago the expiries being logged took place.
func (t *logged) lag() int64 {
	since := cmp.Or(t.startingSince(), cell.Instant(t.behindSince.Load()))
	if since == 0 {
		return 0
	}
	return int64(t.store.Now() - since)
}
