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
	policy, generation := a.rows.Policy(), &entry.Generation
	if knowsRule(generation, a.definition.Load().ExpiryLog.LaterRule) {
		return nil // the write that marked it has scheduled all of it
	}
	// What was dead when it was written has been scheduled by that write.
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

// knowsRule reports whether a generation was stored after a rule, if any, was created.
func knowsRule(g *cell.Generation, rule cell.RuleID) bool {
	return rule != 0 && (g.Rules >= int(rule) || slices.ContainsFunc(g.Anchors, func(a cell.Anchor) bool { return a.Rule >= rule }))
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
	walk := engine.Walk{
		Table: t.base, From: from, AsOf: t.since, ByRow: true,
		Pick: func(r *engine.Reader) (cell.Key, error) { return r.Row().RowKey(r.Key()), nil },
		Visit: func(w *engine.Write, rows, _ []cell.Key) (int, error) {
			return 0, t.adoptRows(ctx, &writer{Write: w}, rows)
		},
	}
	err = walk.Run(ctx)
	if err == nil {
		err = t.commit(ctx, func(w *writer) error {
			w.set(t.state(), t.progressKey(), cell.EndKey)
			return nil
		})
	}
	t.adopting.Store(err != nil)
	return err
}

func (t *logged) adoptRows(ctx context.Context, w *writer, rows []cell.Key) error {
	a, err := t.newAdopter(ctx, w, cell.Never)
	if err != nil {
		return err
	}
	defer a.close()
	for _, row := range rows {
		if err := a.adopt(row, row.AppendEnd()); err != nil {
			return err
		}
	}
	w.set(t.state(), t.progressKey(), rows[len(rows)-1].AppendEnd())
	return nil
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
