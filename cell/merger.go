package cell

import "slices"

// Merger walks the rows of several sources together, one key at a time. It
// opens a source only on reaching its keys and closes it on leaving them, so a
// table of many files costs no more than those that overlap.
type Merger struct {
	selection Selection
	reverse   bool
	sources   []Source

	unopened []int    // sources, the next one to open last
	cursors  []cursor // in the order of their keys
	current  int      // how many cursors are at the current key
	filtered []int
	skipped  int // by the cursors that are closed

	covered *Span // the next move skips what this covers
	bound   Key
	version Row
	err     error
}

type cursor struct {
	Iterator
	key      Key
	source   int
	filtered bool
}

// Start begins a walk over the sources with the given indexes. It closes any
// earlier walk, and reuses its memory.
func (m *Merger) Start(sources []Source, indexes []int, selection Selection, reverse bool) {
	m.Close()
	m.sources, m.selection, m.reverse = sources, selection, reverse
	for _, source := range indexes {
		// Files of tombstones pile up, and opening each just to skip it would add up.
		if s := sources[source].Summary(); s.Blocks > 0 && selection.Filter.Skips(s.Newest, s.LiveUntil) {
			m.filtered, m.skipped = append(m.filtered, source), m.skipped+s.Blocks
		} else {
			m.unopened = append(m.unopened, source)
		}
	}
	if len(m.unopened) > 1 {
		slices.SortFunc(m.unopened, func(a, b int) int { return m.compare(m.entrance(b), m.entrance(a)) })
	}
}

// StartAll begins a bulk walk over every stored row in [lower, upper).
func (m *Merger) StartAll(sources []Source, lower, upper Key) {
	var indexes []int
	for i, source := range sources {
		if Concerns(source, lower, upper) {
			indexes = append(indexes, i)
		}
	}
	m.Start(sources, indexes, Selection{Lower: lower, Upper: upper, Bulk: true}, false)
}

// Close ends the walk.
func (m *Merger) Close() {
	if m.sources == nil {
		return
	}
	for i := range m.cursors {
		m.cursors[i].Close()
	}
	clear(m.cursors)
	m.cursors, m.unopened, m.filtered = m.cursors[:0], m.unopened[:0], m.filtered[:0]
	m.sources, m.current, m.skipped, m.covered, m.err = nil, 0, 0, nil, nil
	m.version.Forget()
}

// Err returns what made Next return false, or nil at the end of the walk.
func (m *Merger) Err() error { return m.err }

// Key returns the current key, borrowed until the next move.
func (m *Merger) Key() Key { return m.cursors[0].key }

// Merge overwrites row with the versions at the current key, reconciled. It
// shows each to visit first, which may change it, with the index of its source.
func (m *Merger) Merge(row *Row, visit func(source int, version *Row)) error {
	for i := range m.current {
		version := &m.version
		if i == 0 {
			version = row
		}
		if err := version.Decode(m.cursors[i].Value()); err != nil {
			return err
		}
		visit(m.cursors[i].source, version)
		if i > 0 {
			row.Merge(version)
		}
	}
	return nil
}

// Size returns the stored bytes of the versions at the current key.
func (m *Merger) Size() (size int) {
	for i := range m.current {
		size += len(m.cursors[i].key) + len(m.cursors[i].Value())
	}
	return size
}

// Filtered lists the sources whose filter has skipped something. Only they can
// hold a version of the current key that Merge does not see.
func (m *Merger) Filtered() []int { return m.filtered }

// Sees reports whether Merge sees a version from the given source.
func (m *Merger) Sees(source int) bool {
	return slices.ContainsFunc(m.cursors[:m.current], func(c cursor) bool { return c.source == source })
}

// Skipped returns how many blocks the walk has skipped.
func (m *Merger) Skipped() int {
	skipped := m.skipped
	for i := range m.cursors {
		skipped += m.cursors[i].Skipped()
	}
	return skipped
}

// SkipCovered lets the next move jump over the blocks that span wholly covers
// in the sources at the current key, which span must contain.
func (m *Merger) SkipCovered(span *Span) { m.covered = span }

// Next moves to the next key, and reports whether there is one.
func (m *Merger) Next() bool {
	for ; m.current > 0 && m.err == nil; m.current-- {
		m.place(m.current-1, m.advance(&m.cursors[m.current-1]))
	}
	m.covered = nil
	for len(m.unopened) > 0 && m.err == nil {
		source := m.unopened[len(m.unopened)-1]
		if len(m.cursors) > 0 && m.compare(m.Key(), m.entrance(source)) < 0 {
			break
		}
		m.unopened = m.unopened[:len(m.unopened)-1]
		m.open(source)
	}
	if len(m.cursors) == 0 || m.err != nil {
		return false
	}
	for m.current = 1; m.current < len(m.cursors) && m.cursors[m.current].key.Equal(m.Key()); {
		m.current++
	}
	return true
}

func (m *Merger) compare(a, b Key) int {
	if m.reverse {
		return b.Compare(a)
	}
	return a.Compare(b)
}

// entrance returns the key at which the walk reaches a source.
func (m *Merger) entrance(source int) Key {
	if m.reverse {
		return m.sources[source].Summary().Last
	}
	return m.sources[source].Summary().First
}

func (m *Merger) open(source int) {
	m.cursors = slices.Insert(m.cursors, 0, cursor{Iterator: m.sources[source].Iterate(m.selection), source: source})
	if m.reverse {
		m.place(0, m.cursors[0].SeekLT(m.selection.Upper))
	} else {
		m.place(0, m.cursors[0].SeekGE(m.selection.Lower))
	}
}

func (m *Merger) advance(c *cursor) bool {
	switch {
	case m.covered != nil:
		return m.jump(c)
	case m.reverse:
		return c.Prev()
	default:
		return c.Next()
	}
}

// jump moves c to the first block that m.covered does not wholly cover.
func (m *Merger) jump(c *cursor) bool {
	within := m.selection
	within.Filter.Under = m.covered.Deletion
	within.Upper = lesser(within.Upper, m.covered.End)
	if within.Lower.Before(m.covered.Start) {
		within.Lower = m.covered.Start
	}
	scout := m.sources[c.source].Iterate(within)
	defer func() {
		m.skipped += scout.Skipped()
		m.noteFiltered(c, scout)
		scout.Close()
	}()

	if m.reverse {
		m.bound = append(m.bound[:0], within.Lower...)
		if scout.SeekLT(c.key) {
			m.bound = append(m.bound[:0], scout.Key()...).AppendNext()
		}
		m.err = scout.Err()
		return c.SeekLT(m.bound)
	}
	if m.bound = append(m.bound[:0], c.key...).AppendNext(); scout.SeekGE(m.bound) {
		m.bound = append(m.bound[:0], scout.Key()...)
	} else {
		m.bound = append(m.bound[:0], within.Upper...)
	}
	m.err = scout.Err()
	return c.SeekGE(m.bound)
}

// noteFiltered lists c's source if the iterator that moved it has skipped anything.
func (m *Merger) noteFiltered(c *cursor, mover Iterator) {
	if m.selection.Filter.OnlyLive && !c.filtered && mover.Skipped() > 0 {
		c.filtered = true
		m.filtered = append(m.filtered, c.source)
	}
}

// place restores the order of the cursors after the one at index has moved.
// Those after it are in order already.
func (m *Merger) place(index int, found bool) {
	c := &m.cursors[index]
	m.noteFiltered(c, c.Iterator)
	if !found {
		if err := c.Err(); err != nil {
			m.err = err
		}
		m.skipped += c.Skipped()
		c.Close()
		m.cursors = slices.Delete(m.cursors, index, index+1)
		return
	}
	c.key = c.Iterator.Key()
	low, high := index+1, len(m.cursors)
	for low < high {
		if middle := (low + high) / 2; m.compare(m.cursors[middle].key, c.key) < 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low > index+1 {
		moved := *c
		copy(m.cursors[index:], m.cursors[index+1:low])
		m.cursors[low-1] = moved
	}
}
