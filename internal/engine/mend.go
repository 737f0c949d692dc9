package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/reader"
	"github.com/mayfly-db/mayfly/internal/ruled"
)

// A new expiry rule has no anchor in the rows that exist already. Mending gives
// them one, a batch at a time. After a restart it starts over, and passes quickly
// over what it had done.

const (
	mendRows  = 256  // few enough partitions to leave most writers alone
	mendReads = 8192 // entries looked at in one snapshot
	mendShare = 16   // the part of the largest write that a batch may fill
)

// mender is how far a table is mended.
type mender struct {
	mu      sync.Mutex
	through cell.RuleID // the newest rule that is being mended for
	from    cell.Key
}

// KeepRules gives a store that has just been opened its TableSpec.Rules, which
// are not stored.
func (s *Store) KeepRules(specs []TableSpec) {
	for _, spec := range specs {
		if t := s.Table(spec.ID); t != nil && spec.Rules != nil {
			config := *t.config.Load()
			config.Rules = spec.Rules
			t.config.Store(&config)
		}
	}
}

// StartMending comes after the tables have their followers, and before the store
// is shared. Once every row of a table has its anchors for the rules up to one,
// mended must store a catalog in which these are not pending.
func (s *Store) StartMending(mended func(table TableID, through cell.RuleID) error) (wake func()) {
	s.mended = mended
	return s.AddDuty("apply an expiry rule to existing rows", func() time.Duration { return tick }, func(ctx context.Context) (failure error) {
		for _, t := range s.allTables() {
			if err := t.Mend(ctx); !errors.Is(err, ErrDropped) {
				failure = errors.Join(failure, err)
			}
		}
		return failure
	})
}

// Mend returns when storage alone knows the deadline of each of the table's rows.
// A drained store is left as it is.
func (t *Table) Mend(ctx context.Context) error {
	if !t.config.Load().Rules.HasPending() {
		return nil
	}
	return t.store.perform(ctx, func(ctx context.Context) error {
		for t.config.Load().Rules.HasPending() && !t.store.Drained() {
			if err := t.mendSome(ctx); err != nil {
				return err
			}
			if !t.store.options.Foreground {
				time.Sleep(yieldTime)
			}
		}
		return nil
	})
}

func (t *Table) mendSome(ctx context.Context) error {
	m := &t.mender
	m.mu.Lock()
	defer m.mu.Unlock()
	rules := t.config.Load().Rules
	if !rules.HasPending() || ctx.Err() != nil {
		return ctx.Err()
	}
	if newest := rules.Pending[len(rules.Pending)-1].ID; newest != m.through {
		m.through, m.from = newest, cell.FirstKey
	}
	if m.from.Equal(cell.EndKey) {
		return t.finishMending()
	}
	rows, next, err := t.unmended(ctx, rules, m.from)
	if err == nil && len(rows) > 0 {
		var done int
		if done, err = t.mendBatch(ctx, rows); done < len(rows) {
			next = rows[done]
		}
	}
	if err == nil {
		m.from = next
	}
	return err
}

// unmended returns the next rows that lack anchors, and the key to go on from.
// A row that was dead when the oldest pending rule came needs none.
func (t *Table) unmended(ctx context.Context, rules *ruled.Set, from cell.Key) (rows []cell.Key, next cell.Key, err error) {
	var current snapshot
	if err := current.take(t); err != nil {
		return nil, nil, err
	}
	defer current.release()
	var r reader.Reader
	r.Open(ctx, current.sources, current.policy, rules.Pending[0].Created, nil)
	defer r.Close()
	r.Scan(from, cell.EndKey, false)
	for read := 0; r.Next(); read++ {
		key := r.Key()
		if len(rows) == mendRows || read == mendReads {
			return rows, slices.Clone(key), nil
		}
		if row := r.Row().RowKey(key); rules.Lacks(key, r.Row()) && (len(rows) == 0 || !row.Equal(rows[len(rows)-1])) {
			rows = append(rows, slices.Clone(row))
		}
	}
	return rows, cell.EndKey, r.Err()
}

// mendBatch returns how many of the rows it has finished.
func (t *Table) mendBatch(ctx context.Context, rows []cell.Key) (done int, err error) {
	w, err := t.store.BeginWrite(ctx, rows...)
	if err != nil {
		return 0, err
	}
	defer w.Close()
	w.mends = true
	r, err := w.beginRewriting(t, t.store.MaxWriteSize()/mendShare)
	if err != nil {
		return 0, err
	}
	done, err = r.Mend(rows)
	if r.close(); err != nil && !errors.Is(err, ruled.ErrFull) {
		return 0, err
	}
	_, err = w.Submit()
	return done, err
}

// finishMending first makes the anchors durable, those of ordinary writes too,
// since nothing will work them out again.
func (t *Table) finishMending() error {
	if err := t.store.log.Sync(); err != nil {
		return err
	}
	return t.store.mended(t.id, t.mender.through)
}
