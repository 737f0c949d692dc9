package index

import (
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Build durably gives an index the entries of its table's existing rows. The
// index must be attached, which takes care of the writes that go on meanwhile.
func Build(ctx context.Context, store *engine.Store, table *schema.Table, definition *schema.Index) error {
	x := open(store, New(table, definition))
	var e entry
	err := walk{
		stored: x, table: x.base, from: cell.FirstKey,
		pick: func(key cell.Key, row *cell.Row) (cell.Key, error) {
			if !x.concerns(key, row) {
				return nil, nil
			}
			return key, nil
		},
		mend: func(w *writer, _, key cell.Key, row *cell.Row) error {
			err := x.derive(&e, key, row)
			if e.exists() {
				w.set(x.entries, &e)
			}
			return err
		},
	}.run(ctx)
	if err == nil {
		_, err = x.entries.Flush(ctx)
	}
	return err
}

// walk goes through an index or its base table in batches. It holds no lock or
// snapshot from one to the next.
type walk struct {
	stored
	table *engine.Table
	from  cell.Key

	// pick returns the base key to look at for an entry of table, or nil.
	pick func(key cell.Key, row *cell.Row) (cell.Key, error)

	// mend gets the key picked from, and the base key with its live cells, if
	// it has any. Their partition is locked.
	mend func(w *writer, key, base cell.Key, row *cell.Row) error
}

// A batch locks few enough partitions to leave most writers alone.
const (
	batchEntries = 256
	batchShare   = 16 // the part of the largest write that its keys may fill
)

func (w walk) run(ctx context.Context) error {
	for {
		keys, bases, err := w.nextBatch(ctx)
		if err != nil || len(keys) == 0 {
			return err
		}
		if err := w.mendBatch(ctx, keys, bases); err != nil {
			return err
		}
		w.from = keys[len(keys)-1].AppendNext()
	}
}

func (w walk) nextBatch(ctx context.Context) (keys, bases []cell.Key, err error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	r, err := w.table.Read(ctx, w.store.Now())
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	room := w.store.MaxWriteSize() / batchShare
	for r.Scan(w.from, cell.EndKey, false); len(keys) < batchEntries && room > 0 && r.Next(); {
		base, err := w.pick(r.Key(), r.Row())
		if err != nil {
			return nil, nil, err
		}
		if base != nil {
			keys, bases = append(keys, slices.Clone(r.Key())), append(bases, slices.Clone(base))
			room -= int64(len(r.Key()) + maxTerm)
		}
	}
	return keys, bases, r.Err()
}

func (w walk) mendBatch(ctx context.Context, keys, bases []cell.Key) error {
	write, err := w.store.BeginWrite(ctx, bases...)
	if err != nil {
		return err
	}
	defer write.Close()
	r, err := w.base.Read(ctx, write.Now)
	if err != nil {
		return err
	}
	defer r.Close()
	out := writer{write: write}
	for i, base := range bases {
		row, err := r.Get(base)
		if err != nil {
			return err
		}
		if err := w.mend(&out, keys[i], base, row); err != nil {
			return err
		}
	}
	// The log keeps its order, so whatever makes the walk's end durable covers this.
	_, err = write.Submit()
	return err
}
