package engine

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// ErrStopped ends a compaction that was stopped before it was done.
var ErrStopped = errors.New("the compaction was stopped")

// urgency says what a compaction gives way to.
type urgency int

const (
	routine   urgency = iota // to the throttle, and to other work on its table
	pressing                 // to other work on its table
	requested                // to the throttle
	deadline                 // to nothing
)

// Activity is a compaction in progress.
type Activity struct {
	Table   TableID
	ID      uint64 // unique while the store is open
	Reason  string
	Started cell.Instant

	// Done and Total are bytes of input, before compression.
	Done, Total int64
}

type activity struct {
	Activity
	done    atomic.Int64
	stopped atomic.Bool
}

// Activities returns the compactions in progress.
func (s *Store) Activities() []Activity {
	return s.inProgress(func(t *Table) *activity { return t.activity.Load() })
}

// StopCompactions stops the compactions in progress, except those that keep a
// purge_within deadline. An automatic one starts over when it is next picked.
func (s *Store) StopCompactions() {
	for _, t := range s.allTables() {
		if a := t.activity.Load(); a != nil {
			a.stopped.Store(true)
		}
	}
}

// seize takes compactMu, ahead of any automatic compaction.
func (t *Table) seize() {
	t.waiting.Add(1)
	defer t.waiting.Add(-1)
	t.compactMu.Lock()
}

// startActivity lists j as in progress, and returns its compaction.Job.Pace.
func (t *Table) startActivity(ctx context.Context, j job) func(step int64) error {
	s := t.store
	a := &activity{Activity: Activity{Table: t.id, ID: s.lastActivity.Add(1), Reason: j.Reason, Started: s.planningTime()}}
	for _, f := range j.inputs {
		a.Total += f.Bytes
	}
	t.activity.Store(a)

	yielder := yielder{store: s}
	var earliest time.Time // the throttle allows what is done so far no sooner
	return func(step int64) error {
		a.done.Add(step)
		if err := t.mustStop(j.urgency, a); err != nil || j.urgency == pressing || j.urgency == deadline {
			return err
		}
		yielder.yield(step)
		limit := t.throughput()
		if limit == 0 {
			return nil
		}
		if oldest := time.Now().Add(-throttleStep); earliest.Before(oldest) {
			earliest = oldest
		}
		earliest = earliest.Add(time.Duration(float64(step) / float64(limit) * float64(time.Second)))
		for time.Now().Before(earliest) {
			time.Sleep(min(time.Until(earliest), throttleStep))
			if err := cmp.Or(ctx.Err(), t.mustStop(j.urgency, a)); err != nil {
				return err
			}
			if t.throughput() != limit {
				earliest = time.Time{}
			}
		}
		return nil
	}
}

// throughput returns the throttle's limit, which is lifted while the table is
// crowded, or a sweep may be waiting for it.
func (t *Table) throughput() int64 {
	if t.crowded.Load() || t.waiting.Load() > 0 && t.config.Load().PurgeWithin > 0 {
		return 0
	}
	return t.store.Settings().Throughput
}

func (t *Table) mustStop(u urgency, a *activity) error {
	switch {
	case t.store.Table(t.id) == nil:
		return ErrDropped
	case u < requested && (t.waiting.Load() > 0 || !t.AutoCompaction()), u < deadline && a.stopped.Load():
		return ErrStopped
	}
	return nil
}

// throttleStep is the longest that a throttled compaction sleeps at a time, and
// the most unused time that it can catch up on.
const throttleStep = 50 * time.Millisecond

// Compaction is a finished compaction.
type Compaction struct {
	Table    TableID      `json:"table"`
	Sequence uint64       `json:"sequence"` // counts all the store's compactions
	At       cell.Instant `json:"at"`
	Reason   string       `json:"reason"`

	FilesIn  int   `json:"files_in"`
	FilesOut int   `json:"files_out"`
	BytesIn  int64 `json:"bytes_in"`
	BytesOut int64 `json:"bytes_out"`
	Expired  int64 `json:"expired,omitempty"`
	Shadowed int64 `json:"shadowed,omitempty"`
	Purged   int64 `json:"purged,omitempty"`
}

// historyLength is how many compactions the manifest remembers.
const historyLength = 100

func newCompaction(t *Table, reason string, at cell.Instant, r *compaction.Report) Compaction {
	return Compaction{
		Table: t.id, At: at, Reason: reason,
		FilesIn: r.FilesIn, FilesOut: r.FilesOut, BytesIn: r.BytesIn, BytesOut: r.BytesOut,
		Expired: r.Expired, Shadowed: r.Shadowed, Purged: r.Purged.Tombstones(),
	}
}

// History returns the latest compactions, oldest first. The caller must not
// change them.
func (s *Store) History() []Compaction { return s.manifest.Load().History }
