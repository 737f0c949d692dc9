package reader

import (
	"bytes"

	"github.com/mayfly-db/mayfly/cell"
)

// Range is the keys in [Start, End).
type Range struct{ Start, End cell.Key }

// Contains reports whether key lies in r.
func (r Range) Contains(key cell.Key) bool { return !key.Before(r.Start) && key.Before(r.End) }

// Overlaps reports whether the ranges share a key.
func (r Range) Overlaps(other Range) bool {
	return r.Start.Before(other.End) && other.Start.Before(r.End)
}

// Clone returns a range that shares no memory with r.
func (r Range) Clone() Range { return Range{bytes.Clone(r.Start), bytes.Clone(r.End)} }

// Grave is a range in which nothing is live from Since on, until it is written to.
type Grave struct {
	Range
	Since cell.Instant
}

// minGrave is how many hidden rows make a range worth remembering.
const minGrave = 8

// stretch is the least range around some hidden rows.
type stretch struct {
	Range
	rows int
}

func (s *stretch) include(key cell.Key) {
	if s.rows == 0 || key.Before(s.Start) {
		s.Start = append(s.Start[:0], key...)
	}
	if s.rows == 0 || !key.Before(s.End) {
		s.End = append(s.End[:0], key...).AppendNext()
	}
	s.rows++
}

// hiddenRows tracks where a Reader has stepped over hidden rows.
type hiddenRows struct {
	known []Grave

	all              stretch
	current, longest stretch // with nothing live between their rows

	// origin is where a forward scan began, until it meets a live row. A stretch
	// that reaches back there lets the next scan begin past it, and so never open
	// the files that a queue has left behind.
	origin cell.Key
}

// endStretch notes that a live row, or the end of a scan, has been reached.
func (h *hiddenRows) endStretch() {
	if h.current.rows > h.longest.rows {
		h.current, h.longest = h.longest, h.current
	}
	h.current.rows, h.origin = 0, h.origin[:0]
}

// graveAt returns the known grave that key lies in, or nil.
func (r *Reader) graveAt(key cell.Key) *Grave {
	for i := range r.hidden.known {
		if grave := &r.hidden.known[i]; grave.Since <= r.now && grave.Contains(key) {
			return grave
		}
	}
	return nil
}

// stepOver notes the hidden row at key, and jumps if it is in a known grave.
func (r *Reader) stepOver(key cell.Key) {
	h := &r.hidden
	r.stats.Hidden++
	h.all.include(key)
	if h.current.include(key); h.current.rows > 1 {
		return // a grave starts where a stretch does
	}
	if grave := r.graveAt(key); grave != nil {
		h.current.Start = append(h.current.Start[:0], grave.Start...)
		h.current.End = append(h.current.End[:0], grave.End...)
		r.resumePast(grave.Range)
	}
	if len(h.origin) > 0 && h.origin.Before(h.current.Start) {
		h.current.Start = append(h.current.Start[:0], h.origin...)
	}
}

// Graveyard returns the range around all the rows that Stats.Hidden counts. It
// is borrowed.
func (r *Reader) Graveyard() Range { return r.hidden.all.Range }

// NewGrave returns the longest range that was found empty only by stepping over
// hidden rows, if it is worth remembering.
func (r *Reader) NewGrave() (grave Grave, found bool) {
	if r.hidden.endStretch(); r.hidden.longest.rows < minGrave || r.err != nil {
		return grave, false
	}
	return Grave{r.hidden.longest.Clone(), r.now}, true
}
