package expirylog

import (
	"context"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// ForgetEnded is [Logger.CatchUp], and also removes the items that are left of the
// rows that rules have ended: those of later TTLs and of other rules. Only the
// history of the rules tells that they are void, so this must come before any of
// it is forgotten.
func (l *Logger) ForgetEnded(ctx context.Context, table *schema.Table) error {
	now := l.store.Now()
	if err := l.CatchUp(ctx, table); err != nil {
		return err
	}
	for _, t := range l.find(table) {
		v := voiding{logged: t, policy: t.base.Policy(), through: now}
		walk := engine.Walk{
			Table: t.schedule, From: ttlQueue.start(nil),
			Pick: func(r *engine.Reader) (cell.Key, error) { return v.endedRow(r.Key(), r.Row()) },
			Visit: func(w *engine.Write, keys, _ []cell.Key) (int, error) {
				return 0, v.remove(ctx, &writer{Write: w}, keys)
			},
		}
		if err := walk.Run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// voiding removes the items of the rows that had ended by an instant.
type voiding struct {
	*logged
	policy  *cell.Policy
	through cell.Instant
	item    item
}

// endedRow returns the key of an item's row, or nil if that has not ended.
func (v *voiding) endedRow(key cell.Key, stored *cell.Row) (cell.Key, error) {
	if stored == nil {
		return nil, nil
	}
	if err := v.item.decode(key, stored); err != nil {
		return nil, err
	}
	if deadline, _ := v.policy.Deadline(&v.item.cells.Generation); deadline > v.through {
		return nil, nil
	}
	return v.item.row(), nil
}

// remove looks at each item again, as a new row may have taken its key.
func (v *voiding) remove(ctx context.Context, w *writer, keys []cell.Key) error {
	r, err := v.schedule.Read(ctx, w.Now)
	if err != nil {
		return err
	}
	defer r.Close()
	for _, key := range keys {
		stored, err := r.Get(key)
		if err != nil {
			return err
		}
		if row, err := v.endedRow(key, stored); err != nil {
			return err
		} else if row != nil {
			w.remove(v.schedule, key)
		}
	}
	return nil
}
