package index

import (
	"context"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Build durably gives an index the entries of its table's existing rows. The
// index must be attached, which takes care of the writes that go on meanwhile.
func Build(ctx context.Context, store *engine.Store, table *schema.Table, definition *schema.Index) error {
	x := open(store, New(table, definition))
	var e entry
	pick := func(r *engine.Reader) (cell.Key, error) {
		if !x.concerns(r.Key(), r.Row()) {
			return nil, nil
		}
		return r.Key(), nil
	}
	err := x.walk(ctx, engine.Walk{Table: x.base, From: cell.FirstKey, Pick: pick}, func(w *writer, _, key cell.Key, row *cell.Row) error {
		err := x.derive(&e, key, row)
		if e.exists() {
			w.set(x.entries, &e)
		}
		return err
	})
	if err == nil {
		_, err = x.entries.Flush(ctx)
	}
	return err
}

// walk runs a walk of the index or its base table, whose subjects are base keys. It
// gives visit each stop, and its subject with the live cells there, if there are any.
func (x stored) walk(ctx context.Context, walk engine.Walk, visit func(w *writer, stop, base cell.Key, row *cell.Row) error) error {
	walk.Visit = func(write *engine.Write, stops, bases []cell.Key) (int, error) {
		r, err := x.base.Read(ctx, write.Now)
		if err != nil {
			return 0, err
		}
		defer r.Close()
		out := writer{write: write}
		for i, base := range bases {
			row, err := r.Get(base)
			if err == nil {
				err = visit(&out, stops[i], base, row)
			}
			if err != nil {
				return 0, err
			}
		}
		return 0, nil
	}
	return walk.Run(ctx)
}
