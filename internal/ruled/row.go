package ruled

import (
	"errors"
	"math"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
)

// ErrLastTimestamp refuses a generation for which there is no number left.
var ErrLastTimestamp = errors.New("a row that expired under this key had the greatest possible timestamp, " +
	"so the key takes no more writes until a compaction has purged it")

// rowChange is what a write does to one row. Its elements are read twice, to
// find the anchors and then to store them, so that none need be held.
type rowChange struct {
	// deletion is the write's own of the whole row, and spanned the newest span
	// over the row, stored or not.
	deletion, spanned cell.Deletion

	own, element entry
	ownBytes     []byte // what own borrows, since it outlives the scan
	incoming     cell.Row

	previous []cell.Anchor   // the row's, if it was live
	deletes  bool            // deletion covers a cell that was live
	named    []cell.ColumnID // by the write

	sights  []sight
	anchors []cell.Anchor
}

// entry is a stored entry with the write merged in.
type entry struct {
	cell.Row

	// replaces is what the next generation's number must exceed.
	replaces int64

	written bool // the write has a version of it
	lacked  bool // storage does not know all its anchors
	ended   bool // by a rule, and the write leaves it alone
}

func (r *rowChange) forget() {
	r.own.Forget()
	r.element.Forget()
	r.incoming.Forget()
	if cap(r.ownBytes) > keptBytes {
		r.ownBytes = nil
	}
}

// keptBytes bounds the buffer that a closed Rewriter holds on to.
const keptBytes = 64 << 10

func (w *Rewriter) rewrite(row cell.Key, mutations []mutation) (err error) {
	r := &w.row
	if err := w.begin(row); err != nil {
		return err
	}
	if mutations, err = w.mergeOwn(row, mutations); err != nil {
		return err
	}
	hasElements := w.stored.inRow() || len(mutations) > 0
	if err := r.show(row, &r.own); err != nil {
		return err
	}
	if err := w.eachElement(mutations, func(key cell.Key) error { return r.show(key, &r.element) }); err != nil {
		return err
	}
	r.findAnchors()
	if err := w.store(row, &r.own); err != nil || !hasElements {
		return err
	}
	if w.stored.enter(row); w.stored.inRow() && !w.stored.Row().IsElement() {
		w.stored.step()
	}
	return w.eachElement(mutations, func(key cell.Key) error { return w.store(key, &r.element) })
}

func (w *Rewriter) begin(row cell.Key) (err error) {
	r := &w.row
	r.deletion, r.deletes, r.previous, r.named = cell.Deletion{}, false, r.previous[:0], r.named[:0]
	r.sights = look(r.sights, w.Set.Rules, w.Now)
	for i := range w.spans {
		if span := &w.spans[i]; span.Contains(row) && span.Supersedes(r.deletion) {
			r.deletion = span.Deletion
		}
	}
	if r.spanned, err = w.stored.Spanned(row); r.deletion.Supersedes(r.spanned) {
		r.spanned = r.deletion
	}
	if err != nil || len(w.Set.Pending) == 0 {
		return err
	}
	return w.judge.survey(row)
}

// mergeOwn makes the row's own entry, and returns the mutations of its elements.
func (w *Rewriter) mergeOwn(row cell.Key, mutations []mutation) ([]mutation, error) {
	r := &w.row
	r.own.Reset()
	if w.stored.enter(row); w.stored.inRow() && !w.stored.Row().IsElement() {
		r.ownBytes = w.stored.Row().Append(r.ownBytes[:0])
		if err := r.own.Decode(r.ownBytes); err != nil {
			return nil, err
		}
		w.stored.step()
	}
	return w.merge(row, &r.own, mutations)
}

// eachElement makes each element in turn, stored or new.
func (w *Rewriter) eachElement(mutations []mutation, visit func(cell.Key) error) (err error) {
	e := &w.row.element
	for w.stored.inRow() || len(mutations) > 0 {
		var key cell.Key
		isStored := w.stored.inRow() && (len(mutations) == 0 || !mutations[0].key.Before(w.stored.Key()))
		if e.Reset(); isStored {
			key = w.stored.Key()
			e.Copy(w.stored.Row())
		} else {
			key = mutations[0].key
		}
		if mutations, err = w.merge(key, e, mutations); err != nil {
			return err
		}
		e.CoverElement(&w.row.own.Row)
		if err := visit(key); err != nil {
			return err
		}
		if isStored {
			w.stored.step()
		}
	}
	return w.stored.Err()
}

// merge applies to e, as it is stored, the leading mutations that have its key.
// It returns the others.
func (w *Rewriter) merge(key cell.Key, e *entry, mutations []mutation) ([]mutation, error) {
	r := &w.row
	e.replaces, e.written = e.Generation.Number, len(mutations) > 0 && mutations[0].key.Equal(key)
	e.lacked = w.judge.needsAnchor(key, &e.Row)
	if e.lacked {
		w.judge.complete(&e.Generation)
	}
	if e.ended = w.hasEnded(&e.Generation); e.ended && e.written {
		e.startAfresh()
	}
	oldestLive, live := e.oldestLive(w.Now)
	if live = live && !e.ended; live {
		r.previous = append(r.previous[:0], e.Generation.Anchors...)
	}
	e.Generation.Number = 0
	for ; len(mutations) > 0 && mutations[0].key.Equal(key); mutations = mutations[1:] {
		if err := r.incoming.Decode(mutations[0].value); err != nil {
			return nil, err
		}
		r.name(&r.incoming)
		e.Merge(&r.incoming)
	}
	r.deletes = r.deletes || live && r.deletion.Covers(oldestLive)
	e.Cover(r.spanned)
	return mutations, nil
}

// hasEnded reports whether the write comes too late for a row. If not, no read
// finds the row gone before the write is applied.
func (w *Rewriter) hasEnded(g *cell.Generation) bool {
	deadline, _ := w.Policy.Deadline(g)
	return deadline <= w.Now || deadline != cell.Never && !w.Renew(deadline)
}

// startAfresh drops what a rule has ended, so that no timestamp of it counts.
func (e *entry) startAfresh() {
	e.Keep(func(c *cell.Cell) bool {
		if isValue(c) && c.Timestamp > e.replaces {
			e.replaces = c.Timestamp - 1
		}
		return !isValue(c)
	})
	e.Spelling, e.ended = nil, false
}

func (e *entry) oldestLive(now cell.Instant) (timestamp int64, found bool) {
	timestamp = math.MaxInt64
	for i := range e.Cells {
		if c := &e.Cells[i]; c.Live(now) {
			timestamp, found = min(timestamp, c.Timestamp), true
		}
	}
	return timestamp, found
}

func (r *rowChange) name(version *cell.Row) {
	if version.Deletion.Supersedes(r.deletion) {
		r.deletion = version.Deletion
	}
	for i := range version.Cells {
		if column := version.Cells[i].Column; !slices.Contains(r.named, column) {
			r.named = append(r.named, column)
		}
	}
}

func (r *rowChange) show(key cell.Key, e *entry) error {
	if e.ended {
		return nil
	}
	return show(r.sights, key, &e.Row)
}

// findAnchors keeps an instant that the write leaves alone, so that a deadline
// stands even if the cell that gave it has expired.
func (r *rowChange) findAnchors() {
	r.anchors = r.anchors[:0]
	for i := range r.sights {
		s := &r.sights[i]
		anchor := s.anchor()
		previous, found := findAnchor(r.previous, anchor.Rule)
		if found && s.live && !r.deletes && !slices.Contains(r.named, s.rule.Instant.Column) {
			anchor.At = previous.At
		}
		r.anchors = append(r.anchors, anchor)
	}
}

// store puts e's next generation, if it needs one. An entry whose anchors stay
// the same has the same deadline under its old generation.
func (w *Rewriter) store(key cell.Key, e *entry) error {
	g, values := &e.Generation, hasValues(&e.Row)
	switch {
	case e.ended && e.lacked && values:
		return w.put(key, &e.Row, e.replaces)
	case e.ended:
		return nil
	case !e.written && (!values || !e.lacked && slices.Equal(g.Anchors, w.row.anchors)):
		return nil
	case e.Empty() && e.replaces == 0 && !e.lacked:
		return nil
	}
	if g.Since, g.Rules, g.Anchors = w.Now, w.Policy.Version(), g.Anchors[:0]; values {
		g.Anchors = append(g.Anchors, w.row.anchors...)
	}
	return w.put(key, &e.Row, e.replaces)
}

func (w *Rewriter) put(key cell.Key, entry *cell.Row, replaces int64) error {
	if replaces == math.MaxInt64 {
		return ErrLastTimestamp
	}
	entry.Generation.Number = max(w.Stamp, replaces+1)
	return w.Put(key, entry)
}
