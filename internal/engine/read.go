package engine

import (
	"context"
	"sync"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/reader"
	"github.com/mayfly-db/mayfly/internal/ruled"
	"github.com/mayfly-db/mayfly/memtable"
)

// ReadStats is what a [Reader] has done.
type ReadStats = reader.Stats

// snapshot holds all of a table's sources as they were at one moment.
type snapshot struct {
	table    *Table
	version  *version
	memtable *memtable.Memtable
	recent   memtable.Snapshot
	sources  []cell.Source
	graves   []reader.Grave
	policy   *cell.Policy
	rules    *ruled.Set
}

func (s *snapshot) take(t *Table) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.dropped {
		return ErrDropped
	}
	s.table, s.version, s.memtable, s.graves, s.sources = t, t.version, t.memtable, t.graves, s.sources[:0]
	config := t.config.Load()
	s.policy, s.rules = &config.policy, config.Rules
	s.version.holders.Add(1)
	if !t.memtable.Empty() {
		s.memtable.Snapshot(&s.recent)
		s.sources = append(s.sources, &s.recent)
	}
	s.sources = append(s.sources, s.version.sources...)
	return nil
}

// memtables returns the sources that are not files.
func (s *snapshot) memtables() []cell.Source { return s.sources[:len(s.sources)-len(s.version.files)] }

// hasRecent reports whether the memtable had anything in it.
func (s *snapshot) hasRecent() bool { return len(s.sources) > len(s.version.sources) }

func (s *snapshot) release() {
	if s.hasRecent() {
		s.table.mu.Lock()
		s.memtable.Release(&s.recent)
		s.table.mu.Unlock()
	}
	s.version.release()
	clear(s.sources)
	s.table, s.version, s.memtable = nil, nil, nil
}

// Reader reads the live cells of a table, as it was when the Reader was made.
type Reader struct {
	reader.Reader
	snapshot snapshot
	screens  []*screen
	judge    *ruled.Judge // valid while a rule is pending
	started  time.Time
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

// Read returns a Reader, which the caller closes. Now must come from the store.
func (t *Table) Read(ctx context.Context, now cell.Instant) (*Reader, error) {
	if err := t.renewals.await(ctx, now); err != nil {
		return nil, err
	}
	if err := t.store.enter(); err != nil {
		return nil, err
	}
	r := readers.Get().(*Reader)
	if err := r.snapshot.take(t); err != nil {
		t.store.leave()
		return nil, err
	}
	r.started = t.metrics.reads.start()
	r.Open(ctx, r.snapshot.sources, r.snapshot.policy, now, r.snapshot.graves)
	if rules := r.snapshot.rules; rules.HasPending() {
		r.judge = r.Judge(ctx, rules, r.snapshot.policy, now)
		r.SetScreen(r.judge)
	}
	return r, nil
}

// Policy returns the policy that the Reader goes by.
func (r *Reader) Policy() *cell.Policy { return r.snapshot.policy }

// Deadline returns when the rules end the row that r is on, and which rule does,
// even if the row has yet to be marked for a new rule.
func (r *Reader) Deadline() (deadline cell.Instant, rule cell.RuleID, err error) {
	if r.snapshot.rules.HasPending() {
		return r.judge.Deadline(r.Key(), r.Row())
	}
	deadline, rule = r.snapshot.policy.Deadline(&r.Row().Generation)
	return deadline, rule, nil
}

// Files returns the names of the SSTables that have been read, and how many the
// table has.
func (r *Reader) Files() (touched []string, total int) {
	files, first := r.snapshot.version.files, len(r.snapshot.memtables())
	for i, f := range files {
		if r.Touched(first + i) {
			touched = append(touched, SSTableName(f.Number))
		}
	}
	return touched, len(files)
}

// Close releases the snapshot.
func (r *Reader) Close() {
	t, stats := r.snapshot.table, r.Stats()
	if stats.Hidden > 0 {
		t.chargeHidden(r.snapshot.version.files, r.Graveyard(), stats.Hidden)
		t.chargeMemtable(&r.snapshot, stats.Hidden)
		if grave, found := r.NewGrave(); found {
			t.rememberGrave(grave, &r.snapshot)
		}
	}
	t.metrics.finishRead(r.started, stats)
	if observer := t.store.options.Observer; observer != nil {
		observer.ReadEnded(stats)
	}
	r.Reader.Close()
	r.closeScreens()
	r.snapshot.release()
	t.store.leave()
	readers.Put(r)
}

// dropHidden removes from row the cells that the table's data already hides.
func (t *Table) dropHidden(key cell.Key, row *cell.Row, now cell.Instant) error {
	r := readers.Get().(*Reader)
	defer readers.Put(r)
	if err := r.snapshot.take(t); err != nil {
		return err
	}
	defer r.snapshot.release()
	return r.snapshot.dropHidden(&r.Reader, key, row, now)
}

// dropHidden removes from row the cells that s hides. It leaves r closed.
func (s *snapshot) dropHidden(r *reader.Reader, key cell.Key, row *cell.Row, now cell.Instant) error {
	r.Close()
	r.Open(context.Background(), s.sources, s.policy, now, nil)
	defer r.Close()
	return r.DropHidden(key, row)
}
