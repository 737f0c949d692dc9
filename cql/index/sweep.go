package index

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// A sweep removes the stale entries that no single write could. The cause leaves
// a note in the index first, so a crash only puts the sweep off until the store
// is next opened. A note has a base partition, or nothing to mean them all.
var (
	firstNote  = slices.Clip(cell.Key{}.AppendPartition(math.MinInt64, []byte{0}).AppendRegular())
	firstEntry = cell.Key{}.AppendToken(math.MinInt64 + 1)

	// inDoubt, in place of a partition, says that entries may be missing too.
	inDoubt = cell.Key{0}
)

func (w *writer) note(entries *engine.Table, partition cell.Key) {
	key := cell.Key(binary.BigEndian.AppendUint64(firstNote, uint64(w.write.Timestamp)))
	w.set(entries, &entry{key: append(key, partition...), place: partition, expiry: cell.Never})
}

// NoteDroppedColumn must come before a column of table is dropped, and [Sweep]
// after. Rows that only it kept alive vanish with no write, and leave their
// entries in the indexes on key columns.
func NoteDroppedColumn(ctx context.Context, store *engine.Store, table *schema.Table) error {
	return noteIndexes(ctx, store, table, cell.Key{}, (*schema.Column).IsKey)
}

// NoteDoubt has the next [Sweep] rebuild the indexes of table. It must come before
// the table or its indexes change by other means than a write.
func NoteDoubt(ctx context.Context, store *engine.Store, table *schema.Table) error {
	if len(table.Indexes) == 0 {
		return nil
	}
	return noteIndexes(ctx, store, table, inDoubt, func(*schema.Column) bool { return true })
}

// Rebuild makes the indexes of table agree with it, whatever they held.
func Rebuild(ctx context.Context, store *engine.Store, table *schema.Table) error {
	// Another sweep may have taken an earlier note too soon.
	if err := NoteDoubt(ctx, store, table); err != nil {
		return err
	}
	return Sweep(ctx, store, table)
}

func noteIndexes(ctx context.Context, store *engine.Store, table *schema.Table, note cell.Key, on func(*schema.Column) bool) error {
	write, err := store.BeginWrite(ctx)
	if err != nil {
		return err
	}
	defer write.Close()
	for i := range table.Indexes {
		if x := open(store, New(table, &table.Indexes[i])); on(x.column) {
			(&writer{write: write}).note(x.entries, note)
		}
	}
	return write.Commit()
}

// Sweep does the sweeps that are due in the indexes of table.
func Sweep(ctx context.Context, store *engine.Store, table *schema.Table) error {
	for i := range table.Indexes {
		if err := open(store, New(table, &table.Indexes[i])).sweep(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (x stored) sweep(ctx context.Context) error {
	notes, partitions, err := x.notes(ctx)
	if err != nil || len(notes) == 0 {
		return err
	}
	rebuild := partitions[string(inDoubt)]
	var stale, current entry
	pick := func(r *engine.Reader) (cell.Key, error) {
		base, _, err := split(r.Key(), r.Row())
		if err != nil || !rebuild && !partitions[""] && !partitions[string(base.Partition())] {
			return nil, err
		}
		return base, nil
	}
	// An entry that stays is written again, as it may expire sooner now.
	err = x.walk(ctx, engine.Walk{Table: x.entries, From: firstEntry, Pick: pick}, func(w *writer, key, base cell.Key, row *cell.Row) error {
		err := x.derive(&current, base, row)
		stale.key = key
		w.replace(x.entries, &stale, &current)
		return err
	})
	if err == nil && rebuild {
		err = Build(ctx, x.store, x.table, x.Index.Index)
	}
	if err != nil {
		return err
	}
	return x.removeNotes(ctx, notes)
}

func (x stored) notes(ctx context.Context) (keys []cell.Key, partitions map[string]bool, err error) {
	r, err := x.entries.Read(ctx, x.store.Now())
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	partitions = map[string]bool{}
	for r.Scan(firstNote, firstEntry, false); r.Next(); {
		keys, partitions[string(r.Row().Cells[0].Value)] = append(keys, slices.Clone(r.Key())), true
	}
	return keys, partitions, r.Err()
}

func (x stored) removeNotes(ctx context.Context, keys []cell.Key) error {
	write, err := x.store.BeginWrite(ctx)
	if err != nil {
		return err
	}
	defer write.Close()
	w := writer{write: write}
	for _, key := range keys {
		w.remove(x.entries, key)
	}
	return write.Commit()
}
