package engine

import (
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
)

// AtOneInstant calls change, which may call [Store.SetCatalog] to give the table
// a new Policy but must not drop a table, while the table's time stands still:
// every read and write of it is either at or before now and under the old
// policy, or at or after now and under the new. So it is with its followers.
//
// A change to expiry rules needs this. Otherwise a read could find a row
// expired, just after the instant from which it is given a longer life.
func (t *Table) AtOneInstant(ctx context.Context, change func(now cell.Instant) error) error {
	s := t.store
	return s.perform(ctx, func(context.Context) error {
		defer s.excludeWriters()()
		s.manifestMu.Lock()
		defer s.manifestMu.Unlock()
		for _, table := range t.withDerived() {
			table.mu.Lock()
			defer table.mu.Unlock()
			if table.dropped {
				return ErrDropped
			}
			defer table.outdate()
		}
		return change(s.Now())
	})
}

// outdate stops trusting the bounds that earlier rules gave. The caller holds
// t.mu and Store.manifestMu.
func (t *Table) outdate() {
	policy := t.Policy()
	t.memtable.Outdate(policy)
	frozen := slices.Clone(t.version.frozen)
	for i, m := range frozen {
		frozen[i] = new(*m) // readers may hold the original
		frozen[i].Summary().Outdate(policy)
	}
	t.install(t.version.files, frozen).release()
}

// pickOutdated returns the rewrite of a run whose bounds the rules have
// overtaken, so that reads and compactions can again tell what in it is dead.
func (t *Table) pickOutdated() (j job) {
	for _, f := range t.currentFiles() {
		if f.reader.Summary().Outdated && (len(j.inputs) == 0 || f.Run == j.inputs[0].Run) {
			j.inputs, j.Level = append(j.inputs, f), f.Level
		}
	}
	j.Split, j.Reason = true, "expiry rules changed"
	return j
}
