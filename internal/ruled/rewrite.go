package ruled

import (
	"errors"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/reader"
)

// ErrFull is what a [Target]'s Put returns when it can take no more.
var ErrFull = errors.New("the write is full")

// Target is the table that a [Rewriter] writes to, as it is under the write's locks.
type Target struct {
	Set    *Set
	Policy *cell.Policy

	// Now and Stamp are the write's time and the store's stamp for it.
	Now   cell.Instant
	Stamp int64

	// Newest is the greatest timestamp in the table.
	Newest int64

	// Readers are of one snapshot, at Now. They apply no rule, so that they show
	// the cells of an ended row as they were written.
	Readers [2]*reader.Reader

	// Put takes the generations, and borrows its arguments.
	Put func(key cell.Key, entry *cell.Row) error

	// Renew reports whether the write may still move a deadline that lay ahead
	// at Now. If not, it has passed since, and a read may have found the row gone.
	Renew func(deadline cell.Instant) bool
}

// Rewriter turns what a write has for one table into generations.
type Rewriter struct {
	Target
	judge  Judge
	stored cursor

	mutations []mutation
	spans     []cell.Span

	row   rowChange
	bound cell.Key
}

// mutation is an encoded version of an entry.
type mutation struct {
	key   cell.Key
	value []byte
}

// Open starts on a write.
func (w *Rewriter) Open(target Target) {
	w.Target, w.mutations, w.spans = target, w.mutations[:0], w.spans[:0]
	w.judge.Open(target.Readers[0], target.Set, target.Policy, target.Now)
	w.stored.open(target.Readers[1], nil)
}

// Close lets go of all that w has borrowed.
func (w *Rewriter) Close() {
	clear(w.mutations)
	clear(w.spans)
	w.row.forget()
	w.Open(Target{})
}

// Add takes an encoded row or span of the write, which it borrows until Close.
// It reports whether [Rewriter.Run] replaces it. Spans and static rows stay.
func (w *Rewriter) Add(key cell.Key, value []byte) (replaced bool, err error) {
	switch {
	case cell.IsSpanKey(key):
		var span cell.Span
		err = span.Decode(key, value)
		w.spans = append(w.spans, span)
	case !key.IsStatic():
		w.mutations, replaced = append(w.mutations, mutation{key, value}), true
	}
	return replaced, err
}

// Run puts a generation for each entry that the write changes, or gives another
// deadline.
func (w *Rewriter) Run() error {
	slices.SortFunc(w.mutations, func(a, b mutation) int { return a.key.Compare(b.key) })
	for rest := w.mutations; len(rest) > 0; {
		first := &w.row.incoming
		if err := first.Decode(rest[0].value); err != nil {
			return err
		}
		row := first.RowKey(rest[0].key)
		own := w.mutationsOf(row)
		if err := w.rewrite(row, own); err != nil {
			return err
		}
		rest = rest[len(own):]
	}
	for i := range w.spans {
		if err := w.rewriteSurvivors(&w.spans[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w *Rewriter) mutationsOf(row cell.Key) []mutation {
	compare := func(m mutation, key cell.Key) int { return m.key.Compare(key) }
	w.bound = append(w.bound[:0], row...).AppendEnd()
	start, _ := slices.BinarySearchFunc(w.mutations, row, compare)
	end, _ := slices.BinarySearchFunc(w.mutations, w.bound, compare)
	return w.mutations[start:end]
}

// rewriteSurvivors deals with the rows that a span deletes only part of, which
// takes a timestamp older than some in the table.
func (w *Rewriter) rewriteSurvivors(span *cell.Span) error {
	if span.Covers(w.Newest) {
		return nil
	}
	for from := span.Start; ; {
		row, err := w.nextSurvivor(from, span)
		if row == nil {
			return err
		}
		if len(w.mutationsOf(row)) == 0 {
			if err := w.rewrite(row, nil); err != nil {
				return err
			}
		}
		from = row.AppendEnd()
	}
}

// nextSurvivor returns the first row that keeps some live cells and loses others.
// One that lacks an anchor counts as losing: its dead cells may be needed.
func (w *Rewriter) nextSurvivor(from cell.Key, span *cell.Span) (cell.Key, error) {
	r, keeps, loses := w.Readers[1], false, false
	w.bound = w.bound[:0]
	for r.Scan(from, span.End, false); r.Next(); {
		key, entry := r.Key(), r.Row()
		if row := entry.RowKey(key); !row.Equal(w.bound) {
			w.bound, keeps, loses = append(w.bound[:0], row...), false, w.Set.Lacks(key, entry)
		}
		for i := range entry.Cells {
			covered := span.Covers(entry.Cells[i].Timestamp)
			keeps, loses = keeps || !covered, loses || covered
		}
		if keeps && loses && !key.IsStatic() {
			return slices.Clone(w.bound), nil
		}
	}
	return nil, r.Err()
}

// Mend stores the anchors that some rows lack, which must be in order. The rows
// stay as they are otherwise. It returns how many it has finished.
func (w *Rewriter) Mend(rows []cell.Key) (done int, err error) {
	upper := slices.Clone(rows[len(rows)-1]).AppendEnd()
	w.judge.stored.open(w.Readers[0], upper)
	w.stored.open(w.Readers[1], upper)
	for i, row := range rows {
		if err := w.mend(row); err != nil {
			return i, err
		}
	}
	return len(rows), nil
}

func (w *Rewriter) mend(row cell.Key) error {
	if err := w.judge.survey(row); err != nil {
		return err
	}
	e := &w.row.element
	for w.stored.enter(row); w.stored.inRow(); w.stored.step() {
		if key, stored := w.stored.Key(), w.stored.Row(); w.judge.needsAnchor(key, stored) {
			e.Copy(stored)
			w.judge.complete(&e.Generation)
			if err := w.put(key, &e.Row, stored.Generation.Number); err != nil {
				return err
			}
		}
	}
	return w.stored.Err()
}
