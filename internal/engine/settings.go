package engine

import (
	"context"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// Settings are an operator's limits on background work. They survive a restart,
// and never hold back a purge_within deadline or a flush that writers wait for.
type Settings struct {
	// Throughput bounds the bytes per second that each compaction reads; 0 is
	// no bound.
	Throughput int64 `json:"throughput,omitempty"`

	// Window is when automatic work may start.
	Window Window `json:"window,omitzero"`

	// Paused lists the tables whose automatic compaction is switched off.
	Paused []TableID `json:"paused,omitempty"`
}

// Window is a stretch of each day, as times since midnight UTC. It may pass
// midnight. If Start and End are equal, it is the whole day.
type Window struct {
	Start time.Duration `json:"start"`
	End   time.Duration `json:"end"`
}

const day = 24 * time.Hour

// meets reports whether the window is open at any instant in [from, to].
func (w Window) meets(from, to cell.Instant) bool { return w.Opens(from) <= max(from, to) }

// Opens returns the first instant, from now on, at which the window is open.
func (w Window) Opens(now cell.Instant) cell.Instant {
	sinceOpening := (time.Duration(int64(now)%day.Milliseconds())*time.Millisecond - w.Start + day) % day
	if w.Start == w.End || sinceOpening < (w.End-w.Start+day)%day {
		return now
	}
	return now.Add(day - sinceOpening)
}

// Settings returns the store's settings, which the caller must not change.
func (s *Store) Settings() *Settings { return &s.manifest.Load().Settings }

// Configure durably changes the settings.
func (s *Store) Configure(adjust func(*Settings)) error {
	return s.perform(context.Background(), func(context.Context) error {
		defer s.background.wake()
		return s.commit(change{adjust: func(m *manifest) { adjust(&m.Settings) }})
	})
}

// AutoCompaction reports whether automatic compaction is on, by both the
// table's options and the settings.
func (t *Table) AutoCompaction() bool {
	return compaction.Enabled(t.config.Load().Compaction) && !slices.Contains(t.store.Settings().Paused, t.id)
}

// Pause switches a table's automatic compaction off, or back on.
func (s *Settings) Pause(table TableID, paused bool) {
	s.Paused = slices.DeleteFunc(slices.Clone(s.Paused), func(id TableID) bool { return id == table })
	if paused {
		s.Paused = append(s.Paused, table)
	}
}
