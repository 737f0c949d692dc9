package expirylog

import (
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// adopter schedules the cells that were live when the option was turned on,
// which Policy.Hold keeps. Nothing is logged until all have been, so an item
// that exists was made by a write, or by an adopter that saw at least as much.
type adopter struct {
	*writer
	*logged
	rows, elements, scheduled *engine.Reader

	// through leaves out the items that fall due later.
	through cell.Instant

	items items
	last  cell.Key // the row adopted last
}

func (t *logged) newAdopter(ctx context.Context, w *writer, through cell.Instant) (*adopter, error) {
	readers, err := t.store.ReadTogether(ctx, t.since, nil, t.base, t.base, t.schedule)
	if err != nil {
		for _, r := range readers {
			r.Close()
		}
		return nil, err
	}
	return &adopter{writer: w, logged: t, rows: readers[0], elements: readers[1], scheduled: readers[2], through: through}, nil
}

func (a *adopter) close() {
	a.rows.Close()
	a.elements.Close()
	a.scheduled.Close()
}

func (a *adopter) adoptRow(row cell.Key) error {
	if row.Equal(a.last) {
		return nil
	}
	a.last = slices.Clip(slices.Clone(row))
	return a.adopt(a.last, a.last.AppendEnd())
}

func (a *adopter) adopt(lower, upper cell.Key) error {
	for a.rows.Scan(lower, upper, false); a.rows.Next(); {
		if err := a.adoptEntry(a.rows.Key(), a.rows.Row()); err != nil {
			return err
		}
		// Only the pass has the write to itself.
		if a.through == cell.Never && a.Size() > a.store.MaxWriteSize()/deletionShare {
			if err := a.Continue(context.Background()); err != nil {
				return err
			}
		}
	}
	return a.rows.Err()
}

func (a *adopter) adoptEntry(key cell.Key, entry *cell.Row) error {
	// What was dead when it was written has been scheduled by that write.
	policy, generation := a.rows.Policy(), &entry.Generation
	deadline, _ := policy.Deadline(generation)
	entry.Keep(func(c *cell.Cell) bool { return min(c.Expiry, deadline) > max(c.Date, generation.Since) })
	if len(entry.Cells) == 0 {
		return nil
	}
	a.items.derive(policy, key, entry, a.since)
	list := a.items.list
	if hasLoneMarker(entry) {
		if outlived, err := outlives(&a.elements.Reader, key, entry.Cells[0].Expiry); err != nil {
			return err
		} else if outlived {
			list = list[1:]
		}
	}
	for _, e := range list {
		if e.due > a.through {
			continue
		}
		if existing, err := a.scheduled.Get(e.key); err != nil {
			return err
		} else if existing == nil {
			a.set(a.schedule, e.key, e.value)
		}
	}
	return nil
}

// adoptAll finishes the pass over the table's rows, if it has not been.
func (t *logged) adoptAll(ctx context.Context) error {
	t.adoptMu.Lock()
	defer t.adoptMu.Unlock()
	if !t.adopting.Load() {
		return nil
	}
	from, err := t.adoptedUpTo(ctx)
	if err != nil {
		return err
	}
	err = t.base.Revisit(ctx, t.since, from, func(write *engine.Write, rows []cell.Key) error {
		w := &writer{Write: write}
		a, err := t.newAdopter(ctx, w, cell.Never)
		if err != nil {
			return err
		}
		defer a.close()
		for _, row := range rows {
			if err := a.adoptRow(row); err != nil {
				return err
			}
		}
		w.set(t.state(), t.progressKey(), a.last.AppendEnd())
		return nil
	})
	if err == nil {
		err = t.commit(ctx, func(w *writer) error {
			w.set(t.state(), t.progressKey(), cell.EndKey)
			return nil
		})
	}
	t.adopting.Store(err != nil)
	return err
}

// adoptedUpTo returns the key at which the pass goes on.
func (t *logged) adoptedUpTo(ctx context.Context) (cell.Key, error) {
	from, err := t.readState(ctx, t.progressKey())
	if from == nil {
		return cell.FirstKey, err
	}
	return from, nil
}

func (t *logged) progressKey() cell.Key { return stateKey(t.schedule.ID()) }
