package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/ruled"
)

// A new expiry rule has no anchor in the rows that exist already. Mending gives
// them one, a batch at a time. After a restart it starts over, and passes quickly
// over what it had done.

const (
	mendShare        = 16 // the part of the largest write that a batch may fill
	quickMendBytes   = 256 << 10
	flushMendedBytes = 8 * quickMendBytes // more than marking makes of a quick table
)

// mender is how far a table is mended.
type mender struct {
	mu      sync.Mutex
	through cell.RuleID // the newest rule that is being mended for
	walk    *Walk

	// lastFile is the number of the newest file that may have rows from before they
	// were marked, as far as is known since the store was opened.
	lastFile atomic.Uint64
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

// MendsQuickly reports whether the table is so small that [Table.Mend] takes a few
// milliseconds, and waits for no flush.
func (t *Table) MendsQuickly() bool { return t.size() <= quickMendBytes }

func (t *Table) size() int64 {
	usage := t.Usage()
	return usage.RawBytes + usage.MemtableBytes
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
		if err := t.flushIfLarge(ctx); err != nil {
			return err
		}
		m.through, m.walk = newest, t.mending(rules, func(r *Reader) (bool, error) { return rules.Lacks(r.Key(), r.Row()), nil })
	}
	if m.walk.From.Equal(cell.EndKey) {
		return t.finishMending(ctx)
	}
	return m.walk.step(ctx)
}

// mending returns a walk that marks the rows of which an entry is wanted. One that
// was dead when the oldest pending rule came needs no anchor.
func (t *Table) mending(rules *ruled.Set, wanted func(*Reader) (bool, error)) *Walk {
	return &Walk{
		Table: t, From: cell.FirstKey, AsOf: rules.Pending[0].Created, ByRow: true, Visit: t.mendRows,
		Pick: func(r *Reader) (cell.Key, error) {
			if wanted, err := wanted(r); !wanted {
				return nil, err
			}
			return r.Row().RowKey(r.Key()), nil
		},
	}
}

func (t *Table) mendRows(w *Write, rows, _ []cell.Key) (left int, err error) {
	w.mends = true
	r, err := w.beginRewriting(t, t.store.MaxWriteSize()/mendShare)
	if err != nil {
		return 0, err
	}
	defer r.close()
	done, err := r.Mend(rows)
	if errors.Is(err, ruled.ErrFull) {
		err = nil
	}
	return len(rows) - done, err
}

// flushIfLarge comes before and after the marking. It keeps the old versions of the
// rows in files of their own, which compaction then sees to be wholly replaced.
func (t *Table) flushIfLarge(ctx context.Context) (err error) {
	if t.size() > flushMendedBytes && t.AutoCompaction() {
		_, err = t.Flush(ctx)
	}
	return err
}

// finishMending first makes the anchors durable, those of ordinary writes too,
// since nothing will work them out again.
func (t *Table) finishMending(ctx context.Context) error {
	if err := errors.Join(t.flushIfLarge(ctx), t.store.log.Sync()); err != nil {
		return err
	}
	for _, f := range t.currentFiles() {
		raise(&t.mender.lastFile, f.Number)
	}
	return t.store.mended(t.id, t.mender.through)
}

// markDying marks the rows that have a cell which has died since a pending rule
// came, so that a sweep need not wait for the whole table to be mended.
func (t *Table) markDying(ctx context.Context) (marked, error) {
	held := t.config.Load()
	if !held.Rules.HasPending() || t.store.Drained() {
		return marked{}, nil
	}
	now := t.store.Now()
	return marked{held, now}, t.mending(held.Rules, func(r *Reader) (bool, error) {
		if slices.ContainsFunc(r.Row().Cells, func(c cell.Cell) bool { return !c.Live(now) }) {
			return true, nil
		}
		deadline, _, err := r.Deadline()
		return deadline <= now, err
	}).Run(ctx)
}

// marked says that no rule of a configuration needs what was dead by an instant.
type marked struct {
	config  *tableConfig
	through cell.Instant
}

// advanceHold moves Policy.Hold past the deaths that are marked, for one sweep. Any
// other merge could purge a tombstone over a cell that was live when the rule came.
func (t *Table) advanceHold(m marked) (restore func()) {
	if m.config == nil {
		return func() {}
	}
	advanced := *m.config
	advanced.policy.Hold = m.through
	t.config.CompareAndSwap(m.config, &advanced) // a rule made meanwhile keeps its hold
	return func() { t.config.CompareAndSwap(&advanced, m.config) }
}
