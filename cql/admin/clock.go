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

// Clock is the table system_mayfly.clock, of one row.
var Clock = &View[ClockStatus]{
	name: "clock", comment: "the store's time, by which data expires",
	list: func(_ context.Context, store *engine.Store, _ schema.Scan) ([]ClockStatus, error) {
		status := store.Clock()
		return []ClockStatus{{Key: "local", Now: status.Now.Time(), Test: status.Test, AheadMillis: status.Ahead.Milliseconds()}}, nil
	},
}
