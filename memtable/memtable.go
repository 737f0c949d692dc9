// Package memtable keeps a table's recent writes sorted in memory.
//
// A [Memtable] is a B+ tree over encoded rows, with one version per key: a
// write is reconciled with what is there. Each slot of the tree records how
// long anything beneath it lives, so a filtered scan passes a million dead rows
// in a few steps, as it passes the dead blocks of an SSTable.
//
// Callers serialize all calls on a Memtable. A [Snapshot] is read without any
// lock, while writes go on.
package memtable

import (
	"github.com/mayfly-db/mayfly/cell"
)

// Memtable holds rows and spans. Use [New] to make one.
type Memtable struct {
	tree    tree
	summary cell.Summary
	cells   int64

	// deaths has the bytes written, of all written, by when they die.
	deaths  cell.Timeline
	origin  cell.Instant
	written int64

	stored, incoming cell.Row
	encoded          []byte
}

// New returns an empty Memtable.
func New() *Memtable {
	return &Memtable{summary: cell.Summary{Lifetime: cell.NoLifetime}}
}

// Size returns the bytes of memory that m holds. An overwritten version is
// not freed, since a snapshot may still read it.
func (m *Memtable) Size() int64 { return m.tree.size }

// Cells returns how many cells and deletions have been written to m.
func (m *Memtable) Cells() int64 { return m.cells }

// Deaths returns the bytes written to m by when they die, borrowed until the
// next write, and all the bytes written.
func (m *Memtable) Deaths() (deaths cell.Timeline, total int64) { return m.deaths, m.written }

// willDie records bytes that were written on a date, and are dead from then on
// or from liveUntil.
func (m *Memtable) willDie(date, liveUntil cell.Instant, size int) {
	if liveUntil == cell.Never {
		return
	}
	if len(m.deaths) == 0 {
		m.origin = date
	}
	m.deaths.Add(m.origin, max(date, liveUntil), 0, int64(size))
}

// Empty reports whether nothing has been written to m.
func (m *Memtable) Empty() bool { return m.summary.First == nil }

// Apply merges an encoded row or span into m. It keeps neither argument.
func (m *Memtable) Apply(key cell.Key, value []byte, policy *cell.Policy) error {
	m.written += int64(len(key) + len(value))
	if cell.IsSpanKey(key) {
		return m.applySpan(key, value)
	}
	row := &m.incoming
	if err := row.Decode(value); err != nil {
		return err
	}
	m.cells += int64(max(len(row.Cells), 1))
	if len(row.Generation.Anchors) > 0 && !m.summary.HasAnchors {
		m.summary.HasAnchors, m.summary.Rules = true, policy.Version()
	}
	lifetime := policy.Lifetime(row)
	m.willDie(max(row.Date(), row.Generation.Since), lifetime.LiveUntil, len(key)+len(value))
	if stored, found := m.tree.locate(key); found {
		if err := m.stored.Decode(stored); err != nil {
			return err
		}
		row.Merge(&m.stored)
		m.encoded = row.Append(m.encoded[:0])
		deleting := lifetime.LiveUntil == 0
		if value, lifetime = m.encoded, policy.Lifetime(row); deleting && len(value) < len(stored) {
			m.willDie(row.Date(), 0, len(key)+len(stored))
		}
	}
	key = m.tree.set(key, value, lifetime)
	m.include(key, key, lifetime)
	return nil
}

// Outdate tells m that the policy has gained a version of its rules.
func (m *Memtable) Outdate(policy *cell.Policy) {
	if !m.summary.Outdate(policy) && !m.summary.Outdated {
		m.summary.Rules = policy.Version() // all that was bounded by rules is dead
	}
}

// Outdated reports whether reads can no longer skip m's rows as they die.
func (m *Memtable) Outdated() bool { return m.summary.Outdated }

// include widens the summary, which keeps first and last.
func (m *Memtable) include(first, last cell.Key, lifetime cell.Lifetime) {
	m.summary.Extend(lifetime)
	if m.Empty() || first.Before(m.summary.First) {
		m.summary.First = first
	}
	if m.summary.Last.Before(last) {
		m.summary.Last = last
	}
}

// rowsUnderSpan is a guess, since counting the rows would cost a deletion time
// in proportion to them.
const rowsUnderSpan = 16

// applySpan adds a deletion, and cuts it and the spans that it overlaps into
// pieces so that each key keeps only its winner.
func (m *Memtable) applySpan(key cell.Key, value []byte) error {
	var added cell.Span
	if err := added.Decode(key, value); err != nil {
		return err
	}
	overlapped, err := m.takeOverlapping(&added)
	if err != nil {
		return err
	}
	rest := added // the part that is not placed yet
	for _, old := range overlapped {
		if !added.Supersedes(old.Deletion) {
			m.setSpan(cell.Span{Start: rest.Start, End: old.Start, Deletion: added.Deletion})
			m.setSpan(old)
			rest.Start = old.End
			continue
		}
		m.setSpan(cell.Span{Start: old.Start, End: added.Start, Deletion: old.Deletion})
		m.setSpan(cell.Span{Start: added.End, End: old.End, Deletion: old.Deletion})
	}
	m.setSpan(rest)
	m.cells++
	size := len(key) + len(value)
	if added.Start.Before(m.summary.Last) && m.summary.First.Before(added.End) {
		size += rowsUnderSpan * int(m.written/m.cells)
	}
	m.willDie(added.Date, 0, size)
	m.summary.HasSpans = true
	m.include(added.Start, added.End, added.Lifetime())
	return nil
}

// takeOverlapping removes and returns the spans that share a key with span.
func (m *Memtable) takeOverlapping(span *cell.Span) ([]cell.Span, error) {
	var cursor cell.SpanCursor
	cursor.Open(&Snapshot{root: m.tree.root, arena: m.tree.arena})
	defer cursor.Close()

	var taken []cell.Span
	for at := span.Start; ; at = taken[len(taken)-1].End {
		next, err := cursor.After(at)
		if err != nil {
			return nil, err
		}
		if next == nil || !next.Start.Before(span.End) {
			break
		}
		taken = append(taken, next.Clone())
	}
	for i := range taken {
		m.tree.locate(taken[i].AppendKey(nil))
		m.tree.remove()
	}
	return taken, nil
}

// setSpan stores a span that overlaps no other, unless it is empty.
func (m *Memtable) setSpan(span cell.Span) {
	if !span.Start.Before(span.End) {
		return
	}
	key := span.AppendKey(m.encoded[:0])
	m.encoded = span.Append(key)
	m.tree.locate(key)
	m.tree.set(key, m.encoded[len(key):], span.Lifetime())
}
