package admin

import (
	"context"
	"time"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// ClockStatus is the state of the store's clock.
type ClockStatus struct {
	Key  string    `cql:"key"` // always "local", as in system.local
	Now  time.Time `cql:"now"`
	Test bool      `cql:"test_clock"`

	// AheadMillis is how far the wall clock lags behind the store's time,
	// which never moves backwards.
	AheadMillis int64 `cql:"ahead_ms"`
}

// ClockReset is what [ResetClock] did.
type ClockReset struct {
	From time.Time `cql:"from_time"`
	To   time.Time `cql:"to_time"`

	// Retimed counts the cells and deletions that were dated in between.
	Retimed int64 `cql:"retimed"`
}

// ResetClock is CALL resetclock, which takes the store's time back to the wall
// clock's. It answers with one row.
var ResetClock = newAction("resetclock", func(ctx context.Context, env Env, _ struct{}) ([]ClockReset, error) {
	reset, err := env.Registry.ResetClock(ctx)
	return []ClockReset{{reset.From.Time(), reset.To.Time(), reset.Retimed}}, err
})

// Clock is the table system_mayfly.clock, of one row.
var Clock = &View[ClockStatus]{
	name: "clock", comment: "the store's time, by which data expires",
	list: func(_ context.Context, store *engine.Store, _ schema.Scan) ([]ClockStatus, error) {
		status := store.Clock()
		return []ClockStatus{{Key: "local", Now: status.Now.Time(), Test: status.Test, AheadMillis: status.Ahead.Milliseconds()}}, nil
	},
}
