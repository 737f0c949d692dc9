package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/cell"
)

// renewals are the writes under way that move deadlines of a table later. Were
// such a deadline to pass before its write is applied, a read would find the cell
// gone, and the next would find it back. So a read from then on waits.
//
// A write's own reads are at its Now, which is before the deadlines that it
// renews. So no write waits for itself, and no two for each other.
type renewals struct {
	count atomic.Int32 // of pending

	mu      sync.Mutex
	pending []renewal
	ended   chan struct{} // made by a read that waits
}

// renewal is the earliest deadline that a write moves in a table.
type renewal struct {
	write    *Write
	table    *Table
	deadline cell.Instant
}

// Renew reports whether w may still give a later deadline to a cell that was
// live at w.Now. If not, the cell has expired since, and a read may have seen so.
func (w *Write) Renew(table *Table, deadline cell.Instant) bool {
	i := slices.IndexFunc(w.renewals, func(r renewal) bool { return r.table == table })
	if i >= 0 && w.renewals[i].deadline <= deadline {
		return true
	}
	renewed, all := renewal{w, table, deadline}, &table.renewals
	all.mu.Lock()
	defer all.mu.Unlock()

	// A read that misses the count took its time before the clock is read here.
	all.count.Add(1)
	defer func() { all.count.Store(int32(len(all.pending))) }()
	switch {
	case w.store.planningTime() >= deadline:
		return false
	case i < 0:
		all.pending, w.renewals = append(all.pending, renewed), append(w.renewals, renewed)
	default:
		all.pending[slices.Index(all.pending, w.renewals[i])], w.renewals[i] = renewed, renewed
	}
	return true
}

// endRenewals lets reads go on, once w is applied or abandoned.
func (w *Write) endRenewals() {
	for _, r := range w.renewals {
		all := &r.table.renewals
		all.mu.Lock()
		all.pending = slices.DeleteFunc(all.pending, func(other renewal) bool { return other == r })
		if all.count.Add(-1); all.ended != nil {
			close(all.ended)
			all.ended = nil
		}
		all.mu.Unlock()
	}
	w.renewals = slices.Delete(w.renewals, 0, len(w.renewals))
}

// await returns when no write is moving a deadline that has passed by now.
func (all *renewals) await(ctx context.Context, now cell.Instant) error {
	for all.count.Load() > 0 {
		ended := all.due(now)
		if ended == nil {
			break
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// due returns what a read must wait for, if anything, before it asks again.
func (all *renewals) due(now cell.Instant) <-chan struct{} {
	all.mu.Lock()
	defer all.mu.Unlock()
	if !slices.ContainsFunc(all.pending, func(r renewal) bool { return r.deadline <= now }) {
		return nil
	}
	if all.ended == nil {
		all.ended = make(chan struct{})
	}
	return all.ended
}
