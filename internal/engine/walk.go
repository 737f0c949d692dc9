package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
)

// A batch of a walk locks few enough partitions to leave most writers alone.
const (
	walkStops = 256
	walkReads = 8192 // entries looked at in one snapshot
	walkShare = 32   // the part of the largest write that the entries picked may fill
)

// Walk goes through a table that is in use, to write something for each of some
// entries. It works in batches, and holds no lock or snapshot from one to the next.
type Walk struct {
	Table *Table

	// From is where the next batch starts, and is cell.EndKey after the last.
	From cell.Key

	// AsOf, if set, shows the entries that were live then, which Policy.Hold must
	// keep. Rows that a new rule has ended but not yet marked are shown too.
	AsOf cell.Instant

	// ByRow stops at most once in each row, at the row's own key.
	ByRow bool

	// Pick returns the subject of the entry that r is on, or nil to pass it by.
	Pick func(r *Reader) (subject cell.Key, err error)

	// Visit adds to a write that has the subjects' partitions locked. They may have
	// changed since they were picked. The next batch starts with the stops that are left.
	Visit func(w *Write, stops, subjects []cell.Key) (left int, err error)
}

// Run goes to the end of the table. The log keeps its order, so whatever makes a
// later write durable covers the walk's.
func (w *Walk) Run(ctx context.Context) error {
	for !w.From.Equal(cell.EndKey) {
		if err := w.step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// step does one batch.
func (w *Walk) step(ctx context.Context) error {
	stops, subjects, next, err := w.pickBatch(ctx)
	if err == nil && len(stops) > 0 {
		var left int
		if left, err = w.visitBatch(ctx, stops, subjects); left > 0 {
			next = stops[len(stops)-left]
		}
	}
	if err == nil {
		w.From = next
	}
	return err
}

func (w *Walk) pickBatch(ctx context.Context) (stops, subjects []cell.Key, next cell.Key, err error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, nil, err
	}
	r, err := w.Table.ReadUnscreened(ctx, cmp.Or(w.AsOf, w.Table.store.Now()))
	if err != nil {
		return nil, nil, nil, err
	}
	defer r.Close()
	room := w.Table.store.MaxWriteSize() / walkShare
	r.Scan(w.From, cell.EndKey, false)
	for read := 0; r.Next(); read++ {
		stop := r.Key()
		if w.ByRow {
			if stop = r.Row().RowKey(stop); len(stops) > 0 && stop.Equal(stops[len(stops)-1]) {
				room -= int64(len(r.Key()) + r.Row().Size())
				continue
			}
		}
		if len(stops) == walkStops || read >= walkReads || room <= 0 {
			return stops, subjects, slices.Clone(r.Key()), nil
		}
		subject, err := w.Pick(r)
		if err != nil {
			return nil, nil, nil, err
		}
		if subject != nil {
			both := slices.Concat(stop, subject)
			stops, subjects = append(stops, slices.Clip(both[:len(stop)])), append(subjects, slices.Clip(both[len(stop):]))
			room -= int64(len(r.Key()) + r.Row().Size())
		}
	}
	return stops, subjects, cell.EndKey, r.Err()
}

func (w *Walk) visitBatch(ctx context.Context, stops, subjects []cell.Key) (left int, err error) {
	write, err := w.Table.store.BeginWrite(ctx, subjects...)
	if err != nil {
		return 0, err
	}
	defer write.Close()
	if left, err = w.Visit(write, stops, subjects); err == nil {
		_, err = write.Submit()
	}
	return left, err
}
