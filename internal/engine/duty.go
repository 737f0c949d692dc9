package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/mayfly-db/mayfly/cell"
)

// AddDuty gives the store background work of a higher layer, before the store
// is shared. The work runs now, after every interval, when woken, and as part
// of [Store.Settle] and [Store.AdvanceClock]; never twice at once.
func (s *Store) AddDuty(action string, interval func() time.Duration, work func(context.Context) error) (wake func()) {
	var running sync.Mutex
	duty := func(ctx context.Context) error {
		running.Lock()
		defer running.Unlock()
		if s.Drained() {
			return nil
		}
		return work(ctx)
	}
	s.background.duties = append(s.background.duties, duty)
	woken := make(chan struct{}, 1)
	if !s.options.Foreground {
		s.startWorker(action, interval, woken, duty)
	}
	return func() { signal(woken) }
}

func (s *Store) doDuties(ctx context.Context) (err error) {
	for _, duty := range s.background.duties {
		err = errors.Join(err, duty(ctx))
	}
	return err
}

// A batch of Revisit locks few enough partitions to leave most writers alone.
const (
	revisitRows  = 256
	revisitShare = 32 // the part of the largest write that its rows may fill
)

// Revisit goes through the rows, from a key on, that were live at asOf, which
// Policy.Hold must keep. It gives visit their keys a batch at a time, with a
// write that has their partitions locked, and submits the write. A later call can
// resume past the last row of a batch.
func (t *Table) Revisit(ctx context.Context, asOf cell.Instant, from cell.Key, visit func(w *Write, rows []cell.Key) error) error {
	for {
		rows, err := t.rowsFrom(ctx, asOf, from)
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := t.revisit(ctx, rows, visit); err != nil {
			return err
		}
		from = rows[len(rows)-1].AppendEnd()
	}
}

func (t *Table) rowsFrom(ctx context.Context, asOf cell.Instant, from cell.Key) (rows []cell.Key, err error) {
	r, err := t.Read(ctx, asOf)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	room := t.store.MaxWriteSize() / revisitShare
	for r.Scan(from, cell.EndKey, false); len(rows) < revisitRows && room > 0 && r.Next(); {
		if key := r.Row().RowKey(r.Key()); len(rows) == 0 || !key.Equal(rows[len(rows)-1]) {
			rows = append(rows, slices.Clone(key))
		}
		room -= int64(len(r.Key()) + r.Row().Size())
	}
	return rows, errors.Join(r.Err(), ctx.Err())
}

func (t *Table) revisit(ctx context.Context, rows []cell.Key, visit func(*Write, []cell.Key) error) error {
	w, err := t.store.BeginWrite(ctx, rows...)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := visit(w, rows); err != nil {
		return err
	}
	// The log keeps its order, so whatever makes the walk's end durable covers this.
	_, err = w.Submit()
	return err
}
