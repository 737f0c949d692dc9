package engine

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/reader"
	"github.com/mayfly-db/mayfly/internal/ruled"
)

// rewriting is a [ruled.Rewriter] with the snapshot that it reads.
type rewriting struct {
	ruled.Rewriter
	snapshot snapshot
	readers  [2]reader.Reader
	unruled  cell.Policy // theirs

	write     *Write
	put       func(cell.Key, *cell.Row) error
	renew     func(cell.Instant) bool
	room      int64
	mutations []byte // the write's, as they came
}

var rewritings = sync.Pool{New: func() any {
	r := new(rewriting)
	r.put, r.renew = r.add, r.mayRenew
	return r
}}

// beginRewriting starts adding generations of a table to w, until w holds more
// than room. The caller closes the result.
func (w *Write) beginRewriting(table *Table, room int64) (*rewriting, error) {
	r := rewritings.Get().(*rewriting)
	s := &r.snapshot
	if err := s.take(table); err != nil {
		return nil, err
	}
	r.write, r.room = w, room
	target := ruled.Target{Set: s.rules, Policy: s.policy, Now: w.Now, Stamp: w.Timestamp, Newest: math.MinInt64, Put: r.put, Renew: r.renew}
	for _, source := range s.sources {
		target.Newest = max(target.Newest, source.Summary().Newest)
	}
	r.unruled = cell.Policy{Grace: s.policy.Grace, Dropped: s.policy.Dropped, MarkerIsCell: s.policy.MarkerIsCell}
	for i := range r.readers {
		r.readers[i].Open(context.Background(), s.sources, &r.unruled, w.Now, s.graves)
		target.Readers[i] = &r.readers[i]
	}
	r.Open(target)
	return r, nil
}

func (r *rewriting) add(key cell.Key, entry *cell.Row) error {
	if r.write.Size() > r.room {
		return ruled.ErrFull
	}
	r.write.Put(r.snapshot.table, key, entry)
	return nil
}

// mayRenew is always true of mending, which moves no deadline.
func (r *rewriting) mayRenew(deadline cell.Instant) bool {
	return r.write.mends || r.write.Renew(r.snapshot.table, deadline)
}

func (r *rewriting) close() {
	r.Close()
	for i := range r.readers {
		r.readers[i].Close()
	}
	r.snapshot.release()
	if r.write = nil; cap(r.mutations) <= keptRecordSize {
		rewritings.Put(r)
	}
}

// makeGenerations replaces what w has for each table that has had an expiry
// rule. A record that is too large is incomplete, and is left to be refused.
func (w *Write) makeGenerations() error {
	for _, table := range w.tables {
		if table.config.Load().Rules == nil || w.mends || w.Size() > w.limit() {
			continue
		}
		if err := w.rewrite(table); err != nil && err != ruled.ErrFull { //nolint:errorlint // It is never wrapped.
			return err
		}
	}
	return nil
}

func (w *Write) rewrite(table *Table) error {
	r, err := w.beginRewriting(table, w.limit())
	if err != nil {
		return err
	}
	defer r.close()
	r.mutations, w.record = append(r.mutations[:0], w.record[stampSize:]...), w.record[:stampSize]
	err = eachMutation(r.mutations, func(id TableID, key cell.Key, value []byte) (err error) {
		replaced := false
		if id == table.id {
			replaced, err = r.Add(key, value)
		}
		if !replaced {
			w.record = appendMutation(w.record, id, key, encoded(value))
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.Run()
}

// limit returns the most bytes that w can hold. Mending must take any entry
// that is stored, even one that many writes have made large.
func (w *Write) limit() int64 {
	if w.mends {
		return math.MaxInt64
	}
	return w.store.MaxWriteSize()
}

// screen hides from a Reader the rows that rules have ended, but not yet marked.
type screen struct {
	ruled.Judge
	stored reader.Reader
}

// ReadUnscreened is [Table.Read], but also shows the rows that a new rule has ended
// and not yet marked. [Reader.Deadline] tells them from the others.
func (t *Table) ReadUnscreened(ctx context.Context, now cell.Instant) (*Reader, error) {
	r, err := t.Read(ctx, now)
	if err == nil {
		r.SetScreen(nil)
	}
	return r, err
}

// Judge returns a judge of r's rows under other rules than its own, or the same.
// It lasts as long as r.
func (r *Reader) Judge(ctx context.Context, rules *ruled.Set, policy *cell.Policy, now cell.Instant) *ruled.Judge {
	s := new(screen)
	s.stored.Open(ctx, r.snapshot.sources, r.snapshot.policy, now, nil)
	s.Open(&s.stored, rules, policy, now)
	r.screens = append(r.screens, s)
	return &s.Judge
}

func (r *Reader) closeScreens() {
	for _, s := range r.screens {
		s.stored.Close()
	}
	r.screens = slices.Delete(r.screens, 0, len(r.screens))
}
